"""A generated program, in a form that can be cut down. Each declaration is one line."""

import re
from dataclasses import dataclass, replace

NAME = re.compile(r"\b[TF]\d+\b")


@dataclass(frozen=True)
class Declaration:
    """`frame` has a `$n` for each list of parts; any part may be left out."""

    name: str
    frame: str
    lists: tuple[tuple[str, ...], ...] = ()
    separators: tuple[str, ...] = ()

    @property
    def is_function(self):
        return self.name.startswith("F")

    @property
    def text(self):
        joined = [
            separator.join(parts)
            for parts, separator in zip(self.lists, self.separators, strict=True)
        ]
        text = re.sub(r"\$(\d)", lambda slot: joined[int(slot[1])], self.frame)
        return text.replace(":  {", "{")  # A list of bases may have become empty.

    def simplifications(self):
        for index, parts in enumerate(self.lists):
            for position in range(len(parts)):
                lists = list(self.lists)
                lists[index] = parts[:position] + parts[position + 1 :]
                yield replace(self, lists=tuple(lists))


@dataclass(frozen=True)
class Program:
    preamble: tuple[str, ...]
    declarations: tuple[Declaration, ...]

    @property
    def text(self):
        return "\n".join([*self.preamble, *(each.text for each in self.declarations)]) + "\n"

    @property
    def functions(self):
        return [each.name for each in self.declarations if each.is_function]

    def name_at(self, line):
        index = line - 1 - len(self.preamble)
        return self.declarations[index].name if 0 <= index < len(self.declarations) else None

    def without(self, names):
        """Also drops whatever uses them."""
        dropped, kept = set(names), []
        for each in self.declarations:
            if each.name in dropped or dropped.intersection(NAME.findall(each.text)):
                dropped.add(each.name)
            else:
                kept.append(each)
        return replace(self, declarations=tuple(kept))

    def only(self, functions):
        """The functions, and the types that they need."""
        needed, kept = set(functions), []
        for each in reversed(self.declarations):
            if each.name in needed:
                needed.update(NAME.findall(each.text))
                kept.append(each)
        return replace(self, declarations=tuple(reversed(kept)))

    def simplifications(self):
        for index, each in reversed(list(enumerate(self.declarations))):
            for simpler in each.simplifications():
                declarations = (
                    *self.declarations[:index],
                    simpler,
                    *self.declarations[index + 1 :],
                )
                yield replace(self, declarations=declarations).only(self.functions)


def shrink(program, still_fails):
    """Leaves out parts for as long as the failure stays."""
    while smaller := next(filter(still_fails, program.simplifications()), None):
        program = smaller
    return program
