// The pointers of Rust-CUDA's host library, which kernels share with it.

pub mod memory {
    #[repr(transparent)] pub struct DevicePointer<T>(u64);
    #[repr(transparent)] pub struct UnifiedPointer<T>(*mut T);
}
pub mod prelude { pub use crate::memory::DevicePointer; }
