"""Which rustc is taken to compile a file."""

import pytest

from tests.projects import offsets, passes

SOURCE = """#[repr(C)] pub struct Extent(u32, u32, u32);
extern "gpu-kernel" fn k(n: u8, out: *mut f32, extent: Extent, last: u32) {}
extern "C" fn helper(extent: Extent, n: u8) {}"""
OLDER, EITHER = "rustc-1.95", "rustc"
HOST = "x86_64-unknown-linux-gnu"
INSTALLED = {
    f"stable-{HOST}": "1.99.0 (0123456ab 2026-09-28)",
    f"beta-{HOST}": "1.100.0-beta.2 (0123456ab 2026-10-09)",
    f"nightly-{HOST}": "1.102.0-nightly (0123456ab 2026-12-20)",
    f"nightly-2026-08-30-{HOST}": "1.100.0-nightly (0123456ab 2026-08-29)",
    "mine": "1.97.0-dev",
}


@pytest.fixture(autouse=True)
def rustup(project, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", str(project.root / "rustup"))
    monkeypatch.setenv("PATH", str(project.root / "usr/bin"))
    for name, version in INSTALLED.items():
        text = f'[pkg.cargo]\nversion = "1.1.0"\n[pkg.rustc]\nversion = "{version}"'
        project.write(f"rustup/toolchains/{name}/lib/rustlib/multirust-channel-manifest.toml", text)


def compiler(project):
    return project.explain(SOURCE, "gpu/src/lib.rs")["k"]["compiler"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, OLDER) for name in ("stable", f"stable-{HOST}", "nightly-2026-08-30", "mine")),
        *((name, OLDER) for name in ("1.95", "1.96.0", "nightly-2026-04-03")),
        *((name, EITHER) for name in ("beta", "nightly", "1.104", "nightly-2026-09-03", "absent")),
    ],
)
def test_a_toolchains_version_selects_the_rules(project, name, expected):
    project.write("rustup/settings.toml", f'default_toolchain = "{name}"')
    assert compiler(project) == expected
    other = "nightly" if expected == OLDER else "stable"
    project.write("rustup/settings.toml", f'default_toolchain = "{other}"')
    project.write("rust-toolchain.toml", f'[toolchain]\nchannel = "{name}"')
    assert compiler(project) == expected
    project.write("rust-toolchain.toml", f'[toolchain]\nchannel = "{other}"')
    project.write("rust-toolchain", f"{name}\r\n")
    assert compiler(project) == expected


def test_each_way_to_select_one_beats_those_before_it(project, monkeypatch):
    assert compiler(project) == EITHER
    project.write("usr/bin/rustc", "")
    project.write(
        f"usr/lib/rustlib/{HOST}/lib/libcfg_if-01.rlib",
        b"\0\x23rustc 1.85.0 (4d91de4e4 2025-02-17)\xc1",
    )
    assert compiler(project) == OLDER
    default = 'default_toolchain = "nightly"\n[overrides]\n'
    project.write("rustup/settings.toml", default)
    assert compiler(project) == EITHER
    project.write("rustup/settings.toml", f"{default}'{project.root.resolve()}' = 'stable'")
    project.write("rust-toolchain", "nightly")
    assert compiler(project) == OLDER
    project.write("gpu/rust-toolchain.toml", '[toolchain]\ncomponents = ["rust-src"]')
    assert compiler(project) == EITHER
    project.write("gpu/src/rust-toolchain.toml", f"[toolchain]\npath = '{project.root / 'usr'}'")
    assert compiler(project) == OLDER
    monkeypatch.setenv("RUSTUP_TOOLCHAIN", "beta")
    assert compiler(project) == EITHER
    monkeypatch.setenv("RUSTC", str(project.root / "usr/bin/rustc"))
    assert compiler(project) == OLDER


def test_a_broken_toolchain_file_settles_nothing(project):
    project.write("rustup/settings.toml", 'default_toolchain = "stable"')
    project.write("rust-toolchain.toml", "[toolchain")
    assert compiler(project) == EITHER


def test_without_a_version_only_what_both_abis_agree_on_is_answered(project):
    functions = project.explain(SOURCE, "k.rs")
    assert passes(functions["k"]) == ["direct", "direct", "unknown", "direct"]
    assert offsets(functions["k"]) == [0, 8, None, None]
    assert "set `compiler`" in functions["k"]["params"][2]["why"]
    assert passes(functions["helper"]) == ["pointer", "unknown"]
    assert project.findings(SOURCE, "k.rs") == ()
    assert offsets(project.explain(SOURCE, "k.rs", targets=["sm_80"])["k"]) == [0, 8, 16, 28]
    narrow = project.explain('extern "gpu-kernel" fn k(a: u8) {}', "k.rs")["k"]
    assert narrow["llvm"] is None


def test_doctor_says_where_the_choice_came_from(project):
    project.write("rustup/settings.toml", 'default_toolchain = "stable"')
    project.write("k.rs", SOURCE)
    output = project.run("doctor", "k.rs").stdout
    assert "rustc-1.95  (from rustup's default toolchain, `stable`: 1.99.0" in output
