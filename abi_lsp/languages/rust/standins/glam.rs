// glam's scalar implementation, which all GPU targets get. `libraries.py` adds the plain vectors.

pub mod prelude { pub use super::*; }

#[repr(C)] pub struct BVec2 { x: bool, y: bool }
#[repr(C)] pub struct BVec3 { x: bool, y: bool, z: bool }
#[repr(C)] pub struct BVec4 { x: bool, y: bool, z: bool, w: bool }

#[repr(C, align(16))] pub struct Vec3A { x: f32, y: f32, z: f32 }
#[cfg_attr(any(not(feature = "scalar-math"), feature = "cuda", feature = "simd-vectors"), repr(align(16)))]
#[repr(C)] pub struct Vec4 { x: f32, y: f32, z: f32, w: f32 }
#[cfg_attr(any(not(feature = "scalar-math"), feature = "simd-vectors"), repr(align(16)))]
#[repr(C)] pub struct Quat { x: f32, y: f32, z: f32, w: f32 }
#[cfg_attr(feature = "simd-vectors", repr(align(32)))]
#[repr(C)] pub struct DQuat { x: f64, y: f64, z: f64, w: f64 }

#[cfg_attr(not(any(feature = "scalar-math", feature = "simd-vectors")), repr(align(16)))]
#[repr(C)] pub struct Mat2 { x_axis: Vec2, y_axis: Vec2 }
#[repr(C)] pub struct Mat3 { x_axis: Vec3, y_axis: Vec3, z_axis: Vec3 }
#[repr(C)] pub struct Mat3A { x_axis: Vec3A, y_axis: Vec3A, z_axis: Vec3A }
#[repr(C)] pub struct Mat4 { x_axis: Vec4, y_axis: Vec4, z_axis: Vec4, w_axis: Vec4 }
#[repr(C)] pub struct DMat2 { x_axis: DVec2, y_axis: DVec2 }
#[repr(C)] pub struct DMat3 { x_axis: DVec3, y_axis: DVec3, z_axis: DVec3 }
#[repr(C)] pub struct DMat4 { x_axis: DVec4, y_axis: DVec4, z_axis: DVec4, w_axis: DVec4 }

#[repr(C)] pub struct Affine2 { matrix2: Mat2, translation: Vec2 }
#[repr(C)] pub struct Affine3 { matrix3: Mat3, translation: Vec3 }
#[repr(C)] pub struct Affine3A { matrix3: Mat3A, translation: Vec3A }
#[repr(C)] pub struct DAffine2 { matrix2: DMat2, translation: DVec2 }
#[repr(C)] pub struct DAffine3 { matrix3: DMat3, translation: DVec3 }
