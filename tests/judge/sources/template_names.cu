// Templates whose symbols hold constraints or expressions.
#include <type_traits>
#include <utility>
#include <array>
template<class T> struct Tr { static constexpr int n = 2; static constexpr bool v = true; using type = T; template<class U> struct R { using type=U; }; };
namespace q { template<class T> struct Tr { static constexpr int n = 2; using type=T; }; template<class T> constexpr bool vv = true; constexpr int cf(int x){return x;} enum class E {a,b}; inline namespace v1 { struct I{int x;}; } }
template<int N> struct A { int x[N]; };
template<class T> concept Co = sizeof(T) > 0;
template<class T, std::enable_if_t<std::is_same<T,int>::value,int> = 0> __global__ void k1(T){}
template<class T> __global__ typename std::enable_if<std::is_same<T,int>::value>::type k2(T){}
template<class T> __global__ std::enable_if_t<q::vv<T> && !std::is_same_v<T,char>> k3(T){}
template<class T> __global__ void k4(A<Tr<T>::n>, typename Tr<T>::type){}
template<class T> __global__ void k5(A<q::Tr<T>::n + 1>, typename q::Tr<T>::type, typename Tr<T>::template R<T>::type){}
template<Co T> __global__ void k6(T){}
template<class T> requires Co<T> __global__ void k7(T){}
template<class T> __global__ void k8(T) requires Co<T> {}
template<auto V> __global__ void k9(int){}
template<template<class> class C> __global__ void k10(C<int>){}
template<class... Ts> __global__ void k11(Ts...){}
template<class T> __global__ void k12(decltype(T()+1), A<sizeof(T)>){}
template<int N> __global__ void k13(A<q::cf(N)>, A<N*2>, A<N>){}
template<q::E e, bool b, char c, unsigned long n> __global__ void k14(q::I, std::array<int,n>){}
template<class T, T v> __global__ void k15(T){}
struct P{int a; float b;};
template<P p> __global__ void k16(int){}
template<class T> __global__ void k17(const T* __restrict__ a, T* __restrict__ *b, const __grid_constant__ T c){}
template<class T> __global__ void k18(A<T::n>, typename T::type){}
struct [[gnu::abi_tag("x")]] Tg{int x;};
template<class T> __global__ void k19(T){}
template<class T, class = std::enable_if_t<Tr<T>::v>> __global__ void k20(T){}
template<class T, std::enable_if_t<Tr<T>::v>* = nullptr> __global__ void k21(T){}
template<template<class...> class C> __global__ void k22(C<int>){}
template<class T> __global__ std::enable_if_t<(Tr<T>::n>1) && (sizeof(T)==4)> k23(T){}
static constexpr int SN=3;
template<int N> __global__ void k24(A<N+SN>){}
template<class T> __global__ void k25(std::conditional_t<Tr<T>::v,int,float>, std::remove_cv_t<T>, std::decay_t<T>){}
template<size_t... I> __global__ void k26(std::index_sequence<I...>, A<sizeof...(I)>){}

static __global__ void k28(){}
inline __global__ void k29(){}
static __device__ __noinline__ int operator+(P a,P b){return a.a*b.a;}
extern "C" { static __device__ __noinline__ int ec(int a){return a*a;} }
__global__ void k30(P*p){p->a=p[0]+p[1]+ec(p->a);}
void go(){ k1<<<1,1>>>(1);k2<<<1,1>>>(1);k3<<<1,1>>>(1);k4<int><<<1,1>>>({},1);k5<int><<<1,1>>>({},1,1);k6<<<1,1>>>(1);k7<<<1,1>>>(1);k8<<<1,1>>>(1);k9<1><<<1,1>>>(1);k10<Tr><<<1,1>>>({});k11<<<1,1>>>(1,2.);k12<int><<<1,1>>>(1,{});k13<1><<<1,1>>>({},{},{});k14<q::E::b,true,-3,2><<<1,1>>>({},{});k15<int,3><<<1,1>>>(1);k16<P{1,0}><<<1,1>>>(1);k17<int><<<1,1>>>(0,0,0);k18<Tr<int>><<<1,1>>>({},1);k19<<<1,1>>>(Tg{});k20<<<1,1>>>(1);k21<<<1,1>>>(1);k22<Tr><<<1,1>>>({});k23<<<1,1>>>(1);k24<1><<<1,1>>>({});k25<int><<<1,1>>>(1,1,1);k26<<<1,1>>>(std::index_sequence<1,2>{},{});}
