"""The built-ins and the standard library's functions that hosts use around their launches."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from abi_lsp.languages.python import strings
from abi_lsp.languages.python.arrays import Model, constant
from abi_lsp.languages.python.conditions import truth_of
from abi_lsp.languages.python.containers import (
    ANY_ITEMS,
    any_item,
    items_of,
    keyword_entries,
    pair,
    table_from,
)
from abi_lsp.languages.python.gpu_libraries import as_base, kernel_of
from abi_lsp.languages.python.objects import is_defined, lineage
from abi_lsp.languages.python.operators import joined_path
from abi_lsp.languages.python.options import (
    UNKNOWN,
    Lazy,
    Options,
    Unknown,
    one_of,
    only,
    sole,
    then,
    together,
)
from abi_lsp.languages.python.values import (
    SOME_INT,
    Arguments,
    Class,
    Dtype,
    External,
    Instance,
    Items,
    Made,
    Method,
    Program,
    Str,
    Table,
    boolean,
    integer_of,
    string_of,
)
from abi_lsp.resources import limits
from abi_lsp.source.texts import Text
from gpu_abi.hosts.python_values import DTYPES, Holder, Memory, Number, Scalar

_TEMPLATES = {
    "string.Template": strings.DOLLARS,
    "mako.template.Template": strings.MAKO,
    "jinja2.Template": strings.JINJA,
}
_RETURN = re.compile(rb"\r(?=\n)")
_FILES = ("open", "io.open", "codecs.open")
_PLAIN_CLASSES = {"bool", "int", "float", "complex", "str", "tuple", "list", "dict"}
_PLAIN_CLASSES |= {"numpy.ndarray", "cupy.ndarray"}
_REAL_FUNCTIONS = "sqrt exp log log2 log10 sin cos tan atan atan2 pow radians hypot fabs"
CONSTANTS: dict[str, object] = {
    **dict.fromkeys(("math.pi", "numpy.pi", "cupy.pi"), Number(float, math.pi)),
    **{
        f"{each}.{name}": Number(float)
        for each in ("math", "numpy", "cupy")
        for name in ("e", "inf", "nan")
    },
    **dict.fromkeys(("os.sep", "os.path.sep"), Str.of("/")),
    "os.linesep": Str.of("\n"),
}


def made_method(owner: Made, name: str, arguments: Arguments) -> Options:
    given = owner.arguments
    if owner.maker in _FILES and name in ("read", "readlines"):
        mode = string_of(sole(given.options(1, "mode", only(Str.of("r")))))
        is_text = "b" not in (mode or "b") and "newline" not in given.keywords
        texts = then(given.options(0, "file"), partial(file_text, arguments, is_text=is_text))
        return texts if name == "read" else then(texts, lambda text: _lines(text, arguments))
    if owner.maker in _TEMPLATES and name in ("substitute", "safe_substitute", "render"):
        texts = given.options(0, "text" if "mako" in owner.maker else "source")
        fill = partial(strings.with_names, pattern=_TEMPLATES[owner.maker], arguments=arguments)
        return then(
            texts,
            lambda text: fill(text.text) if isinstance(text, Str) else only(strings.REWRITTEN),
        )
    return UNKNOWN


def path_attribute(path: Str, name: str) -> Options:
    if name == "parents":
        return only(
            Items(tuple(Lazy.of(_parent(path, n + 1)) for n in range(path.text.data.count(b"/"))))
        )
    return only(_parent(path, 1) if name == "parent" else Method(path, name))


def path_method(path: Str, name: str, arguments: Arguments) -> Options:
    if name in ("resolve", "absolute", "expanduser", "as_posix"):
        return only(replace(path, is_path=name != "as_posix"))
    if name in ("read_text", "read_bytes"):
        return file_text(arguments, path, is_text=name == "read_text")
    if name == "open":
        return only(Made("open", arguments.with_items(Lazy.of(path), *arguments.positional.items)))
    if name in ("joinpath", "with_name"):
        start = Lazy.of(path if name == "joinpath" else _parent(path, 1))
        return _path(True, arguments.with_items(start, *arguments.positional.items))
    return UNKNOWN


def file_text(arguments: Arguments, path: object, is_text: bool = False) -> Options:
    """As text, its lines end in line feeds alone."""
    if path is None:
        return ()
    texts = (
        arguments.frame.reader.files.texts_named(path.text.data) if isinstance(path, Str) else []
    )
    if is_text:
        texts = [t.substituted(_RETURN, lambda _: Text()) if b"\r" in t.data else t for t in texts]
    return one_of(only(Str(text)) for text in texts) or only(
        Unknown("is read from a file that was not found")
    )


def _lines(text: object, arguments: Arguments) -> Options:
    return strings.method(text, "readlines", arguments) if isinstance(text, Str) else UNKNOWN


def _parent(path: Str, levels: int) -> Str:
    text = path.text
    for _ in range(levels):
        end = text.data.rfind(b"/")
        text = text.sliced(0, end) if end >= 0 else Text.hole("folder")
    return replace(path, text=text)


def _path(is_path: bool, arguments: Arguments) -> Options:
    parts, frame = arguments.positional.items, arguments.frame

    def joined(*values: object) -> Options:
        texts = (
            strings.text_of(v, part.node, frame) for v, part in zip(values, parts, strict=True)
        )
        return only(Str(joined_path(*texts), is_path))

    return UNKNOWN if arguments.positional.rest else together((p.get() for p in parts), joined)


def _of_one(change: Callable[[Any], object], default: object = Unknown()) -> Model:
    return lambda given: then(given.options(0, default=only(default)), lambda v: only(change(v)))


def _of_string(change: Callable[[Str], object]) -> Model:
    return _of_one(lambda value: change(value) if isinstance(value, Str) else Unknown())


def _number(kind: type, arguments: Arguments) -> Options:
    """Its argument is followed only if that is cheap, since only the kind is needed as a rule."""
    given = arguments.get(0)
    is_cheap = given and given.node and given.node.kind in ("integer", "float", "true", "false")
    if given and (is_cheap or arguments.frame.parameters is not None or not arguments.frame.outer):
        values = (
            each.value.value if isinstance(each.value, Number) else None for each in given.get()
        )
        return [
            each._replace(
                value=Number(kind, kind(v) if v is not None and math.isfinite(v) else None),
                origin=None,
            )
            for each, v in zip(given.get(), values, strict=True)
        ]
    return only(Number(kind))


def _string(arguments: Arguments) -> Options:
    given = arguments.get(0)
    node = given.node if given else None
    return then(
        arguments.options(0), lambda v: only(Str(strings.text_of(v, node, arguments.frame)))
    )


def _length(value: object) -> Number:
    return (
        Number(int, len(value.items)) if isinstance(value, Items) and not value.rest else SOME_INT
    )


def _extreme(choose: Callable[..., Any], arguments: Arguments) -> Options:
    def chosen(*values: Any) -> Options:
        if len(values) < 2 or not all(
            isinstance(v, Number) and v.kind is values[0].kind for v in values
        ):
            return UNKNOWN
        numbers = [each.value for each in values]
        number = None if None in numbers else choose(numbers)
        return only(Number(values[0].kind, number, any(each.is_presumed for each in values)))

    return together((each.get() for each in arguments.positional.items), chosen)


def _range(arguments: Arguments) -> Options:
    def made(*values: object) -> Options:
        bounds = [n for n in map(integer_of, values) if n is not None]
        if 0 < len(bounds) == len(values) < 4 and bounds[2:] != [0]:
            if not (numbers := range(*bounds))[_SHORT_RANGE:]:
                return only(Items(tuple(Lazy.of(Number(int, n)) for n in numbers)))
        return only(Items((), Lazy.of(SOME_INT)))

    return together((each.get() for each in arguments.positional.items), made)


_SHORT_RANGE = 16


def _zipped(*iterables: object) -> Options:
    parts = list(map(items_of, iterables))
    rows = tuple(pair(*row) for row in zip(*(each.items for each in parts), strict=False))
    is_open = all(each.rest or len(each.items) > len(rows) for each in parts)
    rest = pair(*(Lazy(partial(any_item, each)) for each in parts)) if is_open and parts else None
    return only(Items(rows, rest))


def _enumerated(arguments: Arguments) -> Options:
    def made(iterable: object, start: object) -> Options:
        items, first = items_of(iterable), integer_of(start)
        numbers = (
            Number(int, None if first is None else first + n) for n in range(len(items.items))
        )
        rows = tuple(map(pair, map(Lazy.of, numbers), items.items))
        return only(
            Items(
                rows, items.rest and pair(Lazy.of(SOME_INT), items.rest), False, items.is_forwarded
            )
        )

    return together(
        (arguments.options(0), arguments.options(1, "start", only(Number(int, 0)))), made
    )


def _product(*iterables: object) -> Options:
    parts = list(map(items_of, iterables))
    if any(p.rest for p in parts) or math.prod(len(p.items) for p in parts) > limits.PYTHON_ROUNDS:
        return only(ANY_ITEMS)
    return only(Items(tuple(pair(*row) for row in product(*(p.items for p in parts)))))


def _of_all(make: Callable[..., Options]) -> Model:
    def model(given: Arguments) -> Options:
        if given.positional.rest or not given.positional.items or set(given.keywords) - {"strict"}:
            return UNKNOWN
        return together((each.get() for each in given.positional.items), make)

    return model


def _mapped(arguments: Arguments) -> Options:
    def applied(each: Lazy) -> Lazy:
        call = partial(arguments.frame.reader.call, arguments=arguments.with_items(each))
        return Lazy(lambda: then(arguments.options(0), call), each.node)

    def made(iterable: object) -> Options:
        items = items_of(iterable)
        return only(
            replace(
                items,
                items=tuple(map(applied, items.items)),
                rest=items.rest and applied(items.rest),
            )
        )

    return UNKNOWN if arguments.get(2) else then(arguments.options(1), made)


def _table(arguments: Arguments) -> Options:
    named = keyword_entries(arguments)
    first = arguments.options(0, default=only(Table()))
    return then(first, lambda value: only(Table(table_from(value).entries + named)))


def _is_instance(value: object, classes: object) -> bool | None:
    if isinstance(classes, Items):
        outcomes = {_is_instance(value, sole(each.get())) for each in classes.items}
        return True if True in outcomes else None if None in outcomes or classes.rest else False
    if isinstance(value, Instance):
        return classes in lineage(value.of) or (False if isinstance(classes, Class) else None)
    names = _classes_of(value)
    if names is not None and isinstance(classes, Dtype) and classes.type:
        return isinstance(value, Scalar) and value.dtype == classes.type
    if names is not None and isinstance(classes, External) and classes.name in _PLAIN_CLASSES:
        return classes.name in names
    return False if names is not None and isinstance(classes, Class) else None


def _classes_of(value: object) -> tuple[str, ...] | None:
    """Returns those of `_PLAIN_CLASSES` that it is an instance of."""
    match value:
        case Number(is_presumed=False):
            return (value.kind.__name__, "int") if value.kind is bool else (value.kind.__name__,)
        case Scalar(dtype=dtype, is_ctypes=False) if dtype:
            return {DTYPES["float64"]: ("float",), DTYPES["complex128"]: ("complex",)}.get(
                dtype, ()
            )
        case Str():
            return () if value.is_path else ("str",)
        case Items():
            return ("list",) if value.is_list else ("tuple",)
        case Memory(holder=holder) if holder is not Holder.SOME_ARRAY:
            arrays = {Holder.NUMPY_ARRAY: ("numpy.ndarray",), Holder.CUPY_ARRAY: ("cupy.ndarray",)}
            return arrays.get(holder, ())
    return ("dict",) if isinstance(value, Table) else () if value is None else None


def _attribute(arguments: Arguments) -> Options:
    frame, given = arguments.frame, arguments.get(1)
    node = given.node if given and given.node else arguments.node

    def found(owner: object, name: object) -> Options:
        text = Str(strings.text_of(name, node, frame))
        if isinstance(owner, Instance) and not is_defined(owner, text.text.shown):
            if base := as_base(owner):
                return then(base, partial(found, name=name))
        if isinstance(owner, Program):
            return only(kernel_of(owner, text, arguments, node, is_probe=bool(arguments.get(2))))
        if isinstance(owner, Unknown) and node.kind == "string":
            return only(Unknown(key=node))
        if (spelt := string_of(name)) is None and not isinstance(owner, Instance):
            return UNKNOWN
        options = frame.reader.attribute(owner, spelt or text.text.data.decode(), node, frame)
        return one_of([options, arguments.options(2, default=())])

    return together((arguments.options(0), arguments.options(1)), found)


MODELS: dict[str, Model] = {
    **{kind.__name__: partial(_number, kind) for kind in (int, float)},
    "bool": _of_one(lambda value: Number(bool, truth_of(value))),
    "operator.index": partial(_number, int),
    "complex": constant(Number(complex)),
    "str": _string,
    "len": _of_one(_length),
    "min": partial(_extreme, min),
    "max": partial(_extreme, max),
    "abs": _of_one(lambda v: replace(v, value=None) if isinstance(v, Number) else Unknown()),
    "range": _range,
    "zip": _of_all(_zipped),
    "itertools.product": _of_all(_product),
    "enumerate": _enumerated,
    "map": _mapped,
    "tuple": _of_one(lambda value: replace(items_of(value), is_list=False), Items()),
    "list": _of_one(lambda value: replace(items_of(value), is_list=True), Items()),
    "sorted": _of_one(lambda value: Items((), Lazy(partial(any_item, items_of(value))), True)),
    "dict": _table,
    "collections.OrderedDict": _table,
    "isinstance": _of_all(lambda *v: boolean(_is_instance(*v) if len(v) == 2 else None)),
    "getattr": _attribute,
    "typing.cast": lambda given: given.options(1),
    "copy.copy": lambda given: given.options(0),
    "copy.deepcopy": lambda given: given.options(0),
    "textwrap.dedent": _of_string(lambda value: Str(strings.dedented(value.text))),
    "inspect.cleandoc": _of_string(lambda value: value),  # It changes only white space.
    "os.path.join": partial(_path, False),
    "os.path.dirname": _of_string(lambda value: _parent(Str(value.text), 1)),
    **{f"pathlib.{name}": partial(_path, True) for name in ("Path", "PurePath")},
    **{f"os.path.{name}": _string for name in ("abspath", "realpath", "normpath")},
    "os.path.basename": _of_string(lambda v: Str(v.text.sliced(v.text.data.rfind(b"/") + 1))),
    "pkgutil.get_data": lambda given: then(given.options(1), partial(file_text, given)),
    "importlib.resources.read_text": lambda given: then(
        given.options(1), partial(file_text, given)
    ),
    "pkg_resources.resource_filename": lambda given: given.options(1),
    "pkg_resources.resource_string": lambda given: then(
        given.options(1), partial(file_text, given)
    ),
    "os.fspath": _string,
    "importlib.resources.files": lambda given: only(Str(given.frame.hole(given.node), True)),
    **{f"math.{name}": constant(SOME_INT) for name in ("ceil", "floor", "trunc", "gcd", "isqrt")},
    **{f"math.{name}": constant(Number(float)) for name in _REAL_FUNCTIONS.split()},
    **{
        name: partial(lambda maker, given: only(Made(maker, given)), name)
        for name in (*_TEMPLATES, *_FILES, "functools.partial", "super")
    },
}
