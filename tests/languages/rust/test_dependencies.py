"""Crates from registries, git and vendor folders, and the features that a build gives them."""

import hashlib
import json

import pytest

from abi_lsp.languages.rust import features
from abi_lsp.languages.rust.versions import satisfies
from tests.oracles.rust import workspaces
from tests.projects import Project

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
        ("*", "0.0.3 0.2.3 0.3.0 1.2.3 2.0.0"),
        ("1.2", "1.2.3"),
        ("1.3.0-beta.10", "1.3.0-rc.1"),
        ("1.3.0-rc.2", ""),
        ("^0.2.1", "0.2.3"),
        ("0", "0.0.3 0.2.3 0.3.0"),
        ("0.0.2", ""),
        ("~1.2", "1.2.3"),
        ("1.2.*", "1.2.3"),
        ("=1.3.0-rc.1", "1.3.0-rc.1"),
        (">= 0.3, <2", "0.3.0 1.2.3"),
    ],
)
def test_version_requirements(requirement, fitting):
    versions = ["0.0.3", "0.2.3", "0.3.0", "1.2.3", "1.3.0-rc.1", "2.0.0"]
    assert [each for each in versions if satisfies(each, requirement)] == fitting.split()


def test_a_patch_is_only_for_its_own_source(project, size_of):
    patch = '[patch."https://example.org/half.git"]\nhalf.path = "../own"'
    write_package(project, "own", "half", source="pub struct f16(f32);")
    for source, size in (('version = "1"', 2), ('git = "https://example.org/half/"', 4)):
        write_package(project, "app", "app", rest=f"[dependencies]\nhalf.{source}\n{patch}")
        assert size_of("half::f16") == size


def test_a_stand_in_does_not_stand_for_a_fork(project, size_of):
    rest = '[dependencies]\nhalf = "1"\n[patch.crates-io]\nhalf.git = "https://example.org/half"'
    write_package(project, "app", "app", rest=rest)
    assert "was not found" in size_of("half::f16")


def test_a_member_turns_default_features_off_since_the_2024_edition(project, size_of):
    project.write("Cargo.toml", '[workspace.dependencies]\nreal.path = "real"')
    write_package(
        project, "real", "real", rest='[features]\ndefault = ["wide"]\nwide = []', source=REAL
    )
    listed = "[dependencies]\nreal = { workspace = true, default-features = false }"
    for edition, size in (("2021", 8), ("2024", 4)):
        project.write("app/Cargo.toml", f'[package]\nname = "app"\nedition = "{edition}"\n{listed}')
        assert size_of("real::Real") == size


def test_an_example_has_the_development_dependencies_and_its_required_features(project, measure):
    rest = """[dev-dependencies]\nreal.path = "../real"\n[features]\ngpu = ["real/wide"]
        [[example]]\nname = "wide"\nrequired-features = ["gpu"]"""
    write_package(project, "app", "app", rest=rest)
    write_package(project, "real", "real", rest="[features]\nwide = []", source=REAL)
    found = [measure("", "real::Real", f"app/examples/{name}.rs") for name in ("narrow", "wide")]
    assert found == [4, 8]


@pytest.mark.parametrize("seed", range(16, 32))
def test_a_random_workspace_is_built_as_cargo_builds_it(project, monkeypatch, seed):
    ours, expected = workspaces.judge(seed, project, monkeypatch.setenv)
    assert ours == expected


def test_the_judge_of_workspaces_can_fail(project, monkeypatch):
    monkeypatch.setattr(features, "_has_first_resolver", lambda _: False)
    runs = (
        workspaces.judge(n, Project(project.root / str(n)), monkeypatch.setenv) for n in range(20)
    )
    assert any(ours != expected for ours, expected in runs)
