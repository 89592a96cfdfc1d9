"""Turns the programs and kernels that were found into modules and look-ups."""

import re
import shlex
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial

from abi_lsp.languages.host_code import Lookup, Module
from abi_lsp.languages.python import strings
from abi_lsp.languages.python.conditions import truth_of
from abi_lsp.languages.python.containers import items_of
from abi_lsp.languages.python.options import UNKNOWN, Lazy, Options, only, sole, then, together
from abi_lsp.languages.python.scopes import scope_of
from abi_lsp.languages.python.syntax import File, Node
from abi_lsp.languages.python.values import Frame, Kernel, Program, Str
from abi_lsp.source.texts import HOLE, Text
from gpu_abi.hosts.apis import PYCUDA
from gpu_abi.model.launches import Api
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span

_Words = tuple[bytes | None, ...]  # None stands for any further options.
_KEYWORDS = ("__global__", "__kernel", "kernel void")
_DEFINITION = re.compile(
    rb"(?:__global__|__kernel|^[ \t]*kernel)\b[^;{}]*\bvoid\b[^;]*\([^;]*\{"
    rb"|\bvoid\s+__global__[^;]*\([^;]*\{",
    re.MULTILINE,
)
_FRAGMENT = re.compile(rb"^(?:%b)+$" % HOLE.pattern, re.MULTILINE)
_STRING_PARTS = ("concatenated_string", "parenthesized_expression", "binary_operator")
# What no compiler takes, so a string that has it is surely a template.
_MARKUP = (
    (re.compile(rb"^[ \t]*%[ \t]*(?:for|if)\b.*:|<%|\$\{", re.MULTILINE), strings.MAKO),
    (re.compile(rb"\{%|\{\{ *[\w.]+ *\}\}"), strings.JINJA),
    (re.compile(rb"%\(\w+\)[sdf]"), strings.PERCENTS),
    (re.compile(rb"\)\s*\{\{"), strings.BRACES),
    (re.compile(rb"\$[A-Za-z_]"), strings.DOLLARS),
)


def modules_of(program: Program) -> Options:
    """Returns each `Module` that it may be, or None where its text is not known."""
    return program.maker.frame.once(("modules", program), partial(_modules, program))


def lookup_of(kernel: Kernel, modules: Sequence[Module | None], api: Api, is_sure: bool) -> Lookup:
    """With `is_sure`, the name does reach the look-up."""
    modules = [None if each and _leaves_out(each, kernel.name) else each for each in modules]
    known = [module for module in dict.fromkeys(modules) if module]
    known = [_with_instance(each, kernel.name) for each in known]
    if known and None in modules:  # The others may be other forms of the same text.
        known = [known[0]._replace(text=strings.REWRITTEN.text, files=())]
    is_guarded = any(_may_fail(frame, kernel) for frame in kernel.frame.callers())
    must_succeed = is_sure and not (kernel.is_probe or is_guarded)
    return Lookup(_name_span(kernel), api, (kernel.name,), tuple(known), must_succeed)


def loose_strings(file: File, covered: Sequence[Span]) -> Iterator[Node]:
    """Yields the expressions around strings that spell a kernel outside those places."""
    seen = set[Node]()
    offsets = sorted(at for word in _KEYWORDS for at in file.root.offsets_of(word))
    inside = (offsets[bisect_left(offsets, s.start) : bisect_left(offsets, s.end)] for s in covered)
    known = {offset for found in inside for offset in found}
    for offset in offsets:
        if offset not in known:
            node = file.root.leaf_at(offset)
            node = node.parent if node.kind == "string_content" else node
            if node.kind == "string":
                while node.parent.kind in _STRING_PARTS:
                    node = node.parent
                if node.parent.kind not in ("block", "module") and node not in seen:
                    seen.add(node)
                    yield node


def loose_module(node: Node, frame: Frame) -> Module | None:
    """Returns a string whose use is not known as a module, if it plainly defines a kernel."""
    call = node.parent.parent
    is_formatted = node.parent.kind == "attribute" and call.kind == "call"
    values = (sole(frame.evaluate(each)) for each in ([call, node] if is_formatted else [node]))
    if not (text := next((each.text for each in values if isinstance(each, Str)), None)):
        return None
    if pattern := next((markup for sign, markup in _MARKUP if sign.search(text.data)), None):
        text = sole(strings.filled_in(text, pattern, lambda *_: UNKNOWN, frame)).text
    return Module(text, has_unknown_options=True) if _DEFINITION.search(text.data) else None


