"""Random Cargo workspaces, judged by the commands that `cargo check` would give rustc.

Every crate has a struct with one field for each `cfg` option, so its size spells which are set.

    python -m tests.oracles.rust.workspaces FIRST_SEED COUNT
"""

import json
import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.oracles import tools
from tests.oracles.package_builds import run_seeds

TRIPLES = {"amdgcn-amd-amdhsa": "gfx90a gfx1100 gfx950", "nvptx64-nvidia-cuda": "sm_75 sm_86 sm_90"}
LOCAL, PUBLISHED = ["app", "m", "n", "o"], ["p", "q", "r"]
NAMES = LOCAL + PUBLISHED
OPTIONS = [f'feature="{name}"' for name in ("default", "a", "b", "c", *NAMES[1:])]
CONDITIONS = [
    *TRIPLES,
    *("x86_64-unknown-linux-gnu", "cfg(unix)", "cfg(not(windows))", "cfg(all())", "cfg(fancy)"),
    *('cfg(target_os = "cuda")', 'cfg(any(windows, target_arch = "amdgpu"))', "cfg(not(fancy))"),
    'cfg(all(target_pointer_width = "64", not(target_vendor = "amd")))',
]
# Stands in for rustc: it answers Cargo's questions, and only notes a compilation.
WRAPPER = """#!/bin/sh
case "$*" in *--print*|*-vV*) exec "$@";; esac
(printf '%s\\37' "$CARGO_MANIFEST_DIR" "$@"; echo) > "$LOG/$$"
"""


def toml(value):
    """With the line breaks and trailing commas that only TOML 1.1 allows."""
    if not isinstance(value, dict):
        return json.dumps(value)
    return "{\n" + "".join(f"{json.dumps(k)} = {toml(v)},\n" for k, v in value.items()) + "}"


