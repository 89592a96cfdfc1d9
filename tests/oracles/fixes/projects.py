"""Writes a random project around a scenario, with its users scattered in many ways."""

import json
import os
import random
import re
from pathlib import Path
from typing import NamedTuple

from tests.oracles.fixes.scenarios import SCENARIOS

PRINTING = """extern "C" int printf(const char *, ...);
inline void show(double value) { printf("%.17g ", value); }
"""
ROUTES = ["plain"] * 6 + ["search path", "macro", "forced", "forced unknown", "link", "hard link"]
ROUTES += ["other suffix", "fragment"]
FOLDERS = [""] * 4 + ["host", "a b/c", ".hidden", "nested", "ignored", "linked"]
RARE_FOLDERS = ["excluded", "outside"]
ENCODINGS = ["utf-8"] * 12 + ["latin-1", "utf-8-sig", "crlf"] * 2 + ["utf-16"]


class Source(NamedTuple):
    path: Path
    flags: list[str]
    encoding: str = "utf-8"


class RandomProject:
    def __init__(self, seed, folder):
        self._chooser = chooser = random.Random(seed)
        make = chooser.choice(SCENARIOS)
        self.kind, self._scenario = make.__name__, make(chooser)
        self.root, self.outside = folder / "project", folder / "outside"
        self.sources, self._entries = [], []
        self._write(".git/HEAD", "")
        self._write(".gitignore", "ignored/\n")
        self._write("abi-lsp.toml", 'exclude = ["excluded/"]\n')
        self._write("README.md", "Body b{1, 2, 3}; k(S); f(R);\n")
        self._lists_other = chooser.random() < 0.5
        gpu = chooser.choice(["", "gpu/"])
        if gpu:
            self._write(
                gpu + chooser.choice([".git/HEAD", "abi-lsp.toml", "compile_flags.txt"]), ""
            )
        is_opencl = self._scenario.suffix == ".cl"
        text = f"#ifndef LIB_H\n#define LIB_H\n{PRINTING}{self._scenario.header}#endif\n"
        self._header = self._write(f"{gpu}lib.h", text)
        start = "" if is_opencl else '#include "lib.h"\n'
        kernel = self._write(f"{gpu}k{self._scenario.suffix}", f"{start}{self._scenario.kernel}\n")
        self.sources.append(Source(kernel, []))
        self.arguments = [chooser.choice([".", str(kernel.relative_to(self.root))])]
        count = chooser.choice([1, 1, 2])
        hazard = chooser.randrange(count) if chooser.random() < 0.35 else None
        for number in range(count):
            self._add_user(number, has_hazard=number == hazard)
        calls = "".join(f"void use{n}(); use{n}(); " for n in range(count))
        self.sources.append(Source(self._write("main.cpp", f"int main() {{ {calls}}}\n"), []))
        if self._entries:
            self._write(
                chooser.choice(["", "build/"]) + "compile_commands.json", json.dumps(self._entries)
            )

    def _add_user(self, number, has_hazard):
        chooser, scenario = self._chooser, self._scenario
        uses = chooser.choices(scenario.ordinary, k=chooser.randint(1 - has_hazard, 2))
        uses += [chooser.choice(scenario.hazards)] * has_hazard
        parts = [use.replace("@", f"{number}_{n}").split("|") for n, use in enumerate(uses)]
        code = "\n".join(before for before, _ in parts)
        code += f"\nvoid use{number}() {{ {' '.join(f'{{ {body} }}' for _, body in parts)} }}\n"
        code = re.sub(r"\$", lambda _: str(chooser.randint(1, 99)), code)
        folder = self._folder()
        path = folder / f"user{number}{chooser.choice(scenario.user_suffixes)}"
        text, flags, is_listed = self._reaching(folder, number, code)
        encoding = chooser.choice(ENCODINGS)
        if encoding == "crlf":
            text, encoding = text.replace("\n", "\r\n"), "utf-8"
        path.write_bytes(f"// Größe\n{text}".encode(encoding))
        self.sources.append(Source(path, flags, encoding))
        if is_listed or chooser.random() < 0.3:
            compiler = {".cu": "nvcc", ".hip": "hipcc"}.get(path.suffix, "g++")
            for extra in [[], ["-DOTHER"]][: 1 + self._lists_other]:
                words = [compiler, "-std=c++20", *flags, *extra, "-c", str(path)]
                self._entries.append(
                    {"directory": str(self.root), "file": str(path), "arguments": words}
                )

    def _folder(self):
        name = self._chooser.choice(FOLDERS if self._chooser.random() < 0.93 else RARE_FOLDERS)
        folder = self.root / name
        if name in ("linked", "outside") and not folder.exists():
            target = self.outside if name == "outside" else self.root / "real" / "place"
            target.mkdir(parents=True)
            folder.symlink_to(target)
        folder.mkdir(parents=True, exist_ok=True)
        if name == "nested":
            self._write("nested/.git/HEAD", "")
        return folder

    def _reaching(self, folder, number, code):
        """Returns the user's text, its flags, and whether a database has to list them."""
        header, route = self._header, self._chooser.choice(ROUTES)
        relative = os.path.relpath(header, folder.resolve())
        include = f'#include "{relative}"\n'
        if route == "search path":
            return f"#include <lib.h>\n{code}", ["-I", str(header.parent)], False
        if route == "macro":
            return f'#define HEADER "{relative}"\n#include HEADER\n{code}', [], False
        if route.startswith("forced"):
            self._write("Makefile", "FLAGS = -include lib.h\n")
            return code, ["-include", str(header)], route == "forced"
        if route.endswith("link"):
            (os.symlink if route == "link" else os.link)(header, folder / f"alias{number}.h")
            return f'#include "alias{number}.h"\n{code}', [], False
        if route == "other suffix":
            (folder / f"all{number}.def").write_text(include)
            return f'#include "all{number}.def"\n{code}', [], False
        if route == "fragment":
            (folder / f"part{number}.txt").write_text(code)
            return f'{include}#include "part{number}.txt"\n', [], False
        return include + code, [], False

    def _write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path
