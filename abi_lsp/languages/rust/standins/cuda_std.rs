// Rust-CUDA's device library.

#[proc_macro_attribute] pub fn kernel() {}
pub use ::glam;
pub use ::half::{self, bf16, f16};
pub mod atomic { pub use core::{Opaque as AtomicF32, Opaque as AtomicF64}; }
pub mod vek {
    pub use core::{
        Opaque as Mat2, Opaque as Mat3, Opaque as Mat4, Opaque as Rgb, Opaque as Rgba,
        Opaque as Vec2, Opaque as Vec3, Opaque as Vec4
    };
}
pub mod prelude { pub use crate::{f16, kernel}; }
