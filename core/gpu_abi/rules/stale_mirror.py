"""A struct or a kernel has changed since abi-lsp wrote its mirror.

## Why
A mirror's own asserts hold its old layout, so they still pass while the host fills in the wrong
bytes. It is reported in the mirror, and at the struct or kernel if you name or open that file and
the editor wrote the mirror beside it.

## Example
```hip
// Body_mirror.h
// Written by abi-lsp. Pointers are device addresses, held as integers.
// abi-lsp mirror step.hip --type Body --lang c
typedef struct Body { float mass; } Body;
// End of the mirror: layout 5f0c2b1e, text 9a41d7c3.
// step.hip
struct Body { double mass; };
__global__ void step(Body *bodies) {}
```

## Fix
Run the command in the mirror's second line, or choose "Update the mirror", which refuses one that
was edited. Unsafe: the host's uses may have to follow. To keep a mirror up by hand, delete
that line.
"""

from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import pointing_at

NAME = "stale-mirror"
SEVERITY = "warning"


def in_mirror(name: str, mirror: Span, subject: Span | None, cause: object) -> Finding:
    message = f"`{name}` has changed since this mirror of it was written. Write it again"
    related = pointing_at(subject, "it is defined here")
    return Finding(NAME, Severity.WARNING, message, mirror, related, cause)


def at_subject(name: str, file: str, mirror: Span, subject: Span, cause: object) -> Finding:
    message = f"`{name}` has changed since its mirror in {file} was written. Write that again"
    related = pointing_at(mirror, "the mirror")
    return Finding(NAME, Severity.WARNING, message, subject, related, cause, file)
