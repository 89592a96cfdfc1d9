"""`abi-lsp mirror`: the host's view of a struct or of a kernel's argument buffer."""

from argparse import Namespace
from pathlib import Path

from abi_lsp.cli.batch import Input, job_for, require_file
from abi_lsp.cli.options import UsageError, surroundings
from abi_lsp.mirrors.model import MirrorError
from abi_lsp.mirrors.stamps import Recipe, stamped
from abi_lsp.mirrors.subjects import views_for, with_choices
from abi_lsp.mirrors.writers import ARGUMENT_LIST, libraries_for, mirror_source
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import AnalysisError, Worker


def run(options: Namespace, worker: Worker) -> int:
    (name,) = options.paths
    require_file(name)
    if options.lang == ARGUMENT_LIST and not options.function:
        raise UsageError(f"--lang {ARGUMENT_LIST} is for a kernel; name one with --function")
    wanted, around = options.function or options.type, surroundings(options)
    try:
        job = job_for(Input(name, True), around)._replace(checks_mirrors=False)
        report = worker.analyze(job)
        recipe = Recipe(job.path, bool(options.function), wanted, options.lang)
        kernels = (f.signature for f in report.functions if f.signature.is_called(wanted))
        needs_buffer = options.function and options.lang != ARGUMENT_LIST and not options.target
        if needs_buffer and not all(each.language.has_host_buffer for each in kernels):
            raise MirrorError(
                f"its hosts set each argument by itself, so use --lang {ARGUMENT_LIST}, or --type "
                "for a struct. For one GPU's own buffer, name it with --target"
            )
        outlines = () if options.function else worker.outline().targets
        views = views_for(recipe, report.functions, ((t.toolchain, t.mentions) for t in outlines))
    except (OSError, AnalysisError, MirrorError) as error:
        raise UsageError(f"{name}: {error}") from error
    places = [str(Path(each).absolute()) for each in (name, "any")]
    libraries = libraries_for(Snapshot(), places) if options.lang == "rust" else []
    texts = list(dict.fromkeys(mirror_source(v.model, options.lang, libraries) for v in views))
    if not texts:
        kind = "kernel" if options.function else "struct"
        raise UsageError(f"{name}: no {kind} is named `{wanted}`")
    if len(texts) > 1:
        advice = "name one instantiation and one --target"
        if any(function.toolchain.build for function in report.functions):
            advice += ", and choose among the file's builds with `-- -DNAME` or `-- -UNAME`"
        raise UsageError(f"`{wanted}` has {len(texts)} layouts; {advice}")
    recipe = with_choices(recipe, around.command_line, [view.toolchain for view in views])
    print(stamped(texts[0], recipe, views[0].model), end="")
    return 0
