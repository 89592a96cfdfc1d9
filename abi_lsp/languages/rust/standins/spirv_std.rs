// rust-gpu's library. Its images, samplers and ray-tracing types are handles, with no layout.

pub use ::glam;
#[lang = "binding"] pub struct TypedBuffer<T: ?Sized>(core::Opaque, T);
#[lang = "bindings"] pub struct RuntimeArray<T: ?Sized>(core::Opaque, T);
