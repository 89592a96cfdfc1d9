"""Joins PyOpenCL's `set_arg` and `set_args` to the `enqueue_nd_range_kernel` that they serve."""

from collections.abc import Callable, Iterator

from abi_lsp.languages.host_code import HostLaunch
from abi_lsp.languages.python.launch_calls import SETTERS
from abi_lsp.languages.python.scopes import call_of, scope_of
from abi_lsp.languages.python.syntax import File, Node
from gpu_abi.hosts.apis import PYOPENCL
from gpu_abi.model.launches import Call, Shape
from gpu_abi.model.source import Span


def at_enqueues(
    launches: list[HostLaunch], file: File, local_size: Callable[[Node], Shape | None]
) -> Iterator[HostLaunch]:
    """Yields all the launches. A setter that no such call is seen to follow stands for its own."""
    by_span: dict[Span, list[HostLaunch]] = {}
    for launch in launches:
        by_span.setdefault(launch.call.span, []).append(launch)
    setters: dict[bytes, list[Node]] = {}
    names = (node for name in SETTERS for node in file.root.identifiers(name))
    for call in sorted(filter(None, map(call_of, names)), key=lambda each: each.start):
        if call.span in by_span and call.children[0].kind == "attribute":
            setters.setdefault(call.children[0].children[0].data, []).append(call)
    joined = set[Node]()
    for enqueue in filter(None, map(call_of, file.root.identifiers("enqueue_nd_range_kernel"))):
        given = enqueue.children[-1].children
        alike = setters.get(given[1].data, []) if len(given) > 1 else []
        own = [each for each in alike if scope_of(each) is scope_of(enqueue)]
        earlier = [each for each in own if each.start < enqueue.start]
        # Those that an earlier launch has used may have been for another kernel of that name.
        chosen = [each for each in earlier if each not in joined] or earlier[-1:] or own or alike
        joined.update(chosen)
        block = local_size(enqueue) if chosen and chosen[0] in own else None
        for launch in _gathered([launch for each in chosen for launch in by_span[each.span]]):
            listed = launch.call.span if launch.call.is_complete else None
            whole = launch.call._replace(span=enqueue.span, list_span=listed, block=block)
            yield launch._replace(call=whole)
        if not chosen:
            yield HostLaunch(Call(enqueue.span, PYOPENCL), reason="its arguments are set elsewhere")
    spans = {each.span for each in joined}
    yield from (each for each in launches if each.call.span not in spans)


def _gathered(launches: list[HostLaunch]) -> list[HostLaunch]:
    """Makes one of those that each set another argument of the same kernel."""
    found: list[HostLaunch] = []
    for launch in launches:
        positions = {each.position for each in launch.call.arguments}
        for index, other in enumerate(found):
            are_single = not (launch.call.is_complete or other.call.is_complete)
            are_apart = positions.isdisjoint(each.position for each in other.call.arguments)
            if are_single and are_apart and launch.lookups == other.lookups:
                both = (*other.call.arguments, *launch.call.arguments)
                arguments = tuple(sorted(both, key=lambda each: each.position))
                found[index] = other._replace(call=other.call._replace(arguments=arguments))
                break
        else:
            found.append(launch)
    return found
