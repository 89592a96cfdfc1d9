import os
import sys
from pathlib import Path

import pytest


@pytest.fixture
def environment(tmp_path):
    """A user with an empty home folder, and the installed server on PATH."""
    home = tmp_path / "home"
    home.mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    path = os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"])
    return {**kept, "HOME": str(home), "PATH": path, "LANG": "C.UTF-8"}
