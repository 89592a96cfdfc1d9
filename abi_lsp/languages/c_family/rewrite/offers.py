"""The fixes for the C family, by rule."""

from collections.abc import Iterator

from abi_lsp.languages.c_family.rewrite import parameter_fixes, record_fixes, small_fixes
from abi_lsp.languages.rewriting import Context, FieldReordering, Offer, Rewrites
from abi_lsp.languages.syntax.pinning import Dialect, pin_layout
from gpu_abi.model.signatures import Parameter
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding


def _pin(record: Record, context: Context) -> Iterator[Offer]:
    keyword = "static_assert" if record.cxx else "_Static_assert"
    statement = keyword + '({claim}, "the layout of {name} has changed");'
    claims = "sizeof({name})", "__alignof__({name})", "__builtin_offsetof({name}, {field})"
    return pin_layout(record, context, Dialect(*claims, statement, ends_in_semicolon=True))


def _fit_budget(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(finding.cause, Parameter):
        yield from parameter_fixes.fit_budget(finding.cause, context)


def _move_first(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(finding.cause, Parameter):
        yield from parameter_fixes.move_first(finding.cause, context)


_REORDERING = FieldReordering(record_fixes.reordered)
REWRITES = Rewrites(
    {
        "padding": _REORDERING.on_finding,
        "register-budget": _fit_budget,
        "stack-spill": _fit_budget,
        "misplaced-param": _move_first,
        "param-local-copy": small_fixes.grid_constant,
        "reference-param": small_fixes.by_value,
        "platform-layout": small_fixes.fixed_width,
        "forbidden-kernel-type": small_fixes.allowed_type,
        "host-device-layout": small_fixes.plain_double,
        "this-capture": small_fixes.capture_object,
        "nontrivial-param": small_fixes.default_destructor,
        "nvcc-layout-hazard": small_fixes.remove_overlap,
    },
    (_REORDERING.on_record, record_fixes.explicit_padding, _pin),
)
