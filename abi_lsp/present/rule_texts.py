"""The parts of a rule's documentation."""

from gpu_abi.rules import rule


def rule_page(name: str) -> str:
    """Returns all of it, as Markdown."""
    return f"# {name} ({rule(name).SEVERITY})\n\n{rule(name).__doc__}"


def rule_summary(name: str) -> str:
    return (rule(name).__doc__ or "").partition("\n")[0]


def rule_description(name: str) -> str:
    """Returns the summary and the first paragraph of the reason, on one line."""
    reason = (rule(name).__doc__ or "").partition("## Why\n")[2].partition("\n\n")[0]
    return " ".join([rule_summary(name), *reason.split()])