class Workspace:
    def __init__(self, seed, project):
        self.rng, self.project = random.Random(seed), project
        self.triple = self.rng.choice(list(TRIPLES))
        self.environment = {}
        self.marks = {}  # By a package's folder: what the copy adds to its struct's size.
        self.crates = {}  # Those that `app` can name, with the package of each.
        self._shape = self.rng.choice(("alone", "rooted", "virtual", "elsewhere"))
        self._macros = {name for name in NAMES[1:] if self._chance(0.08)}
        self._libraries = {name: f"{name}_lib" for name in NAMES[1:] if self._chance(0.2)}
        self._shared = {}
        self._root = {"alone": "app", "rooted": "app", "virtual": ".", "elsewhere": "w"}[
            self._shape
        ]
        self._write()

    def _chance(self, probability):
        return self.rng.random() < probability

    def _write(self):
        rng = self.rng
        folders = {name: name if name in LOCAL else f"vendor/{name}" for name in NAMES}
        manifests = {folder: self._manifest(name, folder) for name, folder in folders.items()}
        root = manifests.setdefault(self._root, {})
        if self._shape != "alone":
            members = [os.path.relpath(name, self._root) for name in LOCAL]
            root["workspace"] = {"members": members, "dependencies": self._shared}
            root["workspace"]["exclude"] = ["vendor", "forks", *rng.sample(LOCAL, 1)]
            for name in LOCAL if self._shape != "virtual" else ():
                if name != self._root:
                    manifests[name]["package"]["workspace"] = f"../{self._root}"
        if self._chance(0.6):
            root.get("workspace", root.get("package"))["resolver"] = rng.choice("123")
        near, far = self._settings(), self._settings()
        near.setdefault("build", {})["target"] = self.triple
        far["source"] = {"crates-io": {"replace-with": "v"}, "v": {"directory": "vendor"}}
        if self._chance(0.6):
            self._override(manifests, root, near)
        if self._chance(0.3):
            self._save("app/.cargo/more.toml", self._settings())
            near["include"] = ["more.toml", {"path": "absent.toml", "optional": True}]
        self._save("app/.cargo/config.toml", near)
        self._save(".cargo/config.toml", far)
        for folder, manifest in manifests.items():
            self._save(f"{folder}/Cargo.toml", manifest)
            if "package" in manifest:
                self._write_source(folder)
        variables = ("RUSTFLAGS", "CARGO_BUILD_RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS")
        for name in (*variables, f"CARGO_TARGET_{self.triple.upper()}_RUSTFLAGS".replace("-", "_")):
            if self._chance(0.07):
                self.environment[name] = ("\x1f" if "ENCODED" in name else " ").join(self._flags())

    def _save(self, path, table):
        def value(each):
            is_tables = isinstance(each, list) and any(isinstance(e, dict) for e in each)
            return f"[{', '.join(map(toml, each))}]" if is_tables else toml(each)

        self.project.write(path, "".join(f"{key} = {value(each)}\n" for key, each in table.items()))

    def _override(self, manifests, root, settings):
        rng, name = self.rng, self.rng.choice(PUBLISHED)
        way = rng.choice(("patch", "patch", "setting", "elsewhere", "replace", "paths"))
        folder = f"forks/{name}"
        original = manifests[f"vendor/{name}"]
        version = rng.choice(("1.0.0", "1.1.0", "2.0.0", "1.2.0-rc.1"))
        version = "1.0.0" if way in ("replace", "paths") else version
        package = original["package"] | {"version": version}
        manifests[folder] = original | {"package": package}
        entry = {"path": os.path.relpath(folder, "app" if way == "setting" else self._root)}
        patches = {name: entry} if self._chance(0.7) else {"fork": entry | {"package": name}}
        if way == "paths":
            settings["paths"] = [rng.choice(("../forks", f"../{folder}"))]
        elif way == "replace":
            root["replace"] = {f"{name}{rng.choice(':@')}1.0.0": entry}
        else:
            source = "https://example.invalid/other" if way == "elsewhere" else "crates-io"
            (settings if way == "setting" else root)["patch"] = {source: patches}

    def _flags(self):
        rng = self.rng
        processor = rng.choice(TRIPLES[self.triple].split())
        choices = [
            *(["--cfg", rng.choice(OPTIONS[:4])], [f"--cfg={rng.choice(OPTIONS[:4])}"]),
            *(["--cfg", "fancy"], ["-Copt-level=2"], ["-A", "warnings"]),
            *(["-C", f"target-cpu={processor}"], [f"-Ctarget_cpu={processor}"]),
            ["--codegen", f"target-cpu={processor}"],
        ]
        return [word for flag in rng.sample(choices, rng.randint(0, 3)) for word in flag]

    def _settings(self):
        keys = self.rng.sample(CONDITIONS, self.rng.randint(0, 3))
        settings = {"target": {key: {"rustflags": self._flags()} for key in keys}}
        return settings | ({"build": {"rustflags": self._flags()}} if self._chance(0.5) else {})

    def _manifest(self, name, folder):
        rng, later = self.rng, NAMES[NAMES.index(name) + 1 :]
        edition = rng.choice(("2018", "2021", "2024"))
        manifest = {"package": {"name": name, "version": "1.0.0", "edition": edition}}
        manifest["lib"] = {"proc-macro": name in self._macros}
        manifest["lib"] |= {"name": self._libraries[name]} if name in self._libraries else {}
        entries = []
        for other in rng.sample(later, min(len(later), rng.randint(1, 4) + 2 * (name == "app"))):
            is_renamed, is_optional = self._chance(0.2), False
            key = f"{other}-2" if is_renamed else other
            places = [(rng.choice(("", "", *CONDITIONS[:: rng.randint(1, 9)])), "")]
            places = [("", "")] if self._chance(0.6) else places
            places += [(rng.choice(("", *CONDITIONS)), "")] * self._chance(0.3)
            places += [("", rng.choice(("build-", "dev-")))] * self._chance(0.4)
            for platform, kind in dict.fromkeys(places[self._chance(0.1) :] or places):
                entry = self._dependency(name, other, key, edition)
                if kind != "dev-" and self._chance(0.4):
                    entry["optional"] = is_optional = True
                table = manifest.setdefault("target", {}).setdefault(platform, {})
                (table if platform else manifest).setdefault(f"{kind}dependencies", {})[key] = entry
                manifest["target"].pop("", None)
                entries += [f"{key}/{rng.choice('abc')}"] * (kind != "dev-")
            if is_optional:
                entries += [f"{key}?/{rng.choice('abc')}", rng.choice((key, f"dep:{key}"))]
            if name == "app" and other not in self._macros:
                crate = key.replace("-", "_") if is_renamed else self._libraries.get(other, other)
                self.crates[crate] = other
        if name == "app" and self._chance(0.15):
            itself = {"path": ".", "features": [rng.choice("abc")]}
            manifest.setdefault("dev-dependencies", {})["app"] = itself
        manifest["features"] = {
            feature: [each for each in (*entries, *others) if self._chance(0.25)]
            for feature, others in (("default", "abc"), ("a", "bc"), ("b", "c"), ("c", ""))
            if feature != "default" or self._chance(0.85)
        }
        return manifest

    def _dependency(self, user, name, key, edition):
        def settings():
            found = {"features": self.rng.sample("abc", self.rng.randint(0, 1))}
            return found | ({"default-features": self._chance(0.3)} if self._chance(0.6) else {})

        def source(base):
            found = {"path": os.path.relpath(name, base)} if name in LOCAL else {"version": "1"}
            return found | ({"package": name} if key != name else {})

        if user in PUBLISHED or self._shape == "alone" or self._chance(0.5):
            return source(user) | settings()
        shared, own = self._shared.setdefault(key, source(self._root) | settings()), settings()
        if edition == "2024" and shared.get("default-features", True):
            own.pop("default-features", None)  # Cargo 1.95 refuses to turn them off here.
        return own | {"workspace": True}

    def _write_source(self, folder):
        self.marks[folder] = mark = len(self.marks) << len(OPTIONS)
        fields = (f"#[cfg({each})] f{bit}: [u8; {1 << bit}]," for bit, each in enumerate(OPTIONS))
        text = f"pub struct Options {{ mark: [u8; {mark}], {' '.join(fields)} }}\n"
        if folder == "app":
            listed = "".join(f", {crate}: {crate}::Options" for crate in self.crates)
            text += f'pub extern "gpu-kernel" fn k(app: Options{listed}) {{}}\n'
        self.project.write(f"{folder}/src/lib.rs", text)
        self.project.write(f"{folder}/.cargo-checksum.json", '{"files": {}}')


