// Functions whose symbols nvcc writes unlike clang.
static __global__ void a1(float *p) {}
namespace { __global__ void a2(float *p) {} struct An{int x;}; template<class T> __global__ void a3(T){} namespace in { static __global__ void a4(An,An*){} } extern "C" __global__ void a5(int){} }
namespace n { struct S{int x;}; static __global__ void b1(S, S*){} namespace { __global__ void b2(S){} } template<class T> static __global__ void b3(T){} }
template<class T> static __global__ void c1(T){}
template<class T> __global__ void each(T){}
template<auto T> __global__ void val(int){}
__global__ void d1(An){}
extern "C" { static __global__ void e1(int){} }
static __device__ __noinline__ int f1(int x){return x*x;}
namespace n { static __device__ __noinline__ int f2(S x){return x.x*x.x;} }
namespace { __device__ __noinline__ int f3(int x){return x*x;} }
__global__ void use(int*p){*p=f1(*p)+n::f2({p[1]})+f3(p[2]);}
static __device__ int gv;
typedef struct {int x;} TD;
static void sf(float*p){ each<<<1,1>>>([=] __device__ (){*p=1;}); }
inline void inl(float*p){ each<<<1,1>>>([=] __device__ (){*p=1;}); }
template<class T> void tf(T*p){ each<<<1,1>>>([=] __device__ (){*p=1;}); }
struct C { void m(float*p){ each<<<1,1>>>([=] __device__ (int){*p=1;}); } void o(); };
void C::o(){ each<<<1,1>>>([=] __device__ (int){}); }
void go(float *p) { a1<<<1,1>>>(p); a2<<<1,1>>>(p); a3<<<1,1>>>(1); a3<<<1,1>>>(An{}); n::b3<<<1,1>>>(n::S{}); c1<<<1,1>>>(1); each<<<1,1>>>(An{});
 auto h=[](){}; auto h2=[](int){};
 each<<<1,1>>>([=] __device__ (){*p=1;}); each<<<1,1>>>([=] __device__ (int){*p=1;});  each<<<1,1>>>([=] __host__ __device__ (){*p=1;});each<<<1,1>>>([=] __device__ (auto){*p=1;});
 auto o=[&]{ each<<<1,1>>>([=] __device__ (){*p=1;}); }; o();
 each<<<1,1>>>(TD{}); val<f1><<<1,1>>>(1); val<&gv><<<1,1>>>(1);
 sf(p); inl(p); tf(p); C().m(p);
}
namespace { void an(float*p){ each<<<1,1>>>([=] __device__ (){*p=1;}); } }
int main(){ an(0); each<<<1,1>>>([=] __device__ (){}); }
extern "C" void cf(){ each<<<1,1>>>([=] __device__ (){}); }
enum class Mode { a, b = 12 };
static __global__ void EXPAND(int){}
namespace XL2 { template<Mode m, class T> static __global__ void ELU(T){} }
__global__ void XYZL2norm(int){}
void more(){ XL2::ELU<Mode::b><<<1,1>>>(n::S{}); XL2::ELU<Mode::a><<<1,1>>>(An{}); }
