"""Tells from the syntax which code may stop a run in a way that is not followed."""

from tree_sitter import Node

from abi_lsp.languages.rust.items import identifier
from abi_lsp.languages.rust.parsing import matching
from abi_lsp.languages.syntax.trees import ancestors, children, words_in

_FAILING = frozenset(
    b"unwrap expect assert_eq assert_ne assert_matches debug_assert debug_assert_eq".split()
)
_ENDING_WITH_A_PART = ("block", "unsafe_block", "expression_statement")
_CONDITIONS = "(if_expression condition: (_) @condition)"
_CALLING = ("call_expression", "try_expression", "macro_invocation", "loop_expression")


def may_fail(statement: Node) -> bool:
    """Returns whether it is a simple statement that may refuse the values that it names."""
    text = statement.text or b""
    return text.endswith(b"?;") or (text.endswith(b");") and bool(_FAILING & words_in(text)))


def may_not_return(arm: Node | None) -> bool:
    """Returns whether it ends with a call, which may be to `exit` or the like."""
    while arm and arm.type in _ENDING_WITH_A_PART:
        arm = next(reversed(children(arm)), None)
    return arm is not None and arm.type in _CALLING


def may_skip_rounds(loop: Node) -> bool:
    """Returns whether it has an early exit, or compares or hands over its variable in an `if`."""
    pattern = loop.child_by_field_name("pattern")
    if not pattern or {b"break", b"continue"} & words_in(loop.text or b""):
        return True
    tests = (each for each in matching(loop, _CONDITIONS) if each.type != "let_condition")
    names = words_in(pattern.text or b"")
    return any(names & words_in(each.text or b"") for each in tests if each.type != "identifier")


def is_expected_to_fail(call: Node) -> bool:
    """Returns whether a test demands an error of the call, or of the one in that macro."""
    if call.type == "macro_invocation":
        return {b"assert", b"is_err"} <= words_in(call.text or b"")
    user = next((e for e in ancestors(call) if e.type not in ("block", "unsafe_block")), call)
    return identifier(user.child_by_field_name("field")) in ("unwrap_err", "expect_err")
