"""`python -m tests.editors.activation` measures how long the extension takes to activate."""

import json
import statistics

from tests.editors.vscode import use_on_examples

LOADS = 7
FIGURES = {
    "own": "loading the extension and running `activate`",
    "shown": "shown by VS Code, with the extensions that load just before it",
}

if __name__ == "__main__":
    times = json.loads(use_on_examples("activation", LOADS))
    for key, title in FIGURES.items():
        print(f"{title}: median {statistics.median(times[key])} ms of {sorted(times[key])}")
