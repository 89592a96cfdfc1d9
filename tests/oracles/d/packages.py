"""Random dub projects, judged by `dub describe`.

The kernel takes one struct for each `version`, whose size says whether that is set.

    python -m tests.oracles.d.packages FIRST_SEED COUNT
"""

import json
import os
import random
import subprocess
import sys

from tests.oracles import tools
from tests.oracles.package_builds import run_seeds

FOLDERS = {"app": ".", "app:a": "a", "app:b": "b", "m": "libs/m", "m:c": "libs/m/c", "n": "libs/n"}
FOLDERS["f"] = "home/packages/f/1.2.0/f"
VERSIONS = [f"V{n}" for n in range(12)]
ASKED = VERSIONS + ["Have_" + name.replace(":", "_") for name in FOLDERS]
SUFFIXES = [
    *("linux", "posix", "windows", "ldc", "dmd", "x86_64", "x86", "aarch64", "linux-ldc"),
    *("linux-x86_64-ldc", "posix-x86", "windows-ldc", "x86_64-linux", "aarch64-ldc"),
]


def sdl(table, rng):
    """The same recipe in SDL."""
    lines = []
    for key, value in table.items():
        tag, _, suffix = key.partition("-")
        if key == "dependencies":
            for name, entry in value.items():
                plain = {k: v for k, v in entry.items() if k != "dflags"}
                words = " ".join(f"{k}={json.dumps(v)}" for k, v in plain.items())
                body = f" {{\n{sdl({'dflags': entry['dflags']}, rng)}\n}}" if plain != entry else ""
                lines.append(f'dependency "{name}" {words}{body}')
        elif key == "subConfigurations":
            lines += (f'subConfiguration "{name}" "{each}"' for name, each in value.items())
        elif key == "configurations":
            for each in value:
                body = sdl({k: v for k, v in each.items() if k != "name"}, rng)
                lines.append(f'configuration "{each["name"]}" {{\n{body}\n}}')
        elif key == "subPackages":
            for each in value:
                is_path = isinstance(each, str)
                lines.append(
                    f'subPackage "{each}"' if is_path else f"subPackage {{\n{sdl(each, rng)}\n}}"
                )
        else:
            values = value if isinstance(value, list) else [value]
            words = [rng.choice(('"{}"', "`{}`")).format(each) for each in values]
            words += [f'platform="{suffix}"'] * bool(suffix)
            comment = rng.choice(("", "", ' // versions "V0"', ' /* ; versions "V1" */', " # {"))
            lines.append(rng.choice((" ", " \\\n  ")).join((tag, *words)) + comment)
    return "\n".join(lines)


