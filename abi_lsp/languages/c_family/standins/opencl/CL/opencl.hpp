// OpenCL's C++ bindings, as far as they concern kernels. The rest takes whatever it is given.
#pragma once
#include <CL/cl.h>
#include <array>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#define _CL_METHOD(name) template <class... A> cl_int name(A &&...) const;
#define _CL_CLASS(name, base)                                                                      \
  struct name : base {                                                                             \
    template <class... A> name(A &&...);                                                           \
    name(const name &);                                                                            \
    name(name &);                                                                                  \
    name(name &&);                                                                                 \
    name &operator=(const name &);                                                                 \
    template <class... A> static name getDefault(A &&...);                                         \
    template <class... A> static name setDefault(A &&...);

namespace cl {
using size_type = ::size_t;
using std::array;
using std::string;
using std::vector;

struct Context;
struct Device;

namespace detail {
// What a query returns, whose type depends on the question.
struct __attribute__((annotate("abi-lsp: layout not modelled"))) Answer {
  template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type> operator T() const;
  template <class T> operator std::vector<T>() const;
  operator std::string() const;
  const char *c_str() const;
};
template <cl_uint Name, class = void> struct Query { using type = Answer; };
template <cl_uint...> struct Among { static constexpr bool has(cl_uint) { return false; } };
template <cl_uint First, cl_uint... Rest> struct Among<First, Rest...> {
  static constexpr bool has(cl_uint name) { return name == First || Among<Rest...>::has(name); }
};
#define _CL_ANSWERS(T, ...)                                                                        \
  template <cl_uint Name>                                                                          \
  struct Query<Name, typename std::enable_if<Among<__VA_ARGS__>::has(Name)>::type> { using type = T; };
_CL_ANSWERS(string, CL_PLATFORM_PROFILE, CL_PLATFORM_VERSION, CL_PLATFORM_NAME, CL_PLATFORM_VENDOR,
            CL_PLATFORM_EXTENSIONS, CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_PROFILE,
            CL_DEVICE_VERSION, CL_DEVICE_EXTENSIONS, CL_PROGRAM_SOURCE, CL_PROGRAM_BUILD_OPTIONS,
            CL_PROGRAM_BUILD_LOG, CL_KERNEL_FUNCTION_NAME, CL_DEVICE_OPENCL_C_VERSION,
            CL_PROGRAM_KERNEL_NAMES, CL_KERNEL_ATTRIBUTES, CL_DEVICE_BUILT_IN_KERNELS,
            CL_DEVICE_IL_VERSION, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED)
_CL_ANSWERS(cl_ulong, CL_DEVICE_TYPE, CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_SINGLE_FP_CONFIG,
            CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE,
            CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, CL_DEVICE_LOCAL_MEM_SIZE, CL_KERNEL_LOCAL_MEM_SIZE,
            CL_KERNEL_PRIVATE_MEM_SIZE, CL_PLATFORM_HOST_TIMER_RESOLUTION)
_CL_ANSWERS(cl_uint, CL_DEVICE_VENDOR_ID, CL_DEVICE_MAX_COMPUTE_UNITS,
            CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, CL_DEVICE_MAX_CLOCK_FREQUENCY,
            CL_DEVICE_ADDRESS_BITS, CL_DEVICE_MAX_SAMPLERS, CL_DEVICE_MEM_BASE_ADDR_ALIGN,
            CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
            CL_DEVICE_MAX_CONSTANT_ARGS, CL_DEVICE_ERROR_CORRECTION_SUPPORT,
            CL_DEVICE_ENDIAN_LITTLE, CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE,
            CL_PROGRAM_NUM_DEVICES, CL_KERNEL_NUM_ARGS, CL_CONTEXT_NUM_DEVICES,
            CL_DEVICE_HOST_UNIFIED_MEMORY, CL_DEVICE_LINKER_AVAILABLE,
            CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_MAX_ON_DEVICE_EVENTS,
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, CL_QUEUE_SIZE, CL_DEVICE_MAX_NUM_SUB_GROUPS,
            CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT,
            CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
            CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT,
            CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)
_CL_ANSWERS(size_type, CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_MAX_PARAMETER_SIZE,
            CL_DEVICE_PROFILING_TIMER_RESOLUTION, CL_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE,
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_PROGRAM_NUM_KERNELS,
            CL_DEVICE_PRINTF_BUFFER_SIZE, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
            CL_KERNEL_MAX_NUM_SUB_GROUPS, CL_KERNEL_COMPILE_NUM_SUB_GROUPS,
            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
_CL_ANSWERS(vector<size_type>, CL_DEVICE_MAX_WORK_ITEM_SIZES, CL_PROGRAM_BINARY_SIZES)
_CL_ANSWERS(vector<Device>, CL_CONTEXT_DEVICES, CL_PROGRAM_DEVICES)
_CL_ANSWERS(Context, CL_PROGRAM_CONTEXT, CL_KERNEL_CONTEXT, CL_QUEUE_CONTEXT)
_CL_ANSWERS(cl_int, CL_PROGRAM_BUILD_STATUS)
_CL_ANSWERS(Device, CL_QUEUE_DEVICE, CL_DEVICE_PARENT_DEVICE)

template <class T> struct Wrapper {
  T &operator()();
  const T &operator()() const;
  T get() const;
  template <cl_uint N, class... A> typename Query<N>::type getInfo(A &&...) const;
  template <cl_uint N, class... A> typename Query<N>::type getBuildInfo(A &&...) const;
  template <cl_uint N, class... A> typename Query<N>::type getWorkGroupInfo(A &&...) const;
  template <cl_uint, class... A> cl_ulong getProfilingInfo(A &&...) const;
  _CL_METHOD(getInfo) _CL_METHOD(getBuildInfo) _CL_METHOD(getWorkGroupInfo)
  _CL_METHOD(getProfilingInfo)

protected:
  T object_;
};
} // namespace detail

struct Error : std::exception { Error(cl_int, const char * = nullptr); cl_int err() const; };
struct BuildError : Error { std::vector<std::pair<Device, string>> getBuildLog() const; };
_CL_CLASS(Device, detail::Wrapper<cl_device_id>) };
_CL_CLASS(Platform, detail::Wrapper<cl_platform_id>)
  _CL_METHOD(getDevices)
  using Wrapper::get;
  static cl_int get(std::vector<Platform> *);
};
_CL_CLASS(Context, detail::Wrapper<cl_context>) };
_CL_CLASS(Event, detail::Wrapper<cl_event>)
  _CL_METHOD(wait) _CL_METHOD(setCallback)
  static cl_int waitForEvents(const std::vector<Event> &);
};
_CL_CLASS(Sampler, detail::Wrapper<cl_sampler>) };
_CL_CLASS(Memory, detail::Wrapper<cl_mem>) };
_CL_CLASS(Buffer, Memory) template <class... A> Buffer createSubBuffer(A &&...); };
_CL_CLASS(BufferGL, Buffer) };
_CL_CLASS(Pipe, Memory) };
_CL_CLASS(Image, Memory) };
_CL_CLASS(Image1D, Image) };
_CL_CLASS(Image2D, Image) };
_CL_CLASS(Image3D, Image) };
_CL_CLASS(ImageGL, Image) };
struct ImageFormat : cl_image_format { ImageFormat(cl_uint = 0, cl_uint = 0); };

