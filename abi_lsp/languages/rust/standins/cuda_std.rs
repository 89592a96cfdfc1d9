// Rust-CUDA's device library.

#[proc_macro_attribute] pub fn kernel() {}
pub use ::glam;
pub use ::half::{self, bf16, f16};
pub mod prelude { pub use crate::{f16, kernel}; }
