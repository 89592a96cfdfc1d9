"""The options of every command."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from abi_lsp.project import settings
from abi_lsp.project.sdks import is_sdk
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import Compiler


class UsageError(Exception):
    """Ends the command with one line and exit status 2."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def parse_options(words: Sequence[str]) -> argparse.Namespace:
    words = list(words)
    cut = words.index("--") if "--" in words else len(words)
    options, rest = (parser := _parser()).parse_known_args(words[:cut])
    if rest and options.command == "diff" and not any(word.startswith("-") for word in rest):
        options.paths = [*options.paths, *rest]  # argparse gives up on them after an option.
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    options.flags = tuple(words[cut + 1 :])
    return options


def surroundings(options: argparse.Namespace) -> Surroundings:
    given = settings.Settings(
        targets=tuple(options.target or ()) or None,
        compiler=options.compiler,
        hosts=tuple(options.host or ()) or None,
        sdk=options.sdk,
        flags=options.flags,
        time_limit=options.time_limit,
    )
    disk, paths = Snapshot(), [str(Path(path).absolute()) for path in options.paths]
    roots = tuple(map(disk.real_path, (str(Path.cwd()), *filter(disk.is_folder, paths))))
    named = tuple(filter(disk.is_file, paths))
    return Surroundings(roots, Layer(given, "the command line", Path.cwd()), named=named)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="abi-lsp",
        description="Shows how the arguments of GPU kernels and device functions are passed. "
        "With no command, it serves LSP on standard input and output.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, paths: str | int | None) -> argparse.ArgumentParser:
        epilog = "Compiler flags go last, after `--`." if paths else None
        added = commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, allow_abbrev=False
        )
        if name in ("explain", "check", "verify", "summary", "diff"):
            added.add_argument(
                "--no-cache", action="store_true", help="parse everything afresh, and save nothing"
            )
        if name == "diff":
            added.add_argument(
                "base", metavar="BASE", help="a git revision, a folder, or saved JSON of `explain`"
            )
        if paths:
            added.add_argument("paths", nargs=paths, metavar="PATH", default=[])
            _add_settings(added)
        return added

    serve = command("serve", "run the language server", None)
    serve.add_argument("--stdio", action="store_true", help="accepted for editors; the default")
    explain = command("explain", "show how each function's arguments are passed", "+")
    explain.add_argument("--function", metavar="NAME", help="only this function")
    explain.add_argument("--kernels", action="store_true", help="leave out device functions")
    explain.add_argument(
        "--differences", action="store_true", help="only what differs between the targets"
    )
    explain.add_argument("--format", choices=("text", "json"), default="text")
    check = command("check", "report problems; exit 1 on a warning or an error", "+")
    check.add_argument("--format", choices=("text", "json", "sarif", "github"), default="text")
    check.add_argument("--fix", action="store_true", help="apply the safe fixes")
    check.add_argument(
        "--unsafe-fixes", action="store_true", help="with --fix or --diff: the others too"
    )
    check.add_argument(
        "--diff", action="store_true", help="show the fixes instead of applying them"
    )
    summary = command("summary", "rank the kernels and device functions of a project", "+")
    summary.add_argument("--format", choices=("text", "json", "markdown"), default="text")
    summary.add_argument(
        "--top",
        type=_positive,
        default=5,
        metavar="N",
        help="the rows of each ranking; 5 by default",
    )
    diff = command("diff", "show what changed for a host that was built before; exit 1 if any", "*")
    diff.add_argument("--format", choices=("text", "json", "markdown"), default="text")
    diff.add_argument(
        "--symbols", action="store_true", help="count a renamed type that changes a mangled symbol"
    )
    verify = command("verify", "compare the answers with what your build made", 1)
    verify.add_argument(
        "artifacts",
        nargs="+",
        metavar="ARTIFACT",
        help="PTX, a cubin, an AMD code object or listing, LLVM IR, or a file that embeds them",
    )
    verify.add_argument("--format", choices=("text", "json"), default="text")
    mirror = command("mirror", "write the host's view of a struct or an argument buffer", 1)
    subject = mirror.add_mutually_exclusive_group(required=True)
    subject.add_argument("--function", metavar="NAME", help="a kernel")
    subject.add_argument("--type", metavar="NAME", help="a struct")
    mirror.add_argument(
        "--lang", required=True, choices=("c", "rust", "numpy", "ctypes", "numpy-args")
    )
    rule = command("rule", "list the rules, or describe one", None)
    rule.add_argument("name", nargs="?", metavar="NAME")
    command("doctor", "show how a file is read, and why", "*")
    return parser


def _add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        action="append",
        type=_checked(settings.parse_target),
        help="a GPU such as gfx90a or sm_90, or a triple; may be repeated",
    )
    parser.add_argument(
        "--compiler",
        type=_checked(settings.parse_compiler),
        help=", ".join(compiler.value for compiler in Compiler),
    )
    parser.add_argument(
        "--host", action="append", type=_checked(settings.parse_host), help="a host triple"
    )
    parser.add_argument("--sdk", type=_sdk, help="auto, none, or a CUDA or ROCm folder")
    parser.add_argument("--time-limit", type=_positive, metavar="SECONDS", help="for one file")


def _checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def convert(word: str) -> Any:
        try:
            return parse(word)
        except settings.SettingError as error:
            raise UsageError(str(error)) from error

    return convert


def _positive(word: str) -> int:
    if not word.isdecimal() or not int(word):
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not `{word}`")
    return int(word)


def _sdk(word: str) -> str:
    if word not in ("auto", "none") and not is_sdk(Snapshot(), word):
        raise UsageError(f"--sdk: no CUDA or HIP headers in {word}")
    return word
