// cuda-oxide's device library.

#[proc_macro_attribute] pub fn kernel() {}
#[proc_macro_attribute] pub fn device() {}

pub use barrier::*;
pub use constant::ConstantMemory;
pub use cusimd::{CuSimd, Float2, Float4};
pub use disjoint::DisjointSlice;
pub use shared::*;
pub use tcgen05::*;
pub use thread::*;
pub use tma::TmaDescriptor;
pub use uniform::Uniform;
pub use view::*;

pub mod disjoint {
    #[lang = "disjoint_slice"]
    #[repr(C)]
    pub struct DisjointSlice<'a, T, Space = crate::Index1D> { ptr: *mut T, len: usize, space: Space }
}

// The real index spaces are empty, and name what a slice stores for them through a trait.
// Here each is that stored value.
pub mod thread {
    pub struct Index1D;
    pub struct Index2D<const ROW_STRIDE: usize>;
    pub struct WarpIndex;
    #[repr(transparent)] pub struct Runtime2DIndex(u32);
    pub use core::{
        Opaque as ThreadCoord2D32, Opaque as ThreadIndex, Opaque as ThreadIndex32
    };
}

pub mod view {
    pub struct LinearTiles<const N: usize>;
    pub struct RowMajorTiles<const ROWS: usize, const COLS: usize, const ROW_STRIDE: usize>;
    #[repr(transparent)] pub struct RuntimeRowMajorTiles<const ROWS: usize, const COLS: usize>(u32);
    pub use core::{
        Opaque as ColView32, Opaque as InBounds32, Opaque as InBoundsMut32, Opaque as LocalIndex32,
        Opaque as MatrixView32, Opaque as RowView32, Opaque as RuntimeTileMut32,
        Opaque as RuntimeViewMut32, Opaque as StaticTileMut32, Opaque as StaticView32,
        Opaque as StaticViewMut32
    };
}

pub mod uniform { #[repr(transparent)] pub struct Uniform<T>(T); }
pub mod tma { #[repr(C, align(64))] pub struct TmaDescriptor([u64; 16]); }

pub mod atomic {
    pub use core::{
        Opaque as DeviceAtomicU32, Opaque as DeviceAtomicI32, Opaque as DeviceAtomicU64,
        Opaque as DeviceAtomicI64, Opaque as DeviceAtomicF16, Opaque as DeviceAtomicF32,
        Opaque as DeviceAtomicF64, Opaque as BlockAtomicU32, Opaque as BlockAtomicI32,
        Opaque as BlockAtomicU64, Opaque as BlockAtomicI64, Opaque as BlockAtomicF16,
        Opaque as BlockAtomicF32, Opaque as BlockAtomicF64, Opaque as SystemAtomicU32,
        Opaque as SystemAtomicI32, Opaque as SystemAtomicU64, Opaque as SystemAtomicI64,
        Opaque as SystemAtomicF16, Opaque as SystemAtomicF32, Opaque as SystemAtomicF64
    };
}
pub mod barrier {
    pub use core::{
        Opaque as Barrier, Opaque as BarrierToken, Opaque as ManagedBarrier
    };
}
pub mod constant { pub use core::Opaque as ConstantMemory; }
pub mod cooperative_groups {
    pub use core::{
        Opaque as Cluster, Opaque as CoalescedThreads, Opaque as Grid, Opaque as ThreadBlock,
        Opaque as WarpTile
    };
}
pub mod shared { pub use core::{Opaque as DynamicSharedArray, Opaque as SharedArray}; }
pub mod tcgen05 {
    pub use core::{
        Opaque as TensorMemoryHandle, Opaque as TmemAddress, Opaque as TmemGuard
    };
}

pub mod cusimd {
    #[repr(C)] pub struct CuSimd<T, const N: usize> { data: [T; N] }
    pub type Float2 = CuSimd<f32, 2>;
    pub type Float4 = CuSimd<f32, 4>;
}
