"""A folder of sources to ask abi-lsp about, so that a test is little more than source text."""

import json
import subprocess
import sys
from pathlib import Path

from abi_lsp.analysis.jobs import FixQuery, Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.fixes.catalogue import fixes
from abi_lsp.present.hovers import hover_at, index_outline
from abi_lsp.present.inlays import inlays
from abi_lsp.present.json_output import function_json
from abi_lsp.present.launch_cards import launch_hover, launch_inlays
from abi_lsp.present.render import plain_text
from abi_lsp.project.settings import parse_settings
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.edits import edited
from abi_lsp.source.lines import Lines

CURSOR = b"$0"


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def job(self, text, name="k.hip", **settings):
        """With `text` None, for a file that is already written."""
        path = self.root / name if text is None else self.write(name, text)
        source = path.read_bytes().replace(CURSOR, b"")
        given, problems = parse_settings({"sdk": "none", **settings}, "the test")
        assert not problems, problems
        layer = Layer(given, "the test", self.root)
        return Job(str(path), source, Surroundings(command_line=layer), is_named=True)

    def functions(self, *arguments, **settings):
        """The entries of `explain --format json`."""
        job = self.job(*arguments, **settings)
        lines = Lines.of_saved_file(job.text)
        return [function_json(f, job.path, lines) for f in Analysis(job).report().functions]

    def explain(self, *arguments, **settings):
        """The same, by name."""
        return {function["name"]: function for function in self.functions(*arguments, **settings)}

    def report(self, *arguments, **settings):
        return Analysis(self.job(*arguments, **settings)).report()

    def findings(self, *arguments, **settings):
        return self.report(*arguments, **settings).findings

    def check(self, rule, *arguments, **settings):
        """The severity and marked text of each finding of the rule."""
        job = self.job(*arguments, **settings)
        return [
            (finding.severity.value, job.text[finding.span.start : finding.span.end].decode())
            for finding in Analysis(job).report().findings
            if finding.rule == rule
        ]

    def launch_faults(self, *arguments, **settings):
        """The marked text of each error and warning, and how many launches are not checked."""
        job = self.job(*arguments, **settings)
        report = Analysis(job).report()
        spans = (f.span for f in report.findings if f.severity.value in ("error", "warning"))
        unchecked = {launch.span for launch in report.launches if not launch.is_checked}
        assert report.launches or report.findings
        return [job.text[span.start : span.end].decode() for span in spans], len(unchecked)

    def hover(self, text, *arguments, **settings):
        """The plain-text card at `$0`."""
        job, offset = self.job(text, *arguments, **settings), text.encode().index(CURSOR)
        outline = Analysis(job).outline()
        found = hover_at(index_outline(outline), offset)
        found = found or launch_hover(outline.launches, job.text, offset)
        return found and plain_text(found.cards)

    def hinted(self, text, *arguments, **settings):
        """The source with its inlay hints written in."""
        source = text.encode()
        outline = Analysis(self.job(text, *arguments, **settings)).outline()
        found = inlays(index_outline(outline), 0, len(source))
        found += launch_inlays(outline.launches, source, 0, len(source))
        for offset, label, *_ in sorted(found, reverse=True):
            source = source[:offset] + f"«{label}»".encode() + source[offset:]
        return source.decode()

    def fixes(self, text, *arguments, **settings):
        """Those at `$0`, by title."""
        offset = text.encode().index(CURSOR)
        analysis = Analysis(self.job(text, *arguments, **settings))
        Path(analysis.job.path).write_bytes(analysis.job.text)
        return {fix.title: fix for fix in fixes(analysis, FixQuery(offset, offset))}

    def fix(self, title, *arguments, **settings):
        """The one whose title starts so. Unless it is refused, it is applied to the files."""
        (fix,) = (
            f for name, f in self.fixes(*arguments, **settings).items() if name.startswith(title)
        )
        for path, text in edited(fix.originals, fix.edits).items():
            Path(path).write_bytes(text)
        return fix

    def read(self, name="k.hip"):
        return (self.root / name).read_bytes().decode()

    def run(self, *words, **options):
        """With the stand-ins unless the words name an SDK, whatever the machine has."""
        if {"explain", "check", "mirror", "verify", "summary", "diff"} & {
            *words[:1]
        } and "--sdk" not in words:
            words = (words[0], "--sdk", "none", *words[1:])
        command = [sys.executable, "-m", "abi_lsp", *words]
        return subprocess.run(
            command, cwd=self.root, capture_output=True, check=False, **{"text": True, **options}
        )

    def run_json(self, command, *words):
        done = self.run(command, "--format", "json", *words)
        assert done.returncode < 2, done.stderr
        return json.loads(done.stdout)


def passes(function):
    return [parameter["pass"] for parameter in function["params"]]


def offsets(function):
    return [slot["offset"] for slot in function["buffer"]["slots"]]


def sizes(function):
    return [parameter["size"] for parameter in function["params"]]
