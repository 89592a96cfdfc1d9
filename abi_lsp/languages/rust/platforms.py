"""What rustc is run with for one triple: the flags that Cargo picks, and the `cfg` options."""

from collections.abc import Sequence
from functools import partial

from abi_lsp.languages.packages import Manifest, table_at
from abi_lsp.languages.rust.attributes import holds, parse_attribute
from abi_lsp.languages.rust.cargo_settings import list_setting
from abi_lsp.languages.rust.manifests import Package, strings
from abi_lsp.languages.rust.rustflags import RustFlags, sort_flags
from abi_lsp.source.snapshot import Snapshot

ANY_SPIRV = "spirv-unknown-"  # Stands for all of rust-gpu's triples.


class Platform:
    """None stands for "cannot tell"."""

    def __init__(
        self,
        triple: str,
        surely: RustFlags | None = None,
        possibly: Sequence[RustFlags] = (),
    ) -> None:
        """A flag is certain if it is in `surely` and in each of the other possible sets."""
        self.triple = triple
        self.flags = surely or RustFlags()
        self.possible_flags = (self.flags, *possibly)
        self._built_in = _built_in_options(triple)

    def has_option(self, name: str, value: str | None, otherwise: bool | None) -> bool | None:
        """Decides `name` or `name = "value"`. `otherwise` is for one that nothing here sets."""
        answers = {self._has(flags, name, value, otherwise) for flags in self.possible_flags}
        return answers.pop() if len(answers) == 1 else None

    def fits(self, key: str) -> bool | None:
        """Returns whether Cargo applies a `[target.KEY]` table."""
        if not key.startswith("cfg("):
            is_open = self.triple == ANY_SPIRV and key.startswith(ANY_SPIRV)
            return None if is_open else key in ("", self.triple)
        condition = parse_attribute(f"#[{key}]".encode(errors="replace"))
        if not condition or not condition.arguments:
            return None
        return holds(condition.arguments[0], partial(self.has_option, otherwise=False))

    def _has(
        self, flags: RustFlags, name: str, value: str | None, otherwise: bool | None
    ) -> bool | None:
        if (name, value) in flags.options:
            return True
        if name == "panic" and flags.panic:
            return value == flags.panic
        if name in self._built_in:
            return value in self._built_in[name]
        return None if name.startswith(_SET_BY_RUSTC) else otherwise


def configured_platform(
    snapshot: Snapshot,
    files: Sequence[Manifest],
    package: Package | None,
    triple: str,
    *,
    has_own_builder: bool = False,
    added: Sequence[str] = (),
) -> Platform:
    """Returns the platform with its flags. A builder crate may put its own in their place."""
    platform = None
    # Flags decide `cfg` tables, which give flags. Cargo goes round once, not to a fixed point.
    for _ in range(2):
        surely, *possibly = _flag_lists(snapshot, files, triple, platform)
        platform = Platform(triple, sort_flags(surely), [*map(sort_flags, possibly)])
    tables = [each.table for each in (*files, *([package.workspace] if package else ()))]
    for profile in (each for table in tables for each in table_at(table, "profile").values()):
        for part in map(table_at, (profile, *table_at(profile, "package").values())):
            if extra := strings(part.get("rustflags")):
                possibly.append([*surely, *extra])
    possibly += [[]] * has_own_builder
    certain, *possible = (sort_flags([*each, *added]) for each in (surely, *possibly))
    return Platform(triple, certain, possible)


def _flag_lists(
    snapshot: Snapshot, files: Sequence[Manifest], triple: str, platform: Platform | None
) -> list[list[str]]:
    """Returns the flags without the tables that cannot be decided, then with each, and with all."""
    if (encoded := snapshot.variable("CARGO_ENCODED_RUSTFLAGS")) is not None:
        return [encoded.split("\x1f")]
    if (plain := snapshot.variable("RUSTFLAGS")) is not None:
        return [plain.split()]

    def flags_of(keys: list[str]) -> list[str]:
        own = (list_setting(snapshot, files, "target", key, "rustflags") for key in keys)
        joined = [word for words in own for word in words]
        return joined or list_setting(snapshot, files, "build", "rustflags")

    keys = sorted({key for file in files for key in table_at(file.table, "target")} - {triple})
    if platform is None:
        return [flags_of([triple])]
    fitting = {triple: True} | {key: platform.fits(key) for key in keys}
    undecided = [key for key in keys if fitting[key] is None]
    choices = [[], *([key] for key in undecided[:_MAX_UNDECIDED]), *filter(None, [undecided])]
    return [flags_of([key for key in fitting if fitting[key] or key in more]) for more in choices]


def _built_in_options(triple: str) -> dict[str, tuple[str | None, ...]]:
    """Returns the values of each option that the triple settles. None is the bare name."""
    arch, vendor, system, environment, *_ = f"{triple}---".split("-")
    arch = _ARCHITECTURES.get(arch, "arm" if arch.startswith("arm") else arch)
    family = {"linux": ("unix",), "windows": ("windows",)}.get(system, ())
    found: dict[str, tuple[str | None, ...]] = {
        "target_arch": (arch,),
        "target_vendor": (vendor,),
        "target_os": ("unknown" if arch == "spirv" else system,),
        "target_family": family,
        "target_endian": ("little",),
        "target_pointer_width": ("32" if arch in ("spirv", "x86", "arm") else "64",),
        "true": (None,),
    }
    found |= {name: (None,) * (name in family) for name in _BARE_NAMES}
    if arch != "spirv":
        found["target_env"] = (environment.partition("eabi")[0],)
    if not family:
        found["panic"] = ("abort",)
    return found


_MAX_UNDECIDED = 8
_ARCHITECTURES = {"amdgcn": "amdgpu", "i386": "x86", "i586": "x86", "i686": "x86"}
_BARE_NAMES = ("unix", "windows", "false", "test", "doc", "doctest", "docsrs", "miri", "clippy")
_SET_BY_RUSTC = (
    *("target_", "debug_assertions", "overflow_checks", "ub_checks", "contract_checks", "panic"),
    *("relocation_model", "sanitize", "fmt_debug", "emscripten_wasm_eh", "version"),
)
