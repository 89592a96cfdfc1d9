import os

import pytest

from tests.projects import Project


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests never touch the user's cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def private_rust_installation(tmp_path_factory):
    """Whatever the machine has, tests see no fetched crate, and rustc 1.95 as rustup's default."""
    home = tmp_path_factory.mktemp("rust")
    (home / "settings.toml").write_text('default_toolchain = "1.95.0"')
    os.environ["RUSTUP_HOME"] = os.environ["CARGO_HOME"] = os.environ["DUB_HOME"] = str(home)
    for name in list(os.environ):
        is_for_rust = name.startswith(("CARGO_BUILD_", "CARGO_TARGET_")) or "RUSTFLAGS" in name
        if is_for_rust or name in ("RUSTC", "RUSTUP_TOOLCHAIN", "DFLAGS"):
            del os.environ[name]


@pytest.fixture(scope="session", autouse=True)
def no_flags_from_the_environment():
    for name in list(os.environ):
        if name.startswith(("NVCC_", "HIPCC_", "HIP_PLATFORM", "OMPI_CXX", "MPICH_CXX")):
            del os.environ[name]


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "my project"
    (root / ".git").mkdir(parents=True)
    return Project(root)