def _modules(program: Program) -> Options:
    if program.path and not program.source:
        return then(program.path.get(), partial(_compiled, program))
    if not program.source:
        return only(None)
    parts = [_words(each, is_split=program.api.is_opencl) for each in program.options]
    parts += [_words(program.folders, prefix=b"-I")] if program.folders else []
    parts += [] if program.is_built else [only((None,))]
    names = _name_expressions(program.name_expressions)
    is_bare = program.is_bare.get() if program.is_bare else only(None)

    def made(source: object, bare: object, *options: object) -> Options:
        if source is None:
            return ()
        if not isinstance(source, Str) or not (
            b"(" in source.text.data or strings.has_kernel(source)
        ):
            return only(None)
        words = [word for part in options for word in (part if isinstance(part, tuple) else [None])]
        language = Language.OPENCL if program.api.is_opencl else Language.CUDA
        is_wrapped = program.api is PYCUDA and truth_of(bare) is False
        given = tuple(filter(None, words))
        return only(Module(source.text, language, given, None in words, names, is_wrapped))

    return together((program.source.get(), is_bare, *parts), made)


def _compiled(program: Program, path: object) -> Options:
    files = program.maker.frame.reader.files
    sources = files.sources_of(path.text.data) if isinstance(path, Str) else []
    return only(Module(files=tuple(sources), is_guess=True) if sources else None)


def _words(given: Lazy, *, is_split: bool = False, prefix: bytes = b"") -> Options:
    def of_string(value: object) -> _Words:
        if not isinstance(value, Str):
            return (None,)
        if not is_split:
            return (prefix + value.text.data,)
        try:
            return tuple(word.encode() for word in shlex.split(value.text.data.decode()))
        except ValueError:
            return (None,)

    def of_value(value: object) -> Options:
        if value is None or isinstance(value, Str):
            return only(of_string(value) if value else ())
        items = items_of(value)
        more = (None,) * bool(items.rest and not prefix)
        parts = (each.get() for each in items.items)
        return together(
            parts, lambda *all_: only((*(w for v in all_ for w in of_string(v)), *more))
        )

    return then(given.get(), of_value)


def _name_expressions(given: Lazy | None) -> tuple[Text, ...]:
    """Leaves out all the instances of a template if some are not known, lest the rest mislead."""
    lists = (
        [items_of(each.value) for each in given.get() if each.value is not None] if given else []
    )
    values = [
        o.value for each in lists for item in (*each.items, each.rest) if item for o in item.get()
    ]
    texts = [value.text for value in values if isinstance(value, Str)]
    partial_ = {_template(text) for text in texts if text.has_holes}
    if len(texts) < len(values) or any(map(HOLE.search, partial_)):
        return (Text.hole("names"),)
    kept = {text.data: text for text in texts if text.has_holes or _template(text) not in partial_}
    return tuple(kept.values())


def _leaves_out(module: Module, name: Text) -> bool:
    """Returns whether the kernel can only be in a whole fragment that is not known."""
    if not module.text or name.has_holes or strings.REWRITTEN.text.data in module.text.data:
        return False
    has_fragment = _FRAGMENT.search(module.text.data) if module.text.has_holes else None
    return bool(has_fragment) and _template(name) not in module.text.data


def _with_instance(module: Module, name: Text) -> Module:
    """A name that is asked for is among the name expressions, even if we could not see it."""
    is_open = any(each.has_holes for each in module.name_expressions)
    if not is_open or name.has_holes or b"<" not in name.data:
        return module
    return module._replace(name_expressions=(*module.name_expressions, Text.of(name.data)))


def _template(name: Text) -> bytes:
    return name.data.partition(b"<")[0]


def _name_span(kernel: Kernel) -> Span:
    """A name that a helper is given is asked for where it is written."""
    node, written = kernel.name_node, kernel.name.span_of()
    file = kernel.frame.reader.file
    if written and written.path == file.path and not kernel.name.has_holes:
        if node.file is not file or (len(kernel.name.spans) == 1 and node.kind != "string"):
            return written
    return node.span


def _may_fail(frame: Frame, kernel: Kernel) -> bool:
    """Returns whether the code is ready for the look-up to raise."""
    nodes = [kernel.site] * (frame is kernel.frame) + ([frame.call.node] if frame.call else [])
    for node in nodes:
        scope = scope_of(node)
        for each in node.ancestors():
            if each is scope:
                break
            if each.kind == "try_statement" and each.children[0].contains(node):
                if each.children[1].kind != "finally_clause":
                    return True
            if each.kind in ("with_statement", "if_statement", "conditional_expression"):
                head = each.children[each.kind == "conditional_expression"].data
                if any(
                    word in head for word in (b"aises", b"suppress", b"hasattr", b"kernel_names")
                ):
                    return True
    return False
