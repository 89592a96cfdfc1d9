"""The editors that the clients are tested in, and what drives them."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.oracles.tools import Conda, Wheels

_LAUNCHER = """#!/bin/sh
root=$(cd "$(dirname "$0")" && pwd)
for folder in "$root"/usr/lib/*-linux-gnu "$root"/usr/lib/*-linux-gnu/pulseaudio "$root"/lib/*-linux-gnu; do
  export LD_LIBRARY_PATH="$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
export FONTCONFIG_FILE="$root/fonts.conf"
exec "$root/usr/lib/chromium/chromium-headless-shell" "$@"
"""
# Its own fonts only, so that screenshots are the same on every machine.
_FONTS = """<fontconfig>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
  <alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>
  <alias><family>sans-serif</family><prefer><family>Open Sans</family></prefer></alias>
  <alias><family>sans</family><prefer><family>Open Sans</family></prefer></alias>
  <alias><family>system-ui</family><prefer><family>Open Sans</family></prefer></alias>
</fontconfig>
"""


@dataclass(frozen=True)
class Chromium:
    """Debian's headless Chromium, unpacked with the libraries that this machine lacks."""

    entry: str = "chromium"

    def install(self, folder):
        with tempfile.TemporaryDirectory() as scratch:
            for part in ("lists/partial", "archives/partial"):
                Path(scratch, part).mkdir(parents=True)
            options = [f"Dir::State::lists={scratch}/lists", f"Dir::Cache={scratch}"]
            apt = ["apt-get", "-qq", *(f"-o{each}" for each in (*options, "Debug::NoLocking=1"))]
            subprocess.run([*apt, "update"], capture_output=True, check=False)
            fetch = ["install", "--download-only", "--reinstall", "--no-install-recommends"]
            packages = ["chromium-headless-shell", "chromium-common"]
            packages += ["fonts-dejavu-core", "fonts-open-sans"]
            subprocess.run([*apt, *fetch, *packages], capture_output=True, check=True)
            for package in Path(scratch, "archives").glob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", package, folder], check=True)
        shutil.rmtree(folder / "usr/share/doc", ignore_errors=True)
        (folder / "fonts.conf").write_text(_FONTS)
        (folder / self.entry).write_text(_LAUNCHER)
        (folder / self.entry).chmod(0o755)


TOOLS = {
    # It brings the Node and npm that build the extension.
    "code-server": Conda("bin/code-server", ("code-server 4.114.*",)),
    "chromium": Chromium(),
    "ty": Wheels("bin/ty", ("ty==0.0.104",)),  # A language server for Python.
    "helix": Conda("bin/hx", ("helix 25.*",)),
    "emacs": Conda("bin/emacs", ("emacs 30.*",)),
}
