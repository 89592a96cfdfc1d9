"""What the rules about a launch's arguments share: their findings, and words for a clash."""

from gpu_abi.hosts.overlay import Clash, leaves
from gpu_abi.hosts.pairing import Pairing, Wanted
from gpu_abi.layout.small_floats import small_float_of
from gpu_abi.model.launches import Call, Carrier, HostArgument, Mismatch, Sent
from gpu_abi.model.types import Record, Type
from gpu_abi.rules.finding import Finding, Related, Severity
from gpu_abi.rules.subjects import pointing_at


def at_argument(
    rule: str,
    severity: Severity,
    message: str,
    pairing: Pairing,
    harmed: tuple[HostArgument, Sent, Wanted],
) -> Finding:
    argument, sent, wanted = harmed
    related = at_parameter(wanted) + pointing_at(sent.origin, "the value comes from here")
    is_memory = sent.carrier is Carrier.MEMORY
    type_, *others = (
        (is_memory and each.element) or each.type for each in pairing.wanted_for(argument)
    )
    is_one = type_ and all(other and leaves(other) == leaves(type_) for other in others)
    cause = Mismatch(pairing.call.api, argument, sent, type_) if type_ and is_one else None
    return Finding(rule, severity, message, argument.span, related, cause, wanted.parameter.name)


def at_parameter(wanted: Wanted) -> tuple[Related, ...]:
    span = wanted.parameter.span or wanted.kernel.signature.span
    return pointing_at(span, "the kernel's parameter")


def is_own_struct(call: Call, sent: Sent, wanted: Type) -> bool:
    """Returns whether a host's struct stands for a kernel's, which `host-type-layout` judges."""
    is_whole = not sent.is_part and sent.size in (None, sent.type and sent.type.size)
    is_struct = isinstance(sent.type, Record) and not small_float_of(sent.type)
    is_for_struct = isinstance(wanted, Record) and not small_float_of(wanted)
    return is_whole and is_struct and is_for_struct and not call.api.demands_exact_size


def are_own_elements(host: Type, kernel: Type) -> bool:
    """The same behind a pointer, where a `float4` may be only a way to load four numbers."""
    is_for_struct = isinstance(kernel, Record) and bool(kernel.span)
    return is_for_struct and isinstance(host, Record) and len(leaves(host)) > 1


def describe_clash(clash: Clash) -> str:
    kernel, host = clash
    name = f"`{kernel.path}`" if kernel.path else "it"
    if not host:
        return f"the kernel reads {name} at offset {kernel.offset}, where the host has nothing"
    if host.offset == kernel.offset:
        return f"{name} is {host.title} here and {kernel.title} in the kernel"
    if host.path == kernel.path:
        return f"{name} is at offset {host.offset} here and {kernel.offset} in the kernel"
    there = f"`{host.path}`" if host.path else host.title
    read = f"the kernel reads {name} at offset {kernel.offset}"
    return f"{read}, and the host has {there} at {host.offset}"
