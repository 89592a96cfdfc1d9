"""What a D file's header and its dub package say. The recipes are only read, never run."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from abi_lsp.languages.builds import Discovery, Inquiry, Interest
from abi_lsp.languages.flags import Build
from abi_lsp.languages.packages import Manifest, Table, joined, table_at
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import TARGETS, Target, find_target

_RECIPE_NAMES = ("dub.json", "dub.sdl")
_SELECTIONS_NAME = "dub.selections.json"
_MAX_PACKAGES = 200
_MAX_RECIPE_BYTES = 1 << 20


class Package(NamedTuple):
    recipe: str = ""
    import_folders: tuple[str, ...] = ()  # Those of the dependencies too.
    versions: frozenset[str] = frozenset()
    optional_versions: frozenset[str] = frozenset()  # Set by only some configurations.
    flags: tuple[str, ...] = ()  # Of every configuration.
    problems: tuple[str, ...] = ()

    @property
    def previews_in(self) -> bool:
        return any(flag.lstrip("-") in ("preview=in", "preview=all") for flag in self.flags)


def discover_build(inquiry: Inquiry) -> Discovery:
    snapshot, path, text, interest, *_ = inquiry
    if b"compute" in text and _is_compute_module(text):
        reason = "its `@compute` attribute"
    elif is_make_rule(text):
        return Discovery(None, "it is a dependency file for make", Build())
    elif interest is Interest.FORCED:
        reason = "the target on the command line"
    else:
        return Discovery(None, "the module has no `@compute` attribute", Build())
    package = package_of(snapshot, path)
    build = Build(processors=list(_targets(package.flags)))
    return Discovery(Language.D, reason, build, package.recipe, package.problems)


def is_make_rule(text: bytes) -> bool:
    """Returns whether the text is a dependency file for make, which also has the suffix `.d`."""
    return bool(_MAKE_RULE.match(text))


def package_of(snapshot: Snapshot, path: str) -> Package:
    """Returns the nearest package above the file."""
    recipes = (_recipe_in(snapshot, folder) for folder in Path(path).parents)
    root = next(filter(None, recipes), None)
    return _package(root, _with_dependencies(snapshot, root)) if root else Package()


def _recipe_in(
    snapshot: Snapshot, folder: Path, names: tuple[str, ...] = _RECIPE_NAMES
) -> Manifest | None:
    path = next(filter(snapshot.is_file, (str(folder / name) for name in names)), None)
    return _read_recipe(snapshot, path) if path else None


def _package(root: Manifest, recipes: list[Manifest]) -> Package:
    always: set[str] = set()
    sometimes: set[str] = set()
    for recipe in recipes:
        for table in _tables(recipe.table):
            for key in table:
                is_plain = table is recipe.table and key in ("versions", "dflags")
                (always if is_plain else sometimes).update(_versions(key, table))
    for names in (table_at(each.table, "dependencies") for each in recipes):
        always.update("Have_" + re.sub(r"\W", "_", name) for name in names)
    return Package(
        str(root.path),
        tuple(folder for recipe in recipes for folder in _import_folders(recipe)),
        frozenset(always),
        frozenset(sometimes),
        tuple(flag for table in _tables(root.table) for flag in _setting(table, "dflags")),
        (root.problem,) if root.problem else (),
    )


def _with_dependencies(snapshot: Snapshot, root: Manifest) -> list[Manifest]:
    selections = _recipe_in(snapshot, root.path.parent, (_SELECTIONS_NAME,))
    selected = table_at(selections.table, "versions") if selections else {}
    recipes, seen = [root], {root.path.parent}
    for recipe in recipes:
        for folder in _dependency_folders(snapshot, recipe, root.path.parent, selected):
            if folder not in seen and len(seen) < _MAX_PACKAGES:
                seen.add(folder)
                recipes += filter(None, [_recipe_in(snapshot, folder)])
    return recipes


def _dependency_folders(
    snapshot: Snapshot, recipe: Manifest, root: Path, selected: Table
) -> Iterator[Path]:
    here = recipe.path.parent
    for table in _tables(recipe.table):
        for name, wanted in table_at(table, "dependencies").items():
            name = name.partition(":")[0]
            choice = selected.get(name)
            if isinstance(path := table_at(choice).get("path"), str):
                yield _joined(root, path)
            elif isinstance(path := table_at(wanted).get("path"), str):
                yield _joined(here, path)
            elif isinstance(choice, str):
                # dub has changed how it names the folders of fetched packages.
                yield _joined(_fetched_packages(snapshot), f"{name}/{choice}/{name}")
                yield _joined(_fetched_packages(snapshot), f"{name}-{choice}/{name}")
    yield from (_joined(here, path) for path in _setting(recipe.table, "subPackages"))


def _fetched_packages(snapshot: Snapshot) -> Path:
    if home := snapshot.variable("DUB_HOME"):
        return Path(home, "packages")
    if windows := snapshot.variable("LOCALAPPDATA"):
        return Path(windows, "dub", "packages")
    return Path(snapshot.variable("HOME") or Path.home(), ".dub", "packages")


def _import_folders(recipe: Manifest) -> list[str]:
    tables = list(_tables(recipe.table))
    named = [p for key in ("importPaths", "sourcePaths") for t in tables for p in _setting(t, key)]
    defaults = [] if "importPaths" in recipe.table else ["source", "src"]
    return [str(_joined(recipe.path.parent, path)) for path in (*named, *defaults)]


def _versions(key: str, table: Table) -> list[str]:
    values = _strings(table[key])
    if key.startswith("dflags"):
        return [found[1] for flag in values if (found := _VERSION_FLAG.fullmatch(flag))]
    return values if key.startswith("versions") else []


def _targets(flags: tuple[str, ...]) -> Iterator[Target]:
    for flag in flags:
        if flag.lstrip("-").startswith("mdcompute-targets="):
            for kind, version in re.findall(r"(cuda|ocl|vulkan)-(\d{2,3})\d\b", flag):
                spirv = "spirv32" if "-m32" in flags else "spirv64"
                if kind != "cuda":
                    yield TARGETS[spirv if kind == "ocl" else "spirv-vulkan"]
                # LDC writes modern PTX even for sm_1x, so those are not our legacy targets.
                elif target := find_target(f"sm_{max(int(version), 20)}"):
                    yield target


def _is_compute_module(text: bytes) -> bool:
    from abi_lsp.languages.d.lexing import cleaned  # Most D files do not get this far.

    header = cleaned(text).partition(b";")[0]
    return bool(_COMPUTE.search(header) and re.search(rb"\bmodule\b", header))


def _tables(recipe: Table) -> Iterator[Table]:
    """Yields the package's own settings, then those of each configuration and build type."""
    yield recipe
    configurations = recipe.get("configurations")
    yield from map(table_at, configurations if isinstance(configurations, list) else ())
    yield from map(table_at, table_at(recipe, "buildTypes").values())


