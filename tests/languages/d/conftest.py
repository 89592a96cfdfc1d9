import pytest

HEADER = "@compute(CompileFor.deviceOnly) module k; import ldc.dcompute;\n"


class Module:
    """Asks about declarations, given without the header that every `@compute` module has."""

    def __init__(self, project):
        self._project = project

    def __getattr__(self, question):
        def ask(*arguments, name="k.d", **settings):
            *before, text = arguments
            header = HEADER.encode() if isinstance(text, bytes) else HEADER
            return getattr(self._project, question)(*before, header + text, name, **settings)

        return ask

    def parameter(self, declarations, spelling, **settings):
        """The JSON of a parameter of that type."""
        source = f"{declarations}\nvoid probe({spelling} value) {{}}"
        return self.explain(source, **settings)["probe"]["params"][0]


@pytest.fixture
def module(project):
    return Module(project)
