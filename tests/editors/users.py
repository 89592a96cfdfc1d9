"""The surroundings that an editor is started in."""

import os
import sys
from pathlib import Path


def new_user_environment(folder):
    """A user with an empty home in `folder`, and the installed server on PATH."""
    home = folder / "home"
    home.mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    path = os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"])
    return {**kept, "HOME": str(home), "PATH": path, "LANG": "C.UTF-8"}
