"""`python -m tests.editors.activation` measures how long the extension takes to activate."""

from tests.editors.vscode import use_on_examples

if __name__ == "__main__":
    print("milliseconds:", use_on_examples("activation", 5), end="")
