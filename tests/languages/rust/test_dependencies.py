"""Crates from registries, git and vendor folders, and the features that a build gives them."""

import hashlib
import json
import os
import random
import subprocess

import pytest

from abi_lsp.languages.rust.dependencies import DependencyGraph
from abi_lsp.languages.rust.features import enabled_features
from abi_lsp.languages.rust.manifests import configurations, package_in
from abi_lsp.languages.rust.versions import satisfies
from abi_lsp.source.snapshot import Snapshot
from tests.oracles import tools

REGISTRY = "registry+https://example.org/index"
REAL = """#[cfg(feature = "wide")] pub type Real = f64;
#[cfg(not(feature = "wide"))] pub type Real = f32;"""
VENDORING = '[source.crates-io]\nreplace-with = "v"\n[source.v]\ndirectory = "vendor"'


@pytest.fixture(autouse=True)
def cargo_home(project, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(project.root / "home"))


@pytest.fixture
def size_of(measure):
    return lambda type_: measure("", type_, "app/src/lib.rs", targets=["sm_80"])


def write_package(project, folder, name, version="1.0.0", rest="", source=""):
    head = f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n'
    project.write(f"{folder}/Cargo.toml", head + rest)
    project.write(f"{folder}/src/lib.rs", source)


def write_fetched(project, name, version, *arguments, registry="one"):
    folder = f"home/registry/src/{registry}/{name}-{version}"
    write_package(project, folder, name, version, *arguments)


def write_app(project, dependencies, needed, *locked):
    """Each of `locked` is a name, a version, a source, and the rest of the entry."""
    write_package(project, "app", "app", rest=f"[dependencies]\n{dependencies}")
    entries = [f'name = "app"\nversion = "1.0.0"\ndependencies = {json.dumps(needed)}']
    entries += ['name = "{}"\nversion = "{}"\nsource = "{}"\n{}'.format(*each) for each in locked]
    project.write("app/Cargo.lock", "".join(f"[[package]]\n{each}\n" for each in entries))


def test_a_registry_crate_is_read_at_its_locked_version(project, size_of):
    write_app(project, 'text = "1"', ["text"], ("text", "1.2.0", REGISTRY, ""))
    write_fetched(project, "text", "1.3.0", "", "pub struct Text(u8);")
    assert "source of the crate `text` was not found" in size_of("&text::Text")
    write_fetched(project, "text", "1.2.0", "", "pub struct Text([u8]);")
    assert size_of("&text::Text") == 16
    write_app(project, 'text = "2"', ["text"], ("text", "1.2.0", REGISTRY, ""))
    assert "was not found" in size_of("&text::Text")


def test_two_versions_of_one_crate(project, size_of):
    locked = [("real", version, REGISTRY, "") for version in ("0.1.5", "0.2.0")]
    listed = 'real = "0.2"\nold = { package = "real", version = "0.1", features = ["wide"] }'
    write_app(project, listed, ["real 0.1.5", "real 0.2.0"], *locked)
    for _, version, *_ in locked:
        write_fetched(project, "real", version, "[features]\nwide = []", REAL)
    assert (size_of("old::Real"), size_of("real::Real")) == (8, 4)


def test_the_checksum_tells_two_registries_apart(project, size_of):
    checksum = f'checksum = "{hashlib.sha256(b"u16").hexdigest()}"'
    write_app(project, 'real = "1"', ["real"], ("real", "1.0.0", REGISTRY, checksum))
    for name in ("u8", "u16", "u32"):
        write_fetched(project, "real", "1.0.0", "", f"pub type Real = {name};", registry=name)
    assert "was not found" in size_of("real::Real")
    for name in ("u8", "u16"):
        project.write(f"home/registry/cache/{name}/real-1.0.0.crate", name)
    assert size_of("real::Real") == 2


def test_another_crate_may_turn_a_feature_on(project, size_of):
    locked = ("real", "1.0.0", REGISTRY, ""), ("user", "1.0.0", REGISTRY, 'dependencies = ["real"]')
    write_app(project, 'real = "1"\nuser = "1"', ["real", "user"], *locked)
    write_fetched(project, "real", "1.0.0", "[features]\nwide = []", REAL)
    assert "only the build decides" in size_of("real::Real")
    needs = '[dependencies.real]\nversion = "1"\nfeatures = ["wide"]'
    write_fetched(project, "user", "1.0.0", needs, "pub struct Loose(u8, real::Real);")
    assert (size_of("real::Real"), size_of("user::Loose")) == (8, 16)
    assert project.check("rust-repr", None, "app/src/lib.rs") == []  # Not the user's to change.


def test_a_git_dependency_is_found_inside_its_checkout(project, size_of):
    source = "git+https://example.org/maths?branch=main#0123456789abcdef"
    locked = ("shapes", "1.0.0", source, 'dependencies = ["real"]'), ("real", "1.0.0", source, "")
    write_app(project, 'shapes.git = "https://example.org/maths"', ["shapes"], *locked)
    for commit, length in (("0123456", 3), ("0000000", 1)):
        checkout = f"home/git/checkouts/maths-1f/{commit}"
        project.write(f"{checkout}/Cargo.toml", '[workspace.dependencies]\nreal.path = "real"')
        write_package(project, f"{checkout}/real", "real", source=REAL)
        rest, text = (
            "[dependencies]\nreal.workspace = true",
            f"pub type P = [real::Real; {length}];",
        )
        write_package(project, f"{checkout}/crates/a", "shapes", rest=rest, source=text)
    assert size_of("shapes::P") == 12


