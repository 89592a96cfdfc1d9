"""What the readings of Rust and D have in common."""

from collections.abc import Iterator, Sequence

from abi_lsp.languages.host_code import HostCode, HostRequest
from abi_lsp.languages.links import Links
from abi_lsp.languages.reading import Gap, Mention, ParameterOf, SwitchedOffKernel
from gpu_abi.model.signatures import Signature
from gpu_abi.model.stages import Stage


class SignaturesOnly:
    """The part of a `Reading` that is the same wherever no answer depends on a body."""

    uses_sdk = False
    last_stage = Stage.SIGNATURES
    _signatures: Sequence[Signature]

    def signatures_at(self, stage: Stage) -> Sequence[Signature]:
        return self._signatures

    def with_usage(self, signature: Signature) -> Signature:
        return signature

    def switched_off(self) -> Sequence[SwitchedOffKernel]:
        return ()

    def gaps(self) -> Sequence[Gap]:
        return ()

    def links(self) -> Links:
        return Links()

    def host_code(self, request: HostRequest) -> HostCode:
        return HostCode()


def function_mentions(signature: Signature) -> Iterator[Mention]:
    """Yields the name of a function, and of each parameter that has a place of its own."""
    if signature.span:
        yield Mention(*signature.span[1:], signature, is_declaration=True)
    for position, parameter in enumerate(signature.parameters):
        if parameter.span and parameter.span != signature.span:
            yield Mention(*parameter.span[1:], ParameterOf(signature, position), True)
