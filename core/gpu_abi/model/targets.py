"""Targets, compilers and hosts, as data."""

import re
from enum import Enum
from typing import NamedTuple

from gpu_abi.model.signatures import Language
from gpu_abi.model.types import Space


class Family(Enum):
    AMDGPU = "AMDGPU"
    AMD_SPIRV = "AMDGCN-flavoured SPIR-V"
    NVPTX = "NVPTX"
    SPIRV = "SPIR-V"
    SPIR = "SPIR"
    VULKAN = "Vulkan SPIR-V"


class AddressSpaces(NamedTuple):
    """A target's number for each `Space` but the default, in the order of that enumeration."""

    global_: int
    local: int
    constant: int
    private: int
    generic: int
    code: int = 0
    null: int = 0


_SPACE_INDEXES = {space: index for index, space in enumerate(list(Space)[1:])}


class Target(NamedTuple):
    triple: str
    family: Family
    spaces: AddressSpaces
    processor: str | None = None
    pointer_size: int = 8
    max_integer_align: int = 8
    has_int128: bool = True
    kernel_convention: str = "spir_kernel"
    function_convention: str = "spir_func"
    virtual: str | None = None  # The older NVIDIA processor for which its PTX is generated.

    @property
    def name(self) -> str:
        return self.processor or self.triple

    @property
    def sm(self) -> int:
        """An NVIDIA processor's number: 90 for `sm_90a`. Zero for other targets."""
        return _sm_number(self.processor)

    @property
    def virtual_sm(self) -> int:
        """The number of the processor that the source is compiled for."""
        return _sm_number(self.virtual or self.processor)

    @property
    def is_legacy_ptx(self) -> bool:
        return 0 < self.sm < 20

    def space_number(self, space: Space | int, language: Language) -> int:
        if space is Space.DEFAULT:
            # Outside HIP, an unqualified SPIR(-V) pointer points into private memory.
            is_generic = self.family is Family.AMD_SPIRV or language.is_single_source
            return self.spaces.generic if is_generic else 0
        return space if isinstance(space, int) else self.spaces[_SPACE_INDEXES[space]]

    def space_name(self, number: int) -> str:
        spaces = self.spaces
        names = {
            spaces.private: "private",
            spaces.generic: "generic",
            spaces.global_: "global",
            spaces.local: "shared" if self.family is Family.NVPTX else "local",
            spaces.constant: "constant",
        }
        return f"{names.get(number, '')} addrspace({number})".lstrip()


class Compiler(Enum):
    CLANG_23 = "clang-23"
    CLANG_22 = "clang-22"
    NVCC = "nvcc"
    RUSTC = "rustc"  # Of any version: only what all of them agree on is answered.
    RUSTC_LATEST = "rustc-latest"
    RUSTC_1_95 = "rustc-1.95"
    LDC_1_42 = "ldc-1.42"
    LDC_1_30 = "ldc-1.30"

    @property
    def title(self) -> str:
        return self.value.replace("-", " ")


WINDOWS_HOST = "x86_64-pc-windows-msvc"
HOSTS = (
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    WINDOWS_HOST,
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-musl",
    "i686-unknown-linux-gnu",
    "i686-unknown-linux-musl",
    "i686-pc-windows-msvc",
    "armv7-unknown-linux-gnueabihf",
)


def narrowed_host(host: str) -> str:
    """Returns the 32-bit host of the same system."""
    return host if host.startswith("armv7") else "i686-" + host.partition("-")[2]


def is_32_bit(host: str) -> bool:
    return host == narrowed_host(host)


class Toolchain(NamedTuple):
    target: Target
    compiler: Compiler = Compiler.CLANG_23
    host: str = HOSTS[0]
    other_hosts: tuple[str, ...] = ()  # The project is built on these too.
    build: str = ""  # What sets it apart, where a file is built for one target in several ways.

    @property
    def name(self) -> str:
        return f"{self.target.name} [{self.build}]" if self.build else self.target.name

    @property
    def has_32_bit_host(self) -> bool:
        return is_32_bit(self.host)

    @property
    def lists_windows(self) -> bool:
        return any("windows" in host for host in (self.host, *self.other_hosts))

    @property
    def has_windows_host(self) -> bool:
        return "windows" in self.host

    @property
    def has_arm_host(self) -> bool:
        return self.host.startswith("aarch64")


