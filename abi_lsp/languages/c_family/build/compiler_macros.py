"""The macros by which the real compiler differs from libclang, and those that are not known."""

from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path

from abi_lsp.languages.builds import Pass
from abi_lsp.languages.c_family.build.host_compiler import (
    Macros,
    host_compiler,
    host_doubts,
    host_macros,
    library_doubts,
    version_doubts,
)
from abi_lsp.languages.c_family.build.processors import parseable_processor
from abi_lsp.languages.commands import nvcc_options
from abi_lsp.languages.commands.programs import Vendor, nvcc_version, release_of
from abi_lsp.languages.flags import Build, Doubt, Options, Side, is_switched_on
from abi_lsp.project.sdks import CudaVersion, cuda_version, hip_version
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Compiler, Family, Target

_CLANG_CUDA = "__CUDA__ __NVPTX__ __PTX__ __CLANG_RDC__"
_NVCC_VERSIONS = {"__CUDACC_VER_MAJOR__": range(11, 14), "__CUDACC_VER_MINOR__": range(10)}
_CUDA_VERSIONS = ("CUDART_VERSION", "CUDA_VERSION")
_NVCC_BUILD = Doubt("depends on the build of nvcc", "Give it with -D", ("__CUDACC_VER_BUILD__",))
_NEW_IN_23 = Doubt(
    "clang 23 has, and the clang that parses does not",
    "Give it with -D or -U",
    ("FP_FAST_FMA_HALF", "__SIG_ATOMIC_MIN__", "__SIG_ATOMIC_TYPE__", "__W*_MIN__"),
)


def with_compiler_macros(
    snapshot: Snapshot, each: Pass, side: Side, options: Options, builds: Sequence[Build]
) -> Options:
    """Returns the options of one side of the pass. `builds` come strongest first."""
    toolchain, flags = each.toolchain, options.flags
    command = next((build for build in builds if build.program), Build())
    macros = _target_macros(toolchain.target, toolchain.compiler) if side is Side.DEVICE else {}
    doubts = list(options.doubts)
    release = release_of(snapshot, command.program or "")
    if toolchain.compiler is Compiler.NVCC:
        version = _nvcc_version(snapshot, each, command)
        doubts += version_doubts("nvcc", _NVCC_VERSIONS) if not version else []
        doubts.append(_NVCC_BUILD._replace(values=tuple(range(256)) if version else ()))
        doubts += _header_version_doubts(snapshot, each, version)
        macros |= _nvcc_macros(version or nvcc_options.NEWEST, flags, side)
        if version and version < (12, 9):
            macros |= dict.fromkeys(("__CUDA_ARCH_SPECIFIC__", "__CUDA_ARCH_FAMILY_SPECIFIC__"))
        macros["__CUDA_ARCH_LIST__"] = _architecture_list(toolchain.target, builds)
        release = host_compiler(snapshot, toolchain, builds, command)
        doubts += library_doubts(snapshot, release)
    elif side is Side.DEVICE or each.language.is_single_source or release.vendor is Vendor.CLANG:
        is_its_own = release.vendor is Vendor.CLANG and command.compiler is toolchain.compiler
        modelled = 22 if toolchain.compiler is Compiler.CLANG_22 else 23
        macros["__clang_major__"] = (
            release.version[0] if is_its_own and release.version else modelled
        )
        doubts += [_NEW_IN_23] * (toolchain.compiler is Compiler.CLANG_23)
        macros |= _hip_macros(snapshot, each, command, flags)
        return Options(flags, tuple(doubts), _not_given(macros, flags))
    # The host's own compiler preprocesses the file.
    macros |= host_macros(release, flags, toolchain)
    doubts += host_doubts(release, macros, flags)
    flags = tuple(flag for flag in flags if not flag.startswith("-fopenmp"))
    if release.vendor is Vendor.GCC and (0,) < release.version < (11,):
        flags = ("-std=gnu++14",) * (each.language is not Language.C) + flags
    return Options(flags, tuple(doubts), _not_given(macros, flags))


def _not_given(macros: Macros, flags: Sequence[str]) -> tuple[tuple[str, str | None], ...]:
    given = {flag[2:].partition("=")[0] for flag in flags if flag.startswith(("-D", "-U"))}
    return tuple((n, None if v is None else str(v)) for n, v in macros.items() if n not in given)


