"""The well-known headers of SDKs and systems, and the macros that each may define.

None of them defines a project's own macros, so answers survive their absence.
"""

from fnmatch import fnmatchcase
from functools import cache

# The patterns of the headers, and those of their macros.
_KNOWN = {
    """
    assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h limits.h locale.h math.h setjmp.h
    signal.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h tgmath.h
    threads.h time.h uchar.h wchar.h wctype.h alloca.h dirent.h dlfcn.h endian.h execinfo.h fcntl.h
    features.h getopt.h glob.h libgen.h malloc.h memory.h netdb.h poll.h pthread.h pwd.h regex.h
    sched.h semaphore.h strings.h syslog.h termios.h unistd.h sys/* linux/* arpa/* net/* netinet/*
    mach/* mach-o/* bits/* [iex]mmintrin.h x86intrin.h intrin.h arm_neon.h cpuid.h omp.h
    """: """
    *INT*_M[AI][XN] *CHAR_* *LONG_M[AI][XN] SHRT_* *SIZE_MAX FLT_* DBL_* M_PI* M_E BUFSIZ EOF
    *PATH_MAX NAME_MAX FILENAME_MAX PAGE_SIZE *_ENDIAN BYTE_ORDER PTHREAD_* _POSIX_* MIN MAX
    """,
    """
    [wW]indows.h windowsx.h winsock2.h ws2tcpip.h winternl.h tchar.h io.h direct.h conio.h process.h
    crtdbg.h aclapi.h sddl.h shellapi.h strsafe.h mmsystem.h VersionHelpers.h d3d*.h dxgi*.h d3dx*.h
    DirectXMath.h wrl.h
    """: "WINVER _WIN* WINAPI MAX_PATH min max D3D* DXGI_*",
    """
    cuda.h cuda_runtime*.h cuda_fp[0-9]*.h cuda_bf16.h cuda_pipeline*.h cuda_awbarrier*.h
    cuda_occupancy.h cuda_*_interop.h cuda_texture_types.h cuda_surface_types.h cudaGL.h cudaEGL.h
    cudaD3D*.h cudaProfiler.h cudaTypedefs.h cudaNvSci.h cuda/std/*  crt/*
    cooperative_groups/* nv/* nvfunctional nvrtc.h nvJitLink.h nvFatbin.h nvvm.h nvPTXCompiler.h
    sm_[0-9]*.h
    """: "CUDA_VERSION CUDART_* CUDAAPI CU_* CCCL_*",
    "cublas.h cublas_v2.h cublas_api.h cublasLt.h cublasXt.h": "CUBLAS*",
    "cudnn.h cudnn_frontend.h cudnn_version.h": "CUDNN*",
    "cufft.h cufftXt.h cufftw.h cufftMp.h": "CUFFT*",
    "curand.h curand_kernel.h curand_mtgp32*.h curand_normal.h curand_uniform.h": "CURAND*",
    "cusparse.h cusparse_v2.h cusparseLt.h": "CUSPARSE*",
    "cusolver[DSRM][npfg]*.h cusolver_common.h": "CUSOLVER*",
    "cutensor.h cufile.h cupti*.h cudla.h": "CUTENSOR* CUFILE* CUPTI*",
    "npp.h npp[is].h npp[is]_*.h nppcore.h nppdefs.h": "NPP_*",
    "nvml.h nvjpeg.h nvToolsExt*.h nvtx3/* nvsci*.h nvshmem*.h NvInfer*.h": (
        "NVML_* NVJPEG_* NVTX_* NVSHMEM_* NV_TENSORRT*"
    ),
    "nccl.h rccl.h rccl/*": "NCCL_* RCCL_*",
    "optix.h optix_device.h optix_stubs.h optix_types.h optix_function_table*.h": "OPTIX_*",
    "thrust/* cub/*": "THRUST_* CUB_* CCCL_*",
    "cutlass/* cute/*": "CUTLASS_* CUTE_*",
    "hip/hip_* hip/amd_detail/* hip/hiprtc.h hsa/* hiprtc.h": "HIP_* HSA_*",
    """
    hipblas.h hipblas*/* hipcub/* hipfft.h hipfft/* hiprand.h hiprand/* hipsolver/* hipsparse.h
    hipsparse*/* hiptensor/* rocblas.h rocblas/* rocfft.h rocfft/* rocprim/* rocrand.h rocrand/*
    rocsolver/* rocsparse.h rocsparse/* rocwmma/* roctracer/* roctx.h rocm_smi/* rocm-core/*
    miopen/*
    """: "HIP[A-Z]*_* ROC[A-Z]*_* MIOPEN_*",
    "CL/* OpenCL/*": "CL_*",
    "GL/* GLES*/* EGL/* GLFW/* OpenGL/* GLUT/* KHR/* X11/* glad/* vulkan/*": (
        "GL_* GL[A-Z]*_VERSION* EGL_* VK_*"
    ),
    "cupy/* pycuda-*.hpp pyopencl-*": "CUPY_* PYCUDA_* PYOPENCL_*",
    "mpi.h": "MPI* OMPI_* OPEN_MPI",
    "Python.h pybind11/*": "PY_* Py* PYBIND11_*",
    "torch/* ATen/* c10/*": "TORCH_* AT_* C10_*",
    "gtest/* gmock/*": "GTEST_*",
}


