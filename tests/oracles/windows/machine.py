"""Runs abi-lsp as on Windows."""

import os
import shutil
import subprocess

from tests.editors.samples import REPOSITORY
from tests.oracles.tools import require


class Windows:
    """Python for Windows under Wine, with the checkout on its path and a folder as drive P."""

    def __init__(self, folder):
        self._wine, self.drive = require("wine").resolve(), folder / "drive"
        self.command = [self._wine, require("windows-python").resolve(), "-m", "abi_lsp"]
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "LD_LIBRARY_PATH": str(self._wine.parents[1] / "x86_64-linux-gnu"),
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            # The first two would be downloaded. Python's queries crash Wine 8's WMI.
            "WINEDLLOVERRIDES": "mscoree,mshtml,wbemprox,winemenubuilder.exe,winedbg.exe=",
            "PYTHONPATH": f"Z:{REPOSITORY};Z:{REPOSITORY / 'core'}",
        }

    def start(self):
        self.drive.mkdir()
        (self.drive.parent / "prefix").mkdir()
        self._call(self._wine.with_name("wineserver64"), "--persistent")
        self._call(self._wine, "winecfg", "-v", "win10")
        (self.drive.parent / "prefix/dosdevices/p:").symlink_to(self.drive)

    def stop(self):
        """Ends the processes of this prefix, and no others."""
        self._call(self._wine.with_name("wineserver64"), "--kill")
        shutil.rmtree(self.drive.parent / "prefix", ignore_errors=True)  # It takes 700 MB.

    def run(self, folder, *words):
        return subprocess.run(
            [*self.command, *words],
            cwd=folder,
            env=self.environment,
            input=b"",
            capture_output=True,
            timeout=300,
            check=False,
        )

    def _call(self, *command):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=self.environment, timeout=300, check=True, **quiet)
