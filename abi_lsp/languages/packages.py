"""Builds for a language whose package manager has manifests, as Cargo and dub do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from abi_lsp.languages.builds import Builds, Discovery, Inquiry
from abi_lsp.languages.flags import Build
from gpu_abi.model.signatures import Language
from gpu_abi.model.support import compilers_of
from gpu_abi.model.targets import Compiler, Target


class Inference(NamedTuple):
    """What the manifests and the text say about one file."""

    is_gpu_code: bool
    reason: str  # Completes "from ...", or "not GPU code: ...".
    targets: tuple[Target, ...] = ()  # Empty if nothing says.
    compiler: Compiler | None = None
    origin: str = ""  # Of the targets.
    problems: tuple[str, ...] = ()
    compiler_origin: str = ""


@dataclass(frozen=True)
class PackageBuilds(Builds):
    language: Language
    usual_target: Target
    infer: Callable[[Inquiry], Inference]

    def discover(self, inquiry: Inquiry) -> Discovery:
        found = self.infer(inquiry)
        origins = {"compiler": found.compiler_origin or found.origin}
        return Discovery(
            self.language if found.is_gpu_code else None,
            found.reason,
            Build(processors=list(found.targets), compiler=found.compiler, origins=origins),
            found.origin,
            found.problems,
        )

    def likely_language(self, path: str, text: bytes) -> Language:
        return self.language

    def default_target(self, language: Language) -> Target:
        return self.usual_target

    @property
    def compilers(self) -> Sequence[Compiler]:
        return compilers_of(self.language, self.usual_target.family)
