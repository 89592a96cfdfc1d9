"""`python -m tests.editors.screenshot OUTPUT` takes the README's screenshot."""

import sys
from pathlib import Path

from tests.editors.vscode import use_on_examples

SETTINGS = {
    "abi-lsp.background-index": False,
    "breadcrumbs.enabled": False,
    "editor.fontSize": 13,
    "editor.lightbulb.enabled": "off",
    "editor.occurrencesHighlight": "off",
    "editor.stickyScroll.enabled": False,
    "window.commandCenter": False,
    "workbench.activityBar.location": "hidden",
}

if __name__ == "__main__":
    use_on_examples("screenshot", Path(sys.argv[1]).resolve(), settings=SETTINGS)