def _nvcc_version(snapshot: Snapshot, each: Pass, command: Build) -> CudaVersion | None:
    """Returns None if a command names an nvcc that is not to be found."""
    headers = cuda_version(snapshot, each.sdk_folders[0]) if each.sdk_folders else None
    if command.compiler is Compiler.NVCC:
        return nvcc_version(snapshot, command.program or "") or headers
    return headers or nvcc_options.NEWEST


def _header_version_doubts(
    snapshot: Snapshot, each: Pass, version: CudaVersion | None
) -> list[Doubt]:
    """The headers that are read may be those of another release than the command's."""
    headers = cuda_version(snapshot, each.sdk_folders[0]) if each.sdk_folders else None
    possible = {version, headers or version} if version else product(*_NVCC_VERSIONS.values())
    numbers = sorted(major * 1000 + minor * 10 for major, minor in possible)
    doubt = Doubt("depends on the release of CUDA", "Name the build's own in `sdk`", _CUDA_VERSIONS)
    return [doubt._replace(values=tuple(numbers))] * (len(numbers) > 1)


def _hip_macros(snapshot: Snapshot, each: Pass, command: Build, flags: Sequence[str]) -> Macros:
    """Returns what makes the stand-ins follow the ROCm that the command names."""
    if each.language is not Language.HIP or each.sdk_folders:
        return {}
    folders = (folder for flag, folder in pairwise(flags) if flag in ("-I", "-isystem"))
    paths = (command.sdk, command.program, *(f for f in folders if "rocm" in f.lower()))
    named = (hip_version(snapshot, path) for path in paths if path and Path(path).is_absolute())
    version = next(filter(None, named), ())
    return dict(zip(("HIP_VERSION_MAJOR", "HIP_VERSION_MINOR"), version, strict=False))


def _architecture_list(target: Target, builds: Sequence[Build]) -> str:
    targets = next((build.targets for build in builds if target in build.targets), (target,))
    return ",".join(map(str, sorted({each.virtual_sm * 10 for each in targets if each.sm})))


def _target_macros(target: Target, compiler: Compiler) -> Macros:
    """Returns what libclang gets wrong, as it parses for the nearest GPU that it knows."""
    macros: Macros = {}
    parsed = parseable_processor(target)
    if target.family is Family.NVPTX:
        suffix, number = (target.virtual or target.name)[-1], target.virtual_sm * 10
        macros["__CUDA_ARCH__"] = number
        macros |= {f"__CUDA_ARCH_FEAT_SM{target.virtual_sm}_ALL": 1} if suffix == "a" else {}
        if compiler is not Compiler.CLANG_22:
            macros |= {"__CUDA_ARCH_SPECIFIC__": number} if suffix == "a" else {}
            macros |= {"__CUDA_ARCH_FAMILY_SPECIFIC__": number} if suffix in "af" else {}
    elif parsed and parsed != target.processor:
        name = target.name.replace("-", "_")
        macros |= {f"__{parsed.replace('-', '_')}__": None, f"__{parsed[:5].upper()}__": None}
        macros |= {f"__{name}__": 1, f"__{name[:5].upper()}__": 1}
        macros |= {"__amdgcn_processor__": f'"{name}"', "__amdgcn_target_id__": f'"{target.name}"'}
        if name.startswith("gfx13"):
            macros |= {"__HIP_NO_IMAGE_SUPPORT": 1, "__HIP_NO_IMAGE_SUPPORT__": 1}
    return macros


def _nvcc_macros(version: CudaVersion, flags: Sequence[str], side: Side) -> Macros:
    macros: Macros = dict.fromkeys(_CLANG_CUDA.split())
    macros |= {"__NVCC__": 1, "__NVCC_DIAG_PRAGMA_SUPPORT__": 1, "__CUDACC_VER_BUILD__": 0}
    macros["__ABI_LSP_CUDA_VERSION"] = version.major * 1000 + version.minor * 10
    for prefix in ("__CUDACC_VER", "__CUDA_API_VER"):
        macros |= {f"{prefix}_MAJOR__": version.major, f"{prefix}_MINOR__": version.minor}
    macros |= {"__CUDACC_DEVICE_ATOMIC_BUILTINS__": 1} if version >= (12, 8) else {}
    macros |= {"__CUDACC_RDC__": 1} if is_switched_on(flags, "gpu-rdc") else {}
    return macros | ({"CUDA_DOUBLE_MATH_FUNCTIONS": 1} if side is Side.DEVICE else {})
