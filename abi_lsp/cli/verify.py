"""`abi-lsp verify`: our answers against what the user's own build made."""

import json
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from abi_lsp.artifacts.model import ArtifactError
from abi_lsp.artifacts.reading import read_artifact
from abi_lsp.cli.batch import Batch, Result, require_file
from abi_lsp.cli.options import UsageError, surroundings
from abi_lsp.cli.terminal import complain, faint, strong, with_code_marked
from abi_lsp.present.json_output import VERSION, Json
from abi_lsp.present.names import short_name
from abi_lsp.present.render import printable
from abi_lsp.project.settings import Settings
from abi_lsp.project.settings_file import Layer
from abi_lsp.resources import limits
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.verification.verdicts import Built, Ours, Status, Verdict, verdicts
from abi_lsp.workers.client import Worker
from gpu_abi.model.targets import Compiler, Target, find_target

_COLOURS = {Status.AGREES: "green", Status.UNKNOWN: "yellow", Status.SKIPPED: None}


def run(options: Namespace, worker: Worker) -> int:
    found: list[tuple[Target, list[Verdict]]] = []
    gaps: dict[str, str] = {}
    groups, has_failed = _by_toolchain(options)
    for (target, compiler), builts in groups.items():
        chosen = Namespace(**vars(options) | {"target": [target]})
        # As the weakest layer, it gives way to a compiler that the user names.
        named = Layer(Settings(compiler=compiler), "the artifact", Path.cwd())
        around = surroundings(chosen)._replace(editor=named)
        batch = Batch(chosen, worker, around=around)
        if problems := batch.settings_problems():
            raise UsageError(problems[0])
        results = batch.results()
        functions = [ours for result in results for ours in _functions(result)]
        is_partial = batch.has_failed or any(result.report.failed_targets for result in results)
        has_failed |= is_partial
        if functions or not is_partial:
            found.append((target, each := verdicts(functions, builts)))
            if any(verdict.status is Status.ONLY_IN_ARTIFACT for verdict in each):
                gaps |= {r.name: gap.reason for r in results for gap in r.report.gaps[:1]}
    for name, reason in gaps.items():
        complain(f"{name}: its list of kernels may be partial: {reason}", "note")
    everything = [verdict for _, each in found for verdict in each]
    counts = Counter(verdict.status for verdict in everything)
    if options.format == "json":
        entries = [_json(verdict, target) for target, each in found for verdict in each]
        summary = {status.value: counts[status] for status in Status}
        print(json.dumps({"version": VERSION, "functions": entries, "summary": summary}, indent=1))
    elif everything:
        blocks = filter(None, ("\n".join(_lines(target, each)) for target, each in found))
        print(*blocks, "", sep="\n\n", end="")
        print(", ".join(f"{_label(s)}: {counts[s]}" for s in Status if counts[s]))
    if has_failed:
        return 2
    if any(status.is_difference for status in counts):
        return 1
    if not any(verdict.is_compared for verdict in everything):
        raise UsageError("nothing is verified: no function could be compared in full")
    return 0


def _functions(result: Result) -> Iterator[Ours]:
    lines = result.lines
    for function in result.report.functions:
        span = function.signature.place
        line = lines.position(span.start if span else 0)[0] + 1
        yield Ours(result.name, line, result.is_named, function)


def _by_toolchain(
    options: Namespace,
) -> tuple[dict[tuple[Target, Compiler | None], list[Built]], bool]:
    """Returns the modules of the artifacts, and whether any could not be used."""
    groups, problems = defaultdict(list), []
    for name in dict.fromkeys(options.artifacts):
        try:
            require_file(name)
            modules = read_artifact(Snapshot().read_bytes(name, limits.ARTIFACT_BYTES))
        except UsageError as error:
            problems.append(str(error))
            continue
        except (OSError, ArtifactError) as error:
            problems.append(f"{name}: {getattr(error, 'strerror', None) or error}")
            continue
        chosen = [(m, target) for m in modules for target in _targets(m.target, options.target)]
        for module, target in chosen:
            groups[target._replace(virtual=module.virtual), module.compiler].append(
                Built(name, module)
            )
        targets = dict.fromkeys(module.target for module in modules)
        if not options.target:
            unknown = (each for each in targets if not find_target(each))
            problems += (f"{name}: it is for `{each}`, which is no known GPU" for each in unknown)
        elif not chosen:
            problems.append(f"{name}: it is for {', '.join(targets)}, not for that --target")
    for problem in problems:
        complain(problem)
    return groups, bool(problems)


def _targets(name: str, wanted: Sequence[Target] | None) -> list[Target]:
    """Returns a module's target, if it is wanted. One that names no GPU suits any of its family."""
    if not (target := find_target(name)):
        return []
    if not wanted:
        return [target]
    is_open = target.processor not in (None, name)
    return [each for each in wanted if each == target or (is_open and each.family is target.family)]


def _lines(target: Target, found: Sequence[Verdict]) -> Iterator[str]:
    heading = None
    for verdict in found:
        built = verdict.built
        if verdict.status is Status.SKIPPED and not verdict.is_kernel:
            continue
        parts = (built.artifact, built.module.form.value) if built else ("in no artifact",)
        if (title := " · ".join((*parts, target.name))) != heading:
            yield "\n" * bool(heading) + strong(printable(title))
            heading = title
        entry = _json(verdict, target)
        label = strong(f"{_label(verdict.status):16}", _COLOURS.get(verdict.status, "red"))
        name = short_name(entry["name"]) if entry["name"] else entry["symbol"]
        place = f"  {entry['file']}:{entry['line']}" if entry["file"] else ""
        yield f"  {label}  {printable(name)}{faint(printable(place))}"
        details = [
            f"{subject}: " * bool(subject)
            + f"{aspect} {ours} by the source, {theirs} in the artifact"
            for subject, aspect, ours, theirs in verdict.mismatches
        ]
        for detail in filter(None, (*details, verdict.reason)):
            yield f"      {with_code_marked(printable(detail))}"


def _label(status: Status) -> str:
    return status.value.replace("-", " ")


def _json(verdict: Verdict, target: Target) -> Json:
    ours, built = verdict.ours, verdict.built
    signature = ours.function.signature if ours else None
    return {
        "status": verdict.status.value,
        "name": signature and signature.qualified_name,
        "symbol": verdict.theirs.symbol if verdict.theirs else signature and signature.symbol,
        "kind": "kernel" if verdict.is_kernel else "device",
        "file": ours and ours.file,
        "line": ours and ours.line,
        "artifact": built and built.artifact,
        "form": built and built.module.form.value,
        "target": target.triple,
        "processor": target.processor,
        "compiler": ours and ours.function.toolchain.compiler.value,
        "differences": [
            {"of": subject or None, "aspect": aspect, "source": left, "artifact": right}
            for subject, aspect, left, right in verdict.mismatches
        ],
        "reason": verdict.reason or None,
    }