_SPIR_SPACES = AddressSpaces(global_=1, local=3, constant=2, private=0, generic=4)

AMDGPU = Target(
    "amdgcn-amd-amdhsa",
    Family.AMDGPU,
    AddressSpaces(global_=1, local=3, constant=4, private=5, generic=0),
    processor="gfx942",
    kernel_convention="amdgpu_kernel",
    function_convention="",
)
NVPTX = Target(
    "nvptx64-nvidia-cuda",
    Family.NVPTX,
    AddressSpaces(global_=1, local=3, constant=4, private=0, generic=0),
    processor="sm_80",
    max_integer_align=32,
    kernel_convention="ptx_kernel",
    function_convention="",
)
NVPTX_32_TRIPLE = "nvptx-nvidia-cuda"  # What clang compiles CUDA for on a 32-bit host.
TARGETS = {
    target.triple: target
    for target in (
        AMDGPU,
        NVPTX,
        Target("spirv64-amd-amdhsa", Family.AMD_SPIRV, _SPIR_SPACES._replace(code=4)),
        Target("spirv64", Family.SPIRV, _SPIR_SPACES, has_int128=False),
        Target("spirv32", Family.SPIRV, _SPIR_SPACES, pointer_size=4, has_int128=False),
        Target("spirv-vulkan", Family.VULKAN, _SPIR_SPACES, has_int128=False),
        Target("spir64", Family.SPIR, _SPIR_SPACES, has_int128=False),
        Target("spir", Family.SPIR, _SPIR_SPACES, pointer_size=4, has_int128=False),
    )
}

_AMD_PROCESSOR_NAMES = """
    600 601 602 700 701 702 703 704 705 801 802 803 805 810 900 902 904 906 908 909 90a 90c 942 950
    1010 1011 1012 1013 1030 1031 1032 1033 1034 1035 1036
    1100 1101 1102 1103 1150 1151 1152 1153 1154 1170 1171 1172 1200 1201 1250 1251 1310
    9-generic 9-4-generic 10-1-generic 10-3-generic 11-generic 11-7-generic 12-generic
    12-5-generic 13-generic
"""
AMD_PROCESSORS = frozenset(f"gfx{name}" for name in _AMD_PROCESSOR_NAMES.split())
_AMD_CODE_NAMES = {
    name: f"gfx{number}"
    for number, names in {
        600: "tahiti",
        601: "pitcairn verde",
        602: "hainan oland",
        700: "kaveri",
        701: "hawaii",
        703: "kabini mullins",
        704: "bonaire",
        801: "carrizo",
        802: "iceland tonga",
        803: "fiji polaris10 polaris11",
        805: "tongapro",
        810: "stoney",
    }.items()
    for name in names.split()
}
_NVIDIA_SM_NAMES = """
    10 11 12 13 20 21 30 32 35 37 50 52 53 60 61 62 70 72 75 80 86 87 88 89 90
    100 101 103 107 110 120 121
"""
NVIDIA_SMS = frozenset(map(int, _NVIDIA_SM_NAMES.split()))
_NVIDIA_PROCESSOR = re.compile(r"sm_([0-9]{2,3})[af]?")


def find_target(name: str) -> Target | None:
    """Returns the target for a processor or a triple, as compilers spell them."""
    processor = name.partition(":")[0]  # `gfx90a:xnack+` passes arguments as `gfx90a` does.
    processor = _AMD_CODE_NAMES.get(processor, processor)
    if processor in AMD_PROCESSORS:
        return AMDGPU._replace(processor=processor)
    if (found := _NVIDIA_PROCESSOR.fullmatch(name)) and int(found[1]) in NVIDIA_SMS:
        return NVPTX._replace(processor=name)
    aliases = {
        "amdgcnspirv": "spirv64-amd-amdhsa",
        "amdgcn": AMDGPU.triple,
        "amdgcn--amdhsa": AMDGPU.triple,
        "nvptx64": NVPTX.triple,
    }
    triple = name.removesuffix("-unknown-unknown")
    return TARGETS.get(aliases.get(triple, triple))


def _sm_number(processor: str | None) -> int:
    found = _NVIDIA_PROCESSOR.fullmatch(processor or "")
    return int(found[1]) if found else 0
