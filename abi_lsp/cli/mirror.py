"""`abi-lsp mirror`: the host's view of a struct or of a kernel's argument buffer."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from abi_lsp.analysis.jobs import Outline, Report
from abi_lsp.cli.batch import Input, job_for, require_file
from abi_lsp.cli.explain import is_named
from abi_lsp.cli.options import UsageError, surroundings
from abi_lsp.languages.reading import NamedType
from abi_lsp.mirrors.model import (
    ArgumentList,
    Mirror,
    MirrorError,
    argument_list,
    kernel_mirror,
    record_mirror,
)
from abi_lsp.mirrors.writers import ARGUMENT_LIST, libraries_for, mirror_source
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import AnalysisError, Worker
from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.types import Unresolved


def run(options: Namespace, worker: Worker) -> int:
    (name,) = options.paths
    require_file(name)
    if options.lang == ARGUMENT_LIST and not options.function:
        raise UsageError(f"--lang {ARGUMENT_LIST} is for a kernel; name one with --function")
    models: Sequence[Mirror | ArgumentList]
    try:
        report = worker.analyze(job_for(Input(name, True), surroundings(options)))
        if options.function:
            models = [
                _kernel(f, options) for f in report.functions if is_named(f, options.function)
            ]
        else:
            models = _records(options.type, report, worker.outline())
    except (OSError, AnalysisError, MirrorError) as error:
        raise UsageError(f"{name}: {error}") from error
    wanted = options.function or options.type
    places = [str(Path(each).absolute()) for each in (name, "any")]
    libraries = libraries_for(Snapshot(), places) if options.lang == "rust" else []
    texts = list(dict.fromkeys(mirror_source(model, options.lang, libraries) for model in models))
    if not texts:
        kind = "kernel" if options.function else "struct"
        raise UsageError(f"{name}: no {kind} is named `{wanted}`")
    if len(texts) > 1:
        advice = "name one instantiation and one --target"
        if any(function.toolchain.build for function in report.functions):
            advice += ", and choose among the file's builds with `-- -DNAME` or `-- -UNAME`"
        raise UsageError(f"`{wanted}` has {len(texts)} layouts; {advice}")
    print(texts[0], end="")
    return 0


def _kernel(function: FunctionAbi, options: Namespace) -> Mirror | ArgumentList:
    if options.lang == ARGUMENT_LIST:
        return argument_list(function)
    if not function.signature.language.has_host_buffer and not options.target:
        raise MirrorError(
            f"its hosts set each argument by itself, so use --lang {ARGUMENT_LIST}, or --type for "
            "a struct. For one GPU's own buffer, name it with --target"
        )
    return kernel_mirror(function)


def _records(wanted: str, report: Report, outline: Outline) -> list[Mirror]:
    named = [
        m.subject for t in outline.targets for m in t.mentions if isinstance(m.subject, NamedType)
    ]
    for function in report.functions:
        for parameter in function.signature.parameters:
            for _, record in nested_records(parameter.pointee or parameter.type):
                named += [NamedType(record.name, trusted_type(record, function.toolchain.compiler))]
    models = []
    for name, type_ in dict.fromkeys(named):
        bare = name.removeprefix("struct ").removeprefix("union ")
        if wanted in (name, bare) or bare.endswith((f"::{wanted}", f".{wanted}")):
            if isinstance(type_, Unresolved):
                raise MirrorError(f"the layout of `{name}` is unknown: {type_.cause}")
            models.append(record_mirror(type_))
    return models
