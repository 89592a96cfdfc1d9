"""The Helix configuration, in real Helix on a pseudo-terminal."""

import os
import pty
import re
import select
import shutil
import subprocess
import termios
import time
from pathlib import Path

import pytest

from tests.editors.samples import REPOSITORY, SAMPLES
from tests.oracles.tools import require

_ESCAPE_OR_SPACE = re.compile(rb"\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\s")


def type_until_shown(terminal, keys, text):
    """Helix draws only the cells that change, so spaces are left out of the comparison."""
    wanted, output, deadline = text.replace(" ", "").encode(), b"", time.monotonic() + 120
    while wanted not in _ESCAPE_OR_SPACE.sub(b"", output):
        assert time.monotonic() < deadline, _ESCAPE_OR_SPACE.sub(b"", output)[-2000:]
        if select.select([terminal], [], [], 0.5)[0]:
            output += os.read(terminal, 1 << 16)
        else:
            os.write(terminal, keys)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_helix_shows_a_diagnostic_and_a_card(sample, project, environment):
    program = require("helix")
    settings = Path(environment["HOME"], ".config/helix")
    shutil.copytree(REPOSITORY / "editors/helix", settings)
    project.write(sample.name, sample.text)
    before = sample.text[: sample.text.index("Body")].split("\n")
    terminal, screen = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 200))
    with subprocess.Popen(
        [program, f"{sample.name}:{len(before)}:{len(before[-1]) + 1}"],
        cwd=project.root,
        env={**environment, "TERM": "xterm-256color"},
        stdin=screen,
        stdout=screen,
        stderr=screen,
        start_new_session=True,
    ) as helix:
        try:
            type_until_shown(terminal, b":redraw\r", "would shrink from 24 to 16 bytes")
            type_until_shown(terminal, b" k", "11 bytes of padding")
        finally:
            helix.kill()
            os.close(terminal)
            os.close(screen)