struct NDRange {
  NDRange();
  NDRange(size_type);
  NDRange(size_type, size_type);
  NDRange(size_type, size_type, size_type);
  operator const size_type *() const;
  size_type *get();
  size_type dimensions() const;
};
extern const NDRange NullRange;
struct LocalSpaceArg { size_type size_; };
LocalSpaceArg Local(size_type), __local(size_type);

struct Program : detail::Wrapper<cl_program> {
#if defined(__ABI_LSP_SOURCES_WITH_LENGTHS) ||                                                     \
    defined(CL_HPP_ENABLE_PROGRAM_CONSTRUCTION_FROM_ARRAY_COMPATIBILITY)
  using Sources = vector<std::pair<const char *, size_type>>;
  using Binaries = vector<std::pair<const void *, size_type>>;
#else
  using Sources = vector<string>;
  using Binaries = vector<vector<unsigned char>>;
#endif
  Program();
  explicit Program(const cl_program &, bool = false);
  Program(const string &, bool = false, cl_int * = nullptr);
  Program(const Sources &, cl_int * = nullptr);
  Program(const Context &, const string &, bool = false, cl_int * = nullptr);
  Program(const Context &, const Sources &, cl_int * = nullptr);
  Program(const Context &, const vector<Device> &, const Binaries &, vector<cl_int> * = nullptr,
          cl_int * = nullptr);
  cl_int build(const char * = nullptr, void (*)(cl_program, void *) = nullptr, void * = nullptr) const;
  cl_int build(const string &) const;
  cl_int build(const vector<Device> &, const char * = nullptr,
               void (*)(cl_program, void *) = nullptr, void * = nullptr) const;
  cl_int build(const vector<Device> &, const string &) const;
  template <class D, class = typename std::enable_if<std::is_same<D, Device>::value>::type>
  cl_int build(const D &, const char * = nullptr) const;
  cl_int createKernels(vector<struct Kernel> *);
};