# Only the compiler, the build or the C++ library defines the macros that start so.
_RESERVED = """
    __CUDA __NV __PTX __HIP __HCC __AMD __ROCM __gfx __GFX __OPENCL __SPIR __SYCL __GNU __GXX
    __GLIBC __clang __llvm __INTEL __ICC __ICL __PGI __IBM __xlC __cpp __cplusplus __STDC __has_
    __linux __unix __APPLE __MACH __ANDROID __CYGWIN __MINGW __QNX __FreeBSD __WIN __EMSCRIPTEN
    __x86 __amd64 __i386 __aarch64 __arm __ARM __powerpc __ppc __PPC __riscv __SSE __AVX __FMA
    __F16C __LP64 __SIZEOF __BYTE_ORDER __ORDER_ __BIG_ENDIAN __LITTLE_ENDIAN __FAST_ __OPTIMIZE
    __SANITIZE __EXCEPTIONS _WIN _MSC _MSVC _M_ _OPENMP _NVHPC _LIBCPP _GLIBC _DEBUG NDEBUG WIN32
    WIN64
"""
_RESERVED_STARTS = tuple(_RESERVED.split())
_NO_MACROS = ("true", "false", "and", "or", "not", "linux", "unix")


def may_define(header: str, macro: str, *, is_quoted: bool) -> bool:
    if macro.startswith(_RESERVED_STARTS) or macro in _NO_MACROS:
        return False
    macros = _macros_of(header, is_quoted)
    return macros is None or any(fnmatchcase(macro, pattern) for pattern in macros)


def is_well_known(header: str, is_quoted: bool) -> bool:
    return _macros_of(header, is_quoted) is not None


@cache
def _macros_of(header: str, is_quoted: bool) -> list[str] | None:
    """Returns None for a header that may define anything."""
    if "config" in header.lower():
        return None
    bare = header.removeprefix("cuda/")
    if not is_quoted and bare.islower() and bare.isidentifier():
        return []  # Only C++'s own library and CUDA's have names like `<span>`.
    for patterns, macros in _KNOWN.items():
        for pattern in patterns.split():
            if fnmatchcase(header, pattern) and not (is_quoted and _is_ambiguous(pattern)):
                return macros.split()
    return None


def _is_ambiguous(pattern: str) -> bool:
    """Returns whether a project may well have its own header of that name."""
    return pattern.startswith(("cuda/", "sys/", "net/", "linux/", "io.", "process."))
