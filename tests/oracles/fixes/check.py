"""Compiles and runs a project before and after `check --fix --unsafe-fixes`.

g++ runs the GPU code on the host: the keywords are defined away and a launch becomes a call.
"""

import io
import subprocess
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from abi_lsp.cli.commands import dispatch
from tests.oracles.fixes.projects import RandomProject

WORDS = ["check", "--sdk", "none", "--fix", "--unsafe-fixes"]
KEYWORDS = [f"-D__{word}__=" for word in ("global", "device", "noinline", "grid_constant")]
LAUNCH = "<<<1, 1>>>"
OPENCL = ["-Dkernel=", "-Dglobal=", "-Duchar=unsigned char"]


class Harm(Exception):
    """A fix has changed what it must not."""


def with_worker(worker):
    """Returns a fixer that runs the command line in this process."""

    def fix(project):
        said = io.StringIO()
        one_core = patch("os.sched_getaffinity", return_value={0})  # So no other worker starts.
        with one_core, chdir(project.root), redirect_stdout(said), redirect_stderr(said):
            return dispatch([*WORDS, *project.arguments], worker), said.getvalue()

    return fix


def with_program(program):
    def fix(project):
        command = [program, *WORDS, *project.arguments]
        done = subprocess.run(
            command, cwd=project.root, capture_output=True, text=True, check=False
        )
        return done.returncode, done.stdout + done.stderr

    return fix


def check_seed(seed, fix):
    """Returns the kind of project, and whether a fix was `applied`, `refused` or `not offered`."""
    with tempfile.TemporaryDirectory() as name:
        folder, scratch = Path(name, "files").resolve(), Path(name)
        project = RandomProject(seed, folder)
        files = contents(folder)
        status, said = fix(project)
        changed = [path for path, state in contents(folder).items() if files.get(path) != state]

        def fail(problem):
            raise Harm(f"seed {seed} ({project.kind}): {problem}\n{said}")

        if "internal error" in said or "crashed" in said or (status > 1 and "UTF-16" not in said):
            fail("the command failed")
        if changed and "Applied" not in said:
            fail(f"nothing was applied, but {changed[0]} changed")
        for path in changed:
            if path.is_relative_to(project.outside) or "excluded" in path.parts:
                fail(f"{path} was written")
            (old, inode), (new, same) = files[path], contents(folder)[path]
            if inode != same or any(old.count(b) != new.count(b) for b in range(128, 256)):
                fail(f"{path} was replaced, or has other bytes changed")
        if not changed:
            return project.kind, "refused" if "refused, as" in said else "not offered"
        after = outputs(project, files, scratch)
        for path in changed:
            path.write_bytes(files[path][0])
        before = outputs(project, files, scratch)
        if any(text.startswith("error") for text in before):
            fail(f"the project as generated does not build: {before}")
        if after != before:
            fail(f"it printed {before}, and now {after}")
        return project.kind, "applied"


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path: (path.read_bytes(), path.stat().st_ino) for path in paths}


def outputs(project, files, scratch):
    """Returns the output under each macro that the project tests, and under none."""
    text = b"".join(text for text, _ in files.values()).replace(b"\0", b"")
    tested = (each for each in ("OTHER", "__CUDA_ARCH__") if f"#ifdef {each}".encode() in text)
    for part in (path for path in files if path.suffix == ".txt"):
        part.write_bytes(part.read_bytes().replace(LAUNCH.encode(), b""))
    objects = {}
    return [
        output(project, flags, scratch, objects) for flags in ([], *([f"-D{m}"] for m in tested))
    ]


def output(project, flags, scratch, objects):
    """Returns what the program prints, or the compiler's errors."""
    built = []
    for path, own, encoding in project.sources:
        text = path.read_bytes().decode(encoding).replace(LAUNCH, "")
        key = path, *(flags if path.name != "main.cpp" else ())
        if key not in objects:
            objects[key] = scratch / f"{len(objects)}.o"
            command = [
                "g++",
                "-std=c++20",
                "-w",
                "-Wno-narrowing",
                "-pipe",
                *KEYWORDS,
                *own,
                *flags,
            ]
            command += OPENCL * (path.suffix == ".cl")
            command += ["-iquote", path.parent, "-x", "c++", "-c", "-", "-o", objects[key]]
            done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
            if done.returncode:
                return f"error: {done.stderr.decode(errors='replace')}"
        built.append(objects[key])
    done = subprocess.run(
        ["g++", *built, "-o", scratch / "program"], capture_output=True, check=False
    )
    if done.returncode:
        return f"error: {done.stderr.decode(errors='replace')}"
    done = subprocess.run(
        [scratch / "program"], capture_output=True, text=True, timeout=20, check=False
    )
    return f"{done.stdout}(exit {done.returncode})"
