// Stands in for cudarc, which none of the registries of the tests has. It prints each argument's type and bytes.
// `python -m tests.oracles.rust_launches --cudarc FOLDER` holds its bytes to the real crate's.

pub mod nvrtc {
    pub struct Ptx;
    impl Ptx { pub fn from_src(_: &str) -> Ptx { Ptx } }
}

pub mod driver {
    use std::{any::type_name, marker::PhantomData, sync::Arc};

    #[derive(Debug)] pub struct DriverError;
    pub struct CudaContext;
    pub struct CudaStream;
    pub struct CudaModule;
    pub struct CudaFunction(String);
    pub struct CudaSlice<T>(PhantomData<T>);
    pub struct LaunchConfig;
    pub struct LaunchArgs<'a>(String, PhantomData<&'a ()>);
    pub unsafe trait DeviceRepr {}
    pub trait PushKernelArg<T> { fn arg(&mut self, value: T) -> &mut Self; }
    type Outcome<T> = Result<T, DriverError>;

    macro_rules! plain { ($($t:ty)*) => { $(unsafe impl DeviceRepr for $t {})* } }
    plain!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize f32 f64);

    impl CudaContext {
        pub fn new(_: usize) -> Outcome<Arc<Self>> { Ok(Arc::new(Self)) }
        pub fn default_stream(&self) -> Arc<CudaStream> { Arc::new(CudaStream) }
        pub fn load_module(&self, _: super::nvrtc::Ptx) -> Outcome<Arc<CudaModule>> { Ok(Arc::new(CudaModule)) }
    }
    impl CudaModule {
        pub fn load_function(&self, name: &str) -> Outcome<CudaFunction> { Ok(CudaFunction(name.into())) }
    }
    impl CudaStream {
        pub fn alloc_zeros<T>(&self, _: usize) -> Outcome<CudaSlice<T>> { Ok(CudaSlice(PhantomData)) }
        pub fn memcpy_stod<T>(&self, _: &[T]) -> Outcome<CudaSlice<T>> { Ok(CudaSlice(PhantomData)) }
        pub fn launch_builder<'a>(&'a self, f: &'a CudaFunction) -> LaunchArgs<'a> { LaunchArgs(f.0.clone(), PhantomData) }
    }
    impl LaunchConfig { pub fn for_num_elems(_: u32) -> Self { Self } }
    impl LaunchArgs<'_> {
        pub unsafe fn launch(&mut self, _: LaunchConfig) -> Outcome<()> { Ok(println!("{}", self.0)) }
    }
    impl<'a, T: DeviceRepr> PushKernelArg<&'a T> for LaunchArgs<'a> {
        fn arg(&mut self, value: &'a T) -> &mut Self {
            let bytes = unsafe { std::slice::from_raw_parts((value as *const T).cast::<u8>(), size_of::<T>()) };
            self.0 += &format!(" {}:", type_name::<T>());
            bytes.iter().for_each(|byte| self.0 += &format!("{byte:02x}"));
            self
        }
    }
    impl<'a, T> PushKernelArg<&'a CudaSlice<T>> for LaunchArgs<'a> {
        fn arg(&mut self, _: &'a CudaSlice<T>) -> &mut Self {
            self.0 += &format!(" *{}:0010000000000000", type_name::<T>());
            self
        }
    }
}
