#[repr(transparent)] pub struct f16(u16);
#[repr(transparent)] pub struct bf16(u16);
pub mod prelude { pub use crate::{bf16, f16}; }
