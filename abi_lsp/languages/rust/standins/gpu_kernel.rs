// amdgpu-rs.

#[proc_macro_attribute] pub fn kernel() {}
#[repr(transparent)] pub struct ThreadIndexedSlice<'a, T> { ptr: *mut T }
pub mod prelude {}
