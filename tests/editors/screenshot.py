"""`python -m tests.editors.screenshot OUTPUT` takes the README's screenshot."""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.editors.samples import REPOSITORY
from tests.editors.users import new_user_environment
from tests.editors.vscode import VsCode, build_vsix

SETTINGS = {
    "breadcrumbs.enabled": False,
    "editor.fontSize": 13,
    "editor.lightbulb.enabled": "off",
    "editor.occurrencesHighlight": "off",
    "editor.stickyScroll.enabled": False,
    "window.commandCenter": False,
    "workbench.activityBar.location": "hidden",
}


def main(output):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        workspace = shutil.copytree(REPOSITORY / "examples", folder / "examples")
        build_vsix(folder / "abi-lsp.vsix")
        editor = VsCode(folder / "abi-lsp.vsix", folder / "vscode", new_user_environment(folder))
        editor.use("screenshot", workspace, Path(output).resolve(), settings=SETTINGS)


if __name__ == "__main__":
    main(sys.argv[1])
