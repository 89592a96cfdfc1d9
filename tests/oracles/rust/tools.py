"""rustc, with a `core` for both GPU targets."""

import os
import subprocess
from dataclasses import dataclass

from tests.oracles.tools import Conda

PROCESSORS = {"amdgcn-amd-amdhsa": "gfx90a", "nvptx64-nvidia-cuda": "sm_80"}
# A stable compiler accepts the unstable GPU ABIs this way, and leaves no file when it crashes.
ENVIRONMENT = {"RUSTC_BOOTSTRAP": "1", "RUSTC_ICE": "0"}


@dataclass(frozen=True)
class Rustc(Conda):
    """Nothing is linked, so the metadata of `core` is all that a target needs."""

    def install(self, folder):
        super().install(folder)
        stub = folder / "compiler_builtins.rs"
        stub.write_text("#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]\n")
        core = folder / "lib/rustlib/src/rust/library/core/src/lib.rs"
        for triple, processor in PROCESSORS.items():
            for name, source in (("core", core), ("compiler_builtins", stub)):
                command = [folder / self.entry, source, "--crate-name", name, "--edition=2024"]
                command += ["--crate-type=rlib", "--emit=metadata", "-Zalways-encode-mir"]
                command += ["--cap-lints=allow", f"--target={triple}", f"-Ctarget-cpu={processor}"]
                command += ["--out-dir", folder / "lib/rustlib" / triple / "lib"]
                subprocess.run(command, env=os.environ | ENVIRONMENT, check=True)


TOOLS = {"rustc": Rustc("bin/rustc", ("rust 1.95.*", "rust-src 1.95.*"))}
