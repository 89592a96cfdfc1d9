"""Runs real VS Code (code-server) with the built extension, and a script that uses it."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.editors.samples import REPOSITORY
from tests.editors.users import new_user_environment
from tests.oracles.tools import require

EXTENSION = REPOSITORY / "vscode-extension"
_TIMEOUT_SECONDS = 600
_QUIET_SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    "workbench.colorTheme": "Dark Modern",
    "workbench.preferredDarkColorTheme": "Dark Modern",
    "workbench.preferredLightColorTheme": "Light Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


def run_with_node(command, **variables):
    """In the extension's folder, with code-server's Node and this Python."""
    folders = [Path(sys.executable).parent, require("code-server").parent, os.environ["PATH"]]
    done = subprocess.run(
        command,
        cwd=EXTENSION,
        env={**os.environ, **variables, "PATH": os.pathsep.join(map(str, folders))},
        capture_output=True,
        text=True,
        timeout=_TIMEOUT_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_vsix(path):
    run_with_node([REPOSITORY / "scripts/build-vsix", path])


def use_on_examples(script, *arguments, settings=None):
    """Builds the extension, and runs a script on a copy of the examples."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        workspace = shutil.copytree(REPOSITORY / "examples", folder / "examples")
        build_vsix(folder / "abi-lsp.vsix")
        editor = VsCode(folder / "abi-lsp.vsix", folder / "vscode", new_user_environment(folder))
        return editor.use(script, workspace, *arguments, settings=settings)


class VsCode:
    """A fresh profile in `folder`, with the extension installed as a user installs it."""

    def __init__(self, vsix, folder, environment):
        self._program = require("code-server")
        self._folder = folder
        # The launcher runs the first `node`. Without a gallery, no marketplace is contacted.
        path = os.pathsep.join([str(self._program.parent), environment["PATH"]])
        self._environment = {**environment, "PATH": path, "EXTENSIONS_GALLERY": "{}"}
        # Started as from a terminal, it keeps this PATH and does not ask a login shell for one.
        self._environment["VSCODE_CLI"] = "1"
        self._password = f"p{secrets.token_hex(16)}"  # Never a number, to YAML.
        (folder / "data/User").mkdir(parents=True)
        (folder / "config.yaml").write_text(f"auth: password\npassword: {self._password}\n")
        self._command = [self._program, "--config", folder / "config.yaml"]
        self._command += ["--user-data-dir", folder / "data"]
        self._command += ["--extensions-dir", folder / "extensions"]
        install = [*self._command, "--install-extension", vsix]
        subprocess.run(install, env=self._environment, capture_output=True, check=True)

    def use(self, script, workspace, *arguments, settings=None, is_trusted=True):
        """Runs a script of `vscode-extension/test`, and gives what it prints."""
        user_settings = json.dumps(_QUIET_SETTINGS | (settings or {}))
        (self._folder / "data/User/settings.json").write_text(user_settings)
        with self._serving(is_trusted) as (address, process):
            session = {
                "address": address,
                "password": self._password,
                "chromium": str(require("chromium")),
                "workspace": str(workspace),
                "profile": str(self._folder),
                "process": process,
            }
            command = ["node", f"test/{script}.mts", *map(str, arguments)]
            return run_with_node(command, WORKBENCH=json.dumps(session))

    @contextmanager
    def _serving(self, is_trusted):
        options = ["--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
        options += ["--disable-proxy", *["--disable-workspace-trust"] * is_trusted]
        log = self._folder / "code-server.log"
        with log.open("w") as output:
            process = psutil.Popen(
                [*self._command, *options], env=self._environment, stdout=output, stderr=output
            )
        try:
            deadline = time.monotonic() + _TIMEOUT_SECONDS
            while not (found := re.search(r"listening on (http://\S+/)", log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield found[1], process.pid
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [process, *process.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()
            process.wait()