class Packages:
    def __init__(self, seed, project):
        self.rng = rng = random.Random(seed)
        self.project = project
        self.owner = rng.choice(("app", "app", "app:a", "m", "m:c"))
        self.file = f"{FOLDERS[self.owner]}/source/k.d"
        self._inline = {name for name in FOLDERS if ":" in name and rng.random() < 0.5}
        self._configurations = {
            name: rng.sample("xyz", rng.choice((0, 0, 2, 3))) for name in FOLDERS
        }
        recipes = {name: self._recipe(name) for name in FOLDERS}
        for name in FOLDERS:
            base, _, own = name.partition(":")
            if own:
                entry = recipes[name] if name in self._inline else own
                recipes[base].setdefault("subPackages", []).append(entry)
        for name, folder in FOLDERS.items():
            project.write(f"{folder}/source/{name.replace(':', '_')}_code.d", "")
            if name not in self._inline and rng.random() < 0.5:
                project.write(f"{folder}/dub.sdl", sdl(recipes[name], rng) + "\n")
            elif name not in self._inline:
                project.write(f"{folder}/dub.json", json.dumps(recipes[name]))
        chosen = {"fileVersion": 1, "inheritable": True, "versions": {"f": "1.2.0"}}
        self._selections = json.dumps(chosen)
        project.write("dub.selections.json", self._selections)
        fields = (f"version ({name}) short b;" for name in ASKED)
        parameters = ", ".join(f"S{bit} {name}" for bit, name in enumerate(ASKED))
        structs = (f"struct S{bit} {{ short a; {field} }}" for bit, field in enumerate(fields))
        header = "@compute(CompileFor.deviceOnly) module k; import ldc.dcompute;"
        project.write(
            self.file, f"{header} {' '.join(structs)} @kernel() void k({parameters}) {{}}"
        )

    def _recipe(self, name):
        rng = self.rng
        recipe = {"name": name.rpartition(":")[2]} | self._settings(name, is_configuration=False)
        recipe |= {"version": "1.2.0"} if name == "f" else {}
        if name in self._inline:
            recipe["sourcePaths"] = [f"{recipe['name']}/source"]
        if name not in ("app", self.owner) and rng.random() < 0.3:
            recipe["targetType"] = rng.choice(("sourceLibrary", "sourceLibrary", "staticLibrary"))
        for each in self._configurations[name]:
            table = {"name": each} | self._settings(name, is_configuration=True)
            table |= {"platforms": rng.sample(SUFFIXES, 2)} if rng.random() < 0.25 else {}
            recipe.setdefault("configurations", []).append(table)
        return recipe

    def _settings(self, name, *, is_configuration):
        rng, table = self.rng, {}
        for _ in range(rng.randint(0, 2)):
            suffix = f"-{rng.choice(SUFFIXES)}" if rng.random() < 0.4 else ""
            first, second = rng.sample(VERSIONS, 2)
            flags = [
                f"-d-version={first},{second}",
                f"-version={first}",
                f"--d-version={first}",
                "-O",
            ]
            key, value = rng.choice((("versions", first), ("dflags", rng.choice(flags))))
            table[key + suffix] = [value]
        here = FOLDERS[name.partition(":")[0] if name in self._inline else name]
        for other in list(FOLDERS)[list(FOLDERS).index(name) + 1 :]:
            if rng.random() > (0.2 if is_configuration else 0.45):
                continue
            base = other.partition(":")[0]
            entry = {"path": os.path.relpath(FOLDERS[base], here)}
            if base in ("f", name.partition(":")[0]):
                entry = {"version": "*"}
            if rng.random() < 0.15:
                entry["optional"] = True
            if rng.random() < 0.15:
                entry["dflags"] = [f"-d-version={rng.choice(VERSIONS)}"]
            # dub 1.40 crashes on the short form inside a configuration.
            is_short = base == name and not is_configuration and rng.random() < 0.5
            key = other.removeprefix(name) if is_short else other
            table.setdefault("dependencies", {})[key] = entry
            if self._configurations[other] and rng.random() < 0.3:
                table.setdefault("subConfigurations", {})[other] = rng.choice(
                    self._configurations[other]
                )
        return table

    def ask_dub(self, root):
        """Returns the versions of the kernel's target in a build of that package, if it has one."""
        dub, top = tools.require("dub"), self.project.root
        base, _, own = root.partition(":")
        command = [dub, "describe", "--skip-registry=all", f"--root={top / FOLDERS[base]}"]
        command += [f"--compiler={dub.with_name('ldc2')}", *[f":{own}"] * bool(own)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=top)
        # The second is a crash, where no configuration fits the platform.
        refusals = ("Could not resolve configuration", "must have a concrete target type")
        assert done.returncode == 0 or any(each in done.stderr for each in refusals), done.stderr
        for file in top.rglob("dub.selections.json"):
            file.unlink()
        self.project.write("dub.selections.json", self._selections)
        for target in json.loads(done.stdout)["targets"] if done.returncode == 0 else ():
            settings = target["buildSettings"]
            if os.path.normpath(top / self.file) in settings["sourceFiles"]:
                flags = [each for each in settings["dflags"] if "version=" in each]
                listed = (each.rpartition("=")[2] for each in settings["versions"] + flags)
                return {name for each in listed for name in each.split(",")}
        return None


def judge(seed, project, set_variable):
    """Returns our answers and dub's. A version on which dub's builds differ has to be unknown."""
    packages = Packages(seed, project)
    set_variable("DUB_HOME", str(project.root / "home"))
    roots = [name for name in FOLDERS if name.partition(":")[0] in ("app", packages.owner[0])]
    roots = roots[: roots.index(packages.owner) + 1]
    builds = [each for each in map(packages.ask_dub, roots) if each is not None]
    answers = {name: {name in each for each in builds} for name in ASKED} if builds else {}
    expected = {name: each.pop() if len(each) == 1 else None for name, each in answers.items()}
    values = project.explain(None, packages.file)["k"]["params"]
    ours = {each["name"]: each["size"] and each["size"] > 2 for each in values}
    return {name: ours[name] for name in expected}, expected


if __name__ == "__main__":
    sys.exit(run_seeds(judge, *map(int, sys.argv[1:])))
