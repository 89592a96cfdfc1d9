// cuda-oxide's device library.

#[proc_macro_attribute] pub fn kernel() {}
#[proc_macro_attribute] pub fn device() {}

pub use cusimd::{CuSimd, Float2, Float4};
pub use disjoint::DisjointSlice;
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
}

pub mod view {
    pub struct LinearTiles<const N: usize>;
    pub struct RowMajorTiles<const ROWS: usize, const COLS: usize, const ROW_STRIDE: usize>;
    #[repr(transparent)] pub struct RuntimeRowMajorTiles<const ROWS: usize, const COLS: usize>(u32);
}

pub mod uniform { #[repr(transparent)] pub struct Uniform<T>(T); }
pub mod tma { #[repr(C, align(64))] pub struct TmaDescriptor([u64; 16]); }

pub mod cusimd {
    #[repr(C)] pub struct CuSimd<T, const N: usize> { data: [T; N] }
    pub type Float2 = CuSimd<f32, 2>;
    pub type Float4 = CuSimd<f32, 4>;
}