struct Kernel : detail::Wrapper<cl_kernel> {
  Kernel();
  explicit Kernel(const cl_kernel &, bool = false);
  Kernel(const Program &, const char *, cl_int * = nullptr);
  Kernel(const Program &, const string &, cl_int * = nullptr);
  template <class T> cl_int setArg(cl_uint, const T &);
  cl_int setArg(cl_uint, size_type, const void *);
};

_CL_CLASS(CommandQueue, detail::Wrapper<cl_command_queue>)
  cl_int enqueueNDRangeKernel(const Kernel &, const NDRange &, const NDRange &,
                              const NDRange & = NullRange, const vector<Event> * = nullptr,
                              Event * = nullptr) const;
  cl_int enqueueTask(const Kernel &, const vector<Event> * = nullptr, Event * = nullptr) const;
  template <class... A> void *enqueueMapBuffer(A &&...) const;
  _CL_METHOD(finish) _CL_METHOD(flush) _CL_METHOD(enqueueReadBuffer) _CL_METHOD(enqueueWriteBuffer)
  _CL_METHOD(enqueueCopyBuffer) _CL_METHOD(enqueueFillBuffer) _CL_METHOD(enqueueReadImage)
  _CL_METHOD(enqueueWriteImage) _CL_METHOD(enqueueUnmapMemObject)
  _CL_METHOD(enqueueBarrierWithWaitList) _CL_METHOD(enqueueMigrateMemObjects)
  _CL_METHOD(enqueueAcquireGLObjects) _CL_METHOD(enqueueReleaseGLObjects)
};
template <class... A> cl_int copy(A &&...);
cl_int finish();

struct EnqueueArgs {
  EnqueueArgs(NDRange, NDRange = NullRange);
  EnqueueArgs(NDRange, NDRange, NDRange);
  EnqueueArgs(CommandQueue &, NDRange, NDRange = NullRange);
  EnqueueArgs(CommandQueue &, NDRange, NDRange, NDRange);
  EnqueueArgs(CommandQueue &, const vector<Event> &, NDRange, NDRange = NullRange);
  EnqueueArgs(CommandQueue &, const Event &, NDRange, NDRange = NullRange);
};
#define _CL_FUNCTOR(name)                                                                          \
  template <class... T> struct name {                                                              \
    name(Kernel);                                                                                  \
    name(const Program &, const string, cl_int * = nullptr);                                       \
    Event operator()(const EnqueueArgs &, T...);                                                   \
    Event operator()(const EnqueueArgs &, T..., cl_int &result);                                   \
    Kernel getKernel();                                                                            \
  };
_CL_FUNCTOR(KernelFunctor)
#ifdef __ABI_LSP_SOURCES_WITH_LENGTHS
_CL_FUNCTOR(make_kernel)
#else
namespace compatibility { _CL_FUNCTOR(make_kernel) }
#endif
} // namespace cl
