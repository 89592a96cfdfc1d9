import pytest

from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.rust.support import RUST
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.launches import Carrier

MANIFEST = '[package]\nname = "app"\nedition = "2021"\n[dependencies]\n{} = "*"\n'


class Hosts:
    """Asks the reader alone, so that no kernel is parsed."""

    def __init__(self, project):
        self.project = project

    def read(self, text, library="cudarc", host="x86_64-unknown-linux-gnu", **files):
        self.project.write("Cargo.toml", MANIFEST.format(library))
        for name, other in files.items():
            self.project.write(f"src/{name}.rs", other)
        path = self.project.write("src/main.rs", text)
        request = HostRequest(str(path), path.read_bytes(), Snapshot(), Surroundings(), host)
        return RUST.host_code(request)

    def launches(self, *arguments, **more):
        """Each as `kernel(type, ...)`. `?` is unknown, `~` uncertain, and `...` an open list."""
        return sorted(map(_described, self.read(*arguments, **more).launches()))

    def findings(self, text, kernels, library="cudarc", name="k.cu", **settings):
        """The rule and the marked text of each finding of the whole analysis."""
        self.project.write("Cargo.toml", MANIFEST.format(library))
        self.project.write(f"src/{name}", kernels)
        found = self.project.findings(text, "src/main.rs", **settings)
        return [
            (each.rule, text.encode()[each.span.start : each.span.end].decode()) for each in found
        ]


def _described(launch):
    def value(sent):
        name = sent.spelling.partition(" ")[2].strip("`") if "`" in sent.spelling else sent.spelling
        return "?" if sent.carrier is Carrier.UNKNOWN else "~" * (not sent.is_certain) + name

    arguments = ["|".join(dict.fromkeys(map(value, a.values))) for a in launch.call.arguments]
    if launch.call.arguments and launch.call.arguments[0].position:
        arguments[0] = f"{launch.call.arguments[0].position}: {arguments[0]}"
    names = "|".join(sorted(name.shown for each in launch.lookups for name in each.names))
    return f"{names or '?'}({', '.join(arguments + ['...'] * (not launch.call.is_complete))})"


@pytest.fixture
def hosts(project):
    return Hosts(project)