def _setting(table: Table, name: str) -> list[str]:
    """Returns the setting's values, with those for single platforms, such as `dflags-ldc`."""
    return [text for key in table if key.partition("-")[0] == name for text in _strings(table[key])]


def _strings(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _joined(folder: Path, path: str) -> Path:
    return Path(joined(folder, path.replace("$PACKAGE_DIR", ".")))


@derived(2 * _MAX_PACKAGES)
def _read_recipe(snapshot: Snapshot, name: str) -> Manifest:
    path = Path(name)
    try:
        text = snapshot.read_text(name)
        if len(text) > _MAX_RECIPE_BYTES:
            raise ValueError("it is too large")
        if path.suffix == ".sdl":
            return Manifest(path, _sdl_table(text))
        # dub accepts a comma before a closing bracket, and recipes do have them.
        return Manifest(path, table_at(json.loads(_TRAILING_COMMA.sub(r"\1", text), strict=False)))
    except (OSError, ValueError, RecursionError) as error:
        return Manifest(path, {}, f"{path}: cannot be read: {error}")


def _sdl_table(text: str) -> Table:
    """Returns the tags that we use, in the shape that they have in `dub.json`."""
    root: dict[str, Any] = {"configurations": []}
    tables, words = [root], []
    for token in _SDL_TOKEN.findall(text + "\n"):
        if token and token not in "\n;{}":
            words.append(token)
        elif token:
            _add_sdl_tag(tables[-1], words)
            if token == "{":
                tables.append({})
                if words[:1] in (["configuration"], ["buildType"]):
                    root["configurations"].append(tables[-1])
            elif token == "}" and len(tables) > 1:
                tables.pop()
            words = []
    return root


def _add_sdl_tag(table: dict[str, Any], words: list[str]) -> None:
    tag, *rest = words or [""]
    values = [word[1:-1] for word in rest if word[0] in '"`']
    named = {key: value[1:-1] for key, _, value in (word.partition("=") for word in rest)}
    if tag == "dependency" and values:
        table.setdefault("dependencies", {})[values[0]] = named
    elif tag in ("versions", "dflags", "importPaths", "sourcePaths", "subPackage"):
        key = tag.removesuffix("s") + "s" + (f"-{named['platform']}" if "platform" in named else "")
        table.setdefault(key, []).extend(values)


_COMPUTE = re.compile(rb"@\s*(?:\([^;]{0,200}?)?\bcompute\b")
_MAKE_RULE = re.compile(rb"(?!/[/*+]|#)[^\s;:./]*+[./][^;:\n]*+:(?:\s|\Z)")
_VERSION_FLAG = re.compile(r"--?(?:d-)?version=(\w+)")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[\]}])')
# Comments and continued lines match without filling the group.
_SDL_TOKEN = re.compile(
    r"(?://|--|\#)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|\\\s*\n"
    r'|((?:[\w:.-]++=)?(?:"(?:[^"\\\n]|\\.)*+"?|`[^`]*+`?)|[\w:.-]+|[\n;{}])'
)
