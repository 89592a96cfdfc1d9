"""Combines a file's settings and builds into one pass for each way that it is compiled."""

from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from abi_lsp.languages.builds import Builds, Pass
from abi_lsp.languages.flags import Build, Options, Side
from abi_lsp.languages.reading import FrontEndError
from abi_lsp.project.sdks import sdk_folders
from abi_lsp.project.settings import default_host
from abi_lsp.project.settings_file import Layer
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.support import families_of
from gpu_abi.model.targets import Family, Target, Toolchain

_MAX_LABEL = 40


class Stack:
    """The layers of settings over one of the file's builds, the strongest first."""

    def __init__(
        self,
        rules: Builds,
        language: Language | None,
        layers: Sequence[Layer],
        builds: Sequence[tuple[str, Build]],
        is_target_demanded: bool,
    ) -> None:
        """`builds` has each layer's flags and then the file's own, with their origins."""
        self._rules, self._layers, self._origins_and_builds = rules, layers, builds
        self.language = language
        self.builds = [build for _, build in builds]
        self.origins = {"flags": ", ".join(o for o, b in builds if b.search_flags or b.other_flags)}
        families = families_of(language) if language else set(Family)

        def suits_language(targets: Sequence[Target]) -> bool:
            """Settings cover a whole project, in which another language may need another target."""
            return is_target_demanded or any(target.family in families for target in targets)

        self._chosen: Sequence[Target] = self.choose("targets", "targets", (), suits_language)
        self._compiler = self.choose("compiler", "compiler", None, rules.compilers.__contains__)
        hosts = self.choose("hosts", "host", ())
        self._is_host_chosen = bool(hosts)
        self.hosts = ((hosts,) if isinstance(hosts, str) else hosts) or (default_host(),)

    def choose(
        self,
        name: str,
        from_build: str,
        default: Any,
        suits: Callable[[Any], bool] = lambda _: True,
    ) -> Any:
        """Returns a layer's setting, or else what its flags imply, the strongest layer first."""
        for index, (origin, build) in enumerate(self._origins_and_builds):
            setting = (
                getattr(self._layers[index].settings, name) if index < len(self._layers) else None
            )
            implied = getattr(build, from_build, None), build.origins.get(from_build, origin)
            for value, source in ((setting, origin), implied):
                if value is not None and value != () and suits(value):
                    self.origins[name] = source
                    return value
        self.origins[name] = "the default"
        return default

    def problems(self) -> Iterator[str]:
        for origin, build in self._origins_and_builds:
            unknown = (f"unknown GPU `{name}`" for name in build.unknown_processors)
            notes = build.problems if not self._chosen or self._chosen == build.targets else ()
            yield from (f"{origin}: {problem}" for problem in (*notes, *unknown))

    def targets(self, language: Language) -> Iterator[Target]:
        unknown = [name for build in self.builds for name in build.unknown_processors]
        if unknown and not self._chosen:
            raise FrontEndError(f"unknown GPU `{unknown[0]}`; name a known one in `targets`")
        chosen = self._chosen or [self._rules.default_target(language)]
        if not (usable := [each for each in chosen if each.family in families_of(language)]):
            raise FrontEndError(f"{language.value} cannot be compiled for {chosen[0].name}")
        for target in usable:
            # The build knows for which virtual architecture it compiles that GPU's code.
            yield from [t for t in self.builds[-1].targets if t.name == target.name] or [target]

    def fitness(self, target: Target) -> int:
        """Returns how near the file's own build is to one for the target."""
        usual = [self._rules.default_target(self.language)] if self.language else []
        own = self.builds[-1].targets or usual
        return max(((t.name == target.name) + (t.family is target.family) for t in own), default=0)

    def pass_for(
        self, snapshot: Snapshot, language: Language, target: Target, sdk: str, extra: Sequence[str]
    ) -> Pass:
        unknown_host = next(filter(None, (build.unknown_host for build in self.builds)), None)
        if unknown_host and not self._is_host_chosen:
            raise FrontEndError(f"the host `{unknown_host}` is not modelled; name one in `hosts`")
        dialect, compiler = self._rules.for_target(language, target, self._compiler)
        toolchain = Toolchain(target, compiler, self.hosts[0], self.hosts[1:])
        named_sdk = next(filter(None, (build.sdk for build in self.builds)), None)
        folders = (
            sdk_folders(snapshot, sdk, named_sdk, target) if language.is_single_source else None
        )
        device, host = (self._options(side, target, extra) for side in Side)
        each = Pass(toolchain, dialect, folders, device, host)
        return self._rules.completed(snapshot, each, self.builds)

    def _options(self, side: Side, target: Target, extra: Sequence[str]) -> Options:
        # Of two `-I`s the first wins, and of two `-D`s the last.
        flags = [flag for build in self.builds for flag in build.search_flags]
        flags += [flag for build in reversed(self.builds) for flag in build.other_flags]
        words = [word for flag in flags if flag.scope.covers(side, target) for word in flag.words]
        ignored = [each for layer in self._layers for each in layer.settings.ignored_flags or ()]
        doubts = (
            doubt
            for build in self.builds
            for doubt, scope in build.doubts
            if scope.covers(side, target)
            if doubt.flag in words or not any(fnmatchcase(doubt.flag, each) for each in ignored)
        )
        return Options((*words, *extra), tuple(dict.fromkeys(doubts)))


def passes_of(
    snapshot: Snapshot, stacks: Sequence[Stack], sdk: str, extra: Sequence[str], problems: list[str]
) -> tuple[Pass, ...]:
    """Adds to `problems` why a build or a target has no pass. Raises if none has one."""
    passes: dict[Pass, None] = {}
    errors = []
    for stack in stacks:
        if not (language := stack.language):
            continue
        problems += stack.problems()
        try:
            targets = list(stack.targets(language))
        except FrontEndError as error:
            errors.append(error)
            continue
        for target in targets:
            if stack.fitness(target) == max(each.fitness(target) for each in stacks):
                try:
                    passes[stack.pass_for(snapshot, language, target, sdk, extra)] = None
                except FrontEndError as error:
                    errors.append(error)
    if errors and not passes:
        raise errors[0]
    problems += map(str, errors)
    return tuple(_labelled(each, list(passes)) for each in passes)


def _labelled(one: Pass, passes: Sequence[Pass]) -> Pass:
    """Names a pass by what sets it apart from the earlier ones for its target."""
    rivals = [each for each in passes if each.toolchain.target.name == one.toolchain.target.name]
    if one == rivals[0]:
        return one
    first, own = _traits(rivals[0]), _traits(one)
    differences = [each for each in own if each not in first]
    label = " ".join(differences or (f"no {each}" for each in first if each not in own))
    label = label if len(label) <= _MAX_LABEL else label[: _MAX_LABEL - 1] + "…"
    is_clear = (
        label
        and (len(rivals) == 2 or len(label) < _MAX_LABEL)
        and not any(set(differences) <= set(_traits(each)) for each in rivals[1:] if each != one)
    )
    label = label if is_clear else f"build {rivals.index(one) + 1}: {label}".removesuffix(": ")
    return one._replace(toolchain=one.toolchain._replace(build=label))


def _traits(each: Pass) -> list[str]:
    toolchain = each.toolchain
    virtual = [f"from {toolchain.target.virtual}"] * bool(toolchain.target.virtual)
    flags = sorted(
        dict.fromkeys((*each.device.flags, *each.host.flags)), key=lambda f: f[:2] != "-D"
    )
    return [*virtual, toolchain.compiler.value, toolchain.host, *flags]