def test_vendored_sources_come_before_the_registry(project, size_of):
    write_app(project, 'real = "1"', ["real"], ("real", "1.0.0", REGISTRY, ""))
    write_fetched(project, "real", "1.0.0", "", REAL)
    write_package(project, "app/vendor/real", "real", source="pub type Real = u8;")
    assert size_of("real::Real") == 4
    project.write("app/.cargo/config.toml", VENDORING)
    assert size_of("real::Real") == 1


def test_a_patch_replaces_even_a_stand_in(project, size_of):
    rest = '[dependencies]\nhalf = "1"\n[patch.crates-io]\nhalf.path = "../own"'
    write_package(project, "app", "app", rest=rest)
    write_package(project, "own", "half", source="pub struct f16(f32);")
    assert size_of("half::f16") == 4


def test_a_library_with_a_name_of_its_own_in_the_2015_edition(project, size_of):
    write_package(project, "app", "app", rest='[dependencies]\nold.path = "../old"')
    project.write("old/Cargo.toml", '[package]\nname = "old"\n[lib]\nname = "types"')
    inner = "mod a { pub type T = u8; } pub use a::T;"
    project.write("old/src/lib.rs", f"mod a {{ pub type T = u64; }} pub mod b {{ {inner} }}")
    assert size_of("types::b::T") == 8


@pytest.mark.parametrize(
    ("requirement", "fitting"),
    [
        ("*", "0.0.3 0.2.3 0.3.0 1.2.3 1.3.0-rc.1 2.0.0"),
        ("1.2", "1.2.3 1.3.0-rc.1"),
        ("^0.2.1", "0.2.3"),
        ("0", "0.0.3 0.2.3 0.3.0"),
        ("0.0.2", ""),
        ("~1.2", "1.2.3"),
        ("1.2.*", "1.2.3"),
        ("=1.3.0-rc.1", "1.3.0-rc.1"),
        (">= 0.3, <2", "0.3.0 1.2.3 1.3.0-rc.1"),
    ],
)
def test_version_requirements(requirement, fitting):
    versions = ["0.0.3", "0.2.3", "0.3.0", "1.2.3", "1.3.0-rc.1", "2.0.0"]
    assert [each for each in versions if satisfies(each, requirement)] == fitting.split()


def random_manifest(rng, later):
    """Features `a` to `c`, over some of the `later` packages."""
    lines, entries = ["[dependencies]"], []
    for name in rng.sample(later, min(len(later), rng.randint(1, 3))):
        is_optional, has_default = rng.random() < 0.5, rng.random() < 0.5
        settings = {"version": "1", "optional": is_optional, "default-features": has_default}
        settings["features"] = rng.sample("abc", rng.randint(0, 1))
        lines += [f"{name}.{key} = {json.dumps(value)}" for key, value in settings.items()]
        entries += [f"{name}/{rng.choice('abc')}"]
        if is_optional:
            entries += [f"{name}?/{rng.choice('abc')}", rng.choice((name, f"dep:{name}"))]
    lines.append("[features]")
    for feature, others in (("default", "abc"), ("a", "bc"), ("b", "c"), ("c", "")):
        chosen = [each for each in (*entries, *others) if rng.random() < 0.3]
        lines.append(f"{feature} = {json.dumps(chosen)}")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ABI_LSP_SEEDS", "10"))))
def test_features_are_those_that_cargo_gives(project, seed):
    rng, names = random.Random(seed), ["app", "p", "q", "r", "s", "t"]
    project.write(".cargo/config.toml", VENDORING)
    for index, name in enumerate(names):
        folder = f"vendor/{name}" if index else name
        write_package(project, folder, name, rest=random_manifest(rng, names[index + 1 :]))
        project.write(f"{folder}/.cargo-checksum.json", '{"files": {}}')
    cargo, app = tools.require("rustc").with_name("cargo"), project.root / "app"
    command = [cargo, "tree", "--offline", "--prefix=none", "--no-dedupe", "--format={lib} {f}"]
    environment = os.environ | {"RUSTC": str(cargo.with_name("rustc"))}
    output = subprocess.check_output(command, cwd=app, env=environment, text=True)
    rows = (line.partition(" ") for line in output.splitlines())
    expected = {name: set(filter(None, listed.split(","))) for name, _, listed in rows}
    snapshot = Snapshot()
    settings = configurations(snapshot, str(app / "Cargo.toml"))
    graph = DependencyGraph(snapshot, package_in(snapshot, str(app)), settings)
    found = {
        name: {feature for feature, is_on in features.items() if is_on and feature.isalpha()}
        for name in names
        for features in enabled_features(graph, name, (), lambda _: None).values()
    }
    assert found == expected
