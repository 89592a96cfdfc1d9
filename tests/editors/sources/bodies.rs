#![no_std]
#![feature(abi_gpu_kernel)]

#[repr(C)]
pub struct Body {
    fixed: bool,
    mass: f64,
    drag: f32,
}

#[no_mangle]
pub extern "gpu-kernel" fn integrate(out: *mut f32, wrap: bool, item: Body, n: i32) {}
