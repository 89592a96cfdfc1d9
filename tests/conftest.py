import os

import pytest

from tests.projects import Project


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests never touch the user's cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "my project"
    (root / ".git").mkdir(parents=True)
    return Project(root)
