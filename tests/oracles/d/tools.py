"""dub, and LDC from Debian. Testing's build is the only packaged one that has the OpenCL target."""

import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.oracles.tools import Conda

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclass(frozen=True)
class DebianLdc:
    """One suite's compiler with all its libraries, down to the loader, so any host can run it."""

    suite: str
    version: str
    entry: str = "ldc2"

    def install(self, folder):
        root = folder / "root"
        with tempfile.TemporaryDirectory() as scratch:
            for package in _download(self.suite, Path(scratch)):
                subprocess.run(["dpkg-deb", "-x", package, root], check=True)
        libraries = [*root.glob("usr/lib/*-linux-gnu"), *root.glob("lib/*-linux-gnu")]
        loader = next(found for each in libraries for found in each.glob("ld-linux-*"))
        imports = next(root.glob("usr/lib/ldc/*/include/d"))
        words = [loader, "--library-path", ":".join(map(str, libraries)), root / "usr/bin/ldc2"]
        command = shlex.join(map(str, [*words, "-conf=", f"-I{imports}"]))
        launcher = folder / self.entry
        launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        launcher.chmod(0o755)
        banner = subprocess.run([launcher, "--version"], capture_output=True, text=True, check=True)
        if f"({self.version}." not in banner.stdout:
            found = banner.stdout.splitlines()[0]
            raise RuntimeError(f"Debian {self.suite} no longer has LDC {self.version}: {found}")


def _download(suite, scratch):
    """With apt state of our own, in which nothing is installed, so every dependency comes too."""
    for name in ("lists/partial", "archives/partial", "parts"):
        (scratch / name).mkdir(parents=True)
    (scratch / "status").touch()
    (scratch / "sources.list").write_text(f"deb [signed-by={KEYRING}] {_mirror()} {suite} main\n")
    places = {
        "Dir::Etc::sourcelist": scratch / "sources.list",
        "Dir::Etc::sourceparts": scratch / "parts",
        "Dir::State::lists": scratch / "lists",
        "Dir::State::status": scratch / "status",
        "Dir::Cache": scratch,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={path}" for name, path in places.items())]
    for words in (["update"], ["install", "--download-only", "--no-install-recommends", "ldc"]):
        subprocess.run([*apt, *words], capture_output=True, check=True)
    return sorted(scratch.glob("archives/*.deb"))


def _mirror():
    """The system's own. `--print-uris` names it even before the first `apt-get update`."""
    command = ["apt-get", "update", "--print-uris"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = re.search(r"^'(\S+)/dists/[a-z]+/InRelease'", listing, re.MULTILINE)
    if not found:
        raise RuntimeError("apt has no Debian mirror")
    return found[1]


TOOLS = {
    "ldc-1.42": DebianLdc("forky", "1.42"),
    "ldc-1.30": DebianLdc("bookworm", "1.30"),
    "dub": Conda("bin/dub", ("dub 1.40.*",)),
}
