"""Wine, and a Python for Windows that has the project's dependencies."""

import asyncio
import subprocess
import sys
import tomllib
from dataclasses import dataclass

from tests.oracles.tools import ROOT, Debian

_VERSION = "3.12"


class Wine(Debian):
    def install(self, folder):
        """Does what the packages' scripts would, for a folder that is not the system's."""
        super().install(folder)
        server = folder / "usr/lib/wine/wineserver"
        server.unlink()
        server.symlink_to("wineserver64")
        libraries = folder / "usr/lib/x86_64-linux-gnu/wine/x86_64-windows"
        zlib = (folder / "usr/x86_64-w64-mingw32/lib/zlib1.dll").read_bytes()
        mark = b"Wine builtin DLL".ljust(32, b"\0")
        (libraries / "zlib1.dll").write_bytes(zlib[:64] + mark + zlib[96:])


@dataclass(frozen=True)
class WindowsPython:
    entry: str = "python.exe"

    def install(self, folder):
        import rattler

        async def solve_and_install():
            platform = rattler.Platform("win-64")
            records = await rattler.solve(
                ["conda-forge"],
                [f"python {_VERSION}.*"],
                platforms=[platform, "noarch"],
                virtual_packages=[
                    rattler.GenericVirtualPackage(
                        rattler.PackageName("__win"),
                        rattler.Version("10"),
                        rattler.BuildString("0"),
                    )
                ],
            )
            await rattler.install(records, folder, platform=platform, show_progress=False)

        asyncio.run(solve_and_install())
        project = tomllib.loads((ROOT.parent / "pyproject.toml").read_text())["project"]
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--only-binary=:all:"]
        pip += ["--platform", "win_amd64", "--python-version", _VERSION]
        # pip reads markers for this machine, and so misses what only Windows needs.
        wanted = [*project["dependencies"], "colorama"]
        target = ["--target", folder / "Lib/site-packages"]
        subprocess.run([*pip, *target, *wanted], capture_output=True, check=True)


TOOLS = {
    # Without sound, graphics and devices, which are most of its dependencies.
    "wine": Wine("usr/lib/wine/wine64", ("wine64", "libwine", "libunwind8", "libz-mingw-w64")),
    "windows-python": WindowsPython(),
}
