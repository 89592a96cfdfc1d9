// The layout of common types of `core`, `alloc` and `std`. `#[lang]` marks what only the
// compiler could give a type.

// Stands for any type that is `Sized` and whose layout is private, so a pointer to it is thin.
#[lang = "opaque"] pub struct Opaque;

pub mod prelude {
    pub use crate::boxed::Box;
    pub use crate::mem::{align_of, size_of};
    pub use crate::option::Option;
    pub use crate::result::Result;
    pub use crate::{string::String, vec::Vec};
}

pub mod option { pub enum Option<T> { None, Some(T) } }
pub mod result { pub enum Result<T, E> { Ok(T), Err(E) } }
pub mod convert { pub enum Infallible {} }
pub mod boxed { pub struct Box<T: ?Sized>(crate::ptr::NonNull<T>); }
pub mod pin { #[repr(transparent)] pub struct Pin<P>(P); }
pub mod path { pub struct Path([u8]); pub use crate::Opaque as PathBuf; }

pub mod alloc { pub use crate::Opaque as Layout; }
pub mod any { pub use crate::Opaque as TypeId; }
pub mod borrow { pub use crate::Opaque as Cow; }
pub mod collections {
    pub use crate::{
        Opaque as BTreeMap, Opaque as BTreeSet, Opaque as BinaryHeap, Opaque as HashMap,
        Opaque as HashSet, Opaque as LinkedList, Opaque as VecDeque
    };
}
pub mod fmt { pub use crate::{Opaque as Arguments, Opaque as Error, Opaque as Formatter}; }
pub mod panic { pub use crate::{Opaque as Location, Opaque as PanicInfo}; }
pub mod rc { pub use crate::{Opaque as Rc, Opaque as Weak}; }
pub mod slice {
    pub use crate::{
        Opaque as Chunks, Opaque as ChunksMut, Opaque as Iter, Opaque as IterMut
    };
}
pub mod string { pub use crate::Opaque as String; }
pub mod time { pub use crate::{Opaque as Duration, Opaque as Instant}; }
pub mod vec { pub use crate::Opaque as Vec; }

pub mod marker {
    pub struct PhantomData<T: ?Sized>;
    pub struct PhantomPinned;
}

pub mod cmp {
    #[repr(i8)] pub enum Ordering { Less = -1, Equal, Greater }
    #[repr(transparent)] pub struct Reverse<T>(T);
}

pub mod ptr {
    #[lang = "non_zero"] #[repr(transparent)] pub struct NonNull<T: ?Sized>(*const T);
}

pub mod mem {
    #[repr(transparent)] pub union MaybeUninit<T> { uninit: (), value: T }
    #[repr(transparent)] pub struct ManuallyDrop<T: ?Sized>(T);
    pub fn size_of() {}
    pub fn align_of() {}
}

pub mod cell {
    #[lang = "unsafe_cell"] #[repr(transparent)] pub struct UnsafeCell<T: ?Sized>(T);
    #[repr(transparent)] pub struct SyncUnsafeCell<T: ?Sized>(UnsafeCell<T>);
    #[repr(transparent)] pub struct Cell<T: ?Sized>(UnsafeCell<T>);
    pub struct RefCell<T: ?Sized>(crate::Opaque, T);
    pub use crate::{Opaque as OnceCell, Opaque as Ref, Opaque as RefMut};
}

pub mod ops {
    pub struct Range<T> { start: T, end: T }
    pub struct RangeInclusive<T> { start: T, end: T, exhausted: bool }
    pub struct RangeFrom<T> { start: T }
    pub struct RangeTo<T> { end: T }
    pub struct RangeFull;
    pub enum Bound<T> { Included(T), Excluded(T), Unbounded }
    pub enum ControlFlow<B, C = ()> { Continue(C), Break(B) }
}

pub mod num {
    #[repr(transparent)] pub struct Wrapping<T>(T);
    #[repr(transparent)] pub struct Saturating<T>(T);
    #[lang = "non_zero"] #[repr(transparent)] pub struct NonZero<T>(T);
    pub type NonZeroU8 = NonZero<u8>;
    pub type NonZeroU16 = NonZero<u16>;
    pub type NonZeroU32 = NonZero<u32>;
    pub type NonZeroU64 = NonZero<u64>;
    pub type NonZeroU128 = NonZero<u128>;
    pub type NonZeroUsize = NonZero<usize>;
    pub type NonZeroI8 = NonZero<i8>;
    pub type NonZeroI16 = NonZero<i16>;
    pub type NonZeroI32 = NonZero<i32>;
    pub type NonZeroI64 = NonZero<i64>;
    pub type NonZeroI128 = NonZero<i128>;
    pub type NonZeroIsize = NonZero<isize>;
}

pub mod sync {
    pub struct Mutex<T: ?Sized>(crate::Opaque, T);
    pub struct RwLock<T: ?Sized>(crate::Opaque, T);
    pub use crate::{Opaque as Arc, Opaque as OnceLock, Opaque as Weak};
    pub mod atomic {
        use crate::cell::UnsafeCell;
        pub enum Ordering { Relaxed, Release, Acquire, AcqRel, SeqCst }
        #[repr(C)] pub struct AtomicBool(UnsafeCell<u8>);
        #[repr(C)] pub struct AtomicU8(UnsafeCell<u8>);
        #[repr(C)] pub struct AtomicU16(UnsafeCell<u16>);
        #[repr(C)] pub struct AtomicU32(UnsafeCell<u32>);
        #[repr(C)] pub struct AtomicU64(UnsafeCell<u64>);
        #[repr(C)] pub struct AtomicUsize(UnsafeCell<usize>);
        #[repr(C)] pub struct AtomicI8(UnsafeCell<i8>);
        #[repr(C)] pub struct AtomicI16(UnsafeCell<i16>);
        #[repr(C)] pub struct AtomicI32(UnsafeCell<i32>);
        #[repr(C)] pub struct AtomicI64(UnsafeCell<i64>);
        #[repr(C)] pub struct AtomicIsize(UnsafeCell<isize>);
        #[repr(C)] pub struct AtomicPtr<T>(UnsafeCell<*mut T>);
    }
}

pub mod ffi {
    #[repr(u8)] pub enum c_void { First, Second }
    pub struct CStr([c_char]);
    pub struct OsStr([u8]);
    pub use crate::{Opaque as CString, Opaque as OsString};
    pub type c_char = i8;
    pub type c_schar = i8;
    pub type c_uchar = u8;
    pub type c_short = i16;
    pub type c_ushort = u16;
    pub type c_int = i32;
    pub type c_uint = u32;
    pub type c_long = i64;
    pub type c_ulong = u64;
    pub type c_longlong = i64;
    pub type c_ulonglong = u64;
    pub type c_float = f32;
    pub type c_double = f64;
}
pub mod os { pub use crate::ffi as raw; }

pub mod simd {
    #[repr(simd, packed)] pub struct Simd<T, const N: usize>([T; N]);
    pub type f32x2 = Simd<f32, 2>;
    pub type f32x4 = Simd<f32, 4>;
    pub type f32x8 = Simd<f32, 8>;
    pub type f64x2 = Simd<f64, 2>;
    pub type f64x4 = Simd<f64, 4>;
    pub type i32x2 = Simd<i32, 2>;
    pub type i32x4 = Simd<i32, 4>;
    pub type u32x2 = Simd<u32, 2>;
    pub type u32x4 = Simd<u32, 4>;
    pub type i16x2 = Simd<i16, 2>;
    pub type u16x2 = Simd<u16, 2>;
    pub type i8x4 = Simd<i8, 4>;
    pub type u8x4 = Simd<u8, 4>;
}

// `use core::f32;` imports one of these, and leaves the primitive type visible.
pub mod f16 {} pub mod f32 {} pub mod f64 {} pub mod f128 {} pub mod char {} pub mod str {}
pub mod u8 {} pub mod u16 {} pub mod u32 {} pub mod u64 {} pub mod u128 {} pub mod usize {}
pub mod i8 {} pub mod i16 {} pub mod i32 {} pub mod i64 {} pub mod i128 {} pub mod isize {}
