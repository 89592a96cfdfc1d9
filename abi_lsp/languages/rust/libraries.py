"""Stand-ins for library crates: only the layout of their common types, written as Rust."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from abi_lsp.languages.rust.parsing import RUST
from abi_lsp.languages.syntax.trees import SourceTree, descendants, parse
from gpu_abi.layout.rust.values import FLOATS, INTEGERS

SIMD_VECTORS = "simd-vectors"  # Our own feature of glam's stand-in, for its older releases.

_FOLDER = Path(__file__).parent / "standins"
_SAME_AS = {"std": "core", "alloc": "core", "cuda_macros": "cuda_device", "cust_core": "cust"}
_GLAM_PREFIXES = {"f32": "", "f64": "D", "i32": "I", "u32": "U", "usize": "USize", "isize": "ISize"}


def is_known(name: str) -> bool:
    name = name.replace("-", "_")
    return _SAME_AS.get(name, name) in _names()


def stand_in(name: str) -> SourceTree | None:
    return _parsed(_SAME_AS.get(name, name)) if is_known(name) else None


def is_dropped_without_code(type_name: str) -> bool:
    """Returns True for a tuple, and for each type with a modelled layout except `Box`."""
    is_modelled = any(type_name.encode() in _declared_in(name) for name in _names())
    return not type_name.isidentifier() or (is_modelled and type_name != "Box")


@cache
def _declared_in(name: str) -> frozenset[bytes | None]:
    names = (node.child_by_field_name("name") for node in descendants(_parsed(name).root))
    return frozenset(each.text for each in names if each and each.type == "type_identifier")


@cache
def _names() -> frozenset[str]:
    return frozenset(file.stem for file in _FOLDER.glob("*.rs"))


@cache
def _parsed(name: str) -> SourceTree:
    file = _FOLDER / f"{name}.rs"
    repeated = _glam_vectors() if name == "glam" else ()
    return parse(RUST, str(file), file.read_bytes() + "\n".join(repeated).encode())


def _glam_vectors() -> Iterator[str]:
    """Yields the source of glam's vectors, which its `cuda` feature aligns as CUDA's are."""
    for element in (*INTEGERS, "f32", "f64"):
        size = int(element[1:]) // 8 if element in FLOATS else INTEGERS[element][0]
        if size > 8:
            continue
        prefix = _GLAM_PREFIXES.get(element, element.upper())
        yield f"pub mod {element} {{ pub use super::*; }}"
        for length in (2, 3) if element == "f32" else (2, 3, 4):
            lanes = 4 if length == 3 else length
            yield f'#[cfg_attr(feature = "{SIMD_VECTORS}", repr(align({size * lanes})))]'
            if length != 3:
                yield f'#[cfg_attr(feature = "cuda", repr(align({min(size * length, 16)})))]'
            fields = ", ".join(f"{axis}: {element}" for axis in "xyzw"[:length])
            yield f"#[repr(C)] pub struct {prefix}Vec{length} {{ {fields} }}"
