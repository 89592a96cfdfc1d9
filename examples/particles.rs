//! Try `abi-lsp explain examples/particles.rs --target gfx942 --target sm_90`.
#![no_std]
#![feature(abi_gpu_kernel)]

/// Without `repr(C)` rustc moves `mass` to the front, and `check` warns of it.
#[derive(Clone, Copy)]
pub struct Body {
    pub alive: bool,
    pub mass: f64,
    pub charge: i16,
}

/// An `Option` of a reference needs no tag: `None` is the null pointer.
fn weight(body: Body, gravity: Option<&f64>) -> f64 {
    body.mass * gravity.copied().unwrap_or(9.81)
}

#[unsafe(no_mangle)]
pub unsafe extern "gpu-kernel" fn weigh(out: *mut f64, wrap: bool, body: Body, gravity: &[f64]) {
    let first = if wrap { gravity.last() } else { gravity.first() };
    unsafe { *out = weight(body, first) }
}