def ask_cargo(workspace):
    """Returns the size of each struct that `app` can name, and its `target-cpu`."""
    root, rustc = workspace.project.root, tools.require("rustc")
    (root / "log").mkdir()
    workspace.project.write("wrapper", WRAPPER).chmod(0o755)
    environment = os.environ | workspace.environment | {"RUSTC": str(rustc), "LOG": f"{root}/log"}
    environment |= {"RUSTC_WRAPPER": f"{root}/wrapper", "CARGO_HOME": f"{root}/home"}
    command = [rustc.with_name("cargo"), "check", "--offline", "--package=app", "--jobs=1"]
    done = subprocess.run(
        command, cwd=root / "app", env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{shlex.join(map(str, command))}\n{done.stderr}"
    compiled = {}
    for file in (root / "log").iterdir():
        folder, *words = file.read_text().split("\x1f")
        if workspace.triple in words:
            compiled[os.path.relpath(folder, root)] = " ".join(words)

    def size(package):
        (folder,) = (each for each in compiled if Path(each).name == package)
        options = re.findall(r"--cfg[ =](\S+)", compiled[folder])
        bits = (1 << bit for bit, each in enumerate(OPTIONS) if each in options)
        return workspace.marks[folder] + sum(bits)

    linked = re.findall(r"--extern (\w+)", compiled["app"])
    sizes = {crate: size(package) for crate, package in workspace.crates.items() if crate in linked}
    processors = re.findall(r"target[-_]cpu=(\S+)", compiled["app"])
    default = "gfx942" if workspace.triple.startswith("amd") else "sm_80"
    return {"app": size("app"), **sizes, "processor": processors[-1] if processors else default}


def judge(seed, project, set_variable):
    """Returns our answers and Cargo's, by the same keys."""
    workspace = Workspace(seed, project)
    expected = ask_cargo(workspace)
    for name, value in workspace.environment.items():
        set_variable(name, value)
    kernel = project.explain(None, "app/src/lib.rs", compiler="rustc-latest")["k"]
    ours = {each["name"]: each["size"] for each in kernel["params"]}
    ours["processor"] = kernel["processor"]
    return {key: ours[key] for key in expected}, expected


if __name__ == "__main__":
    sys.exit(run_seeds(judge, *map(int, sys.argv[1:])))
