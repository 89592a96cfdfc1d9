"""`abi-lsp doctor`: how a file is read, and where each choice came from."""

from argparse import Namespace

from abi_lsp.cli.batch import Input, job_for, require_file
from abi_lsp.cli.options import UsageError, surroundings
from abi_lsp.cli.terminal import faint, strong
from abi_lsp.present.doctor import file_rows, installation_rows, rows_text
from abi_lsp.present.render import printable
from abi_lsp.workers.client import AnalysisError, Worker


def run(options: Namespace, worker: Worker) -> int:
    for name in options.paths:
        require_file(name)
    print(rows_text(installation_rows(), faint))
    for name in options.paths:
        try:
            report = worker.analyze(job_for(Input(name, True), surroundings(options)))
            rows = file_rows(report, worker.diagnosis())
        except (OSError, AnalysisError) as error:
            raise UsageError(f"{name}: {error}") from error
        print(f"\n{strong(printable(name))}\n{rows_text(rows, faint)}")
    return 0
