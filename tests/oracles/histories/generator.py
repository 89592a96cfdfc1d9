"""Random projects, and random changes to them: to files, links, flags, variables and buffers."""

import json
import os
import random
import shutil
from pathlib import Path

from tests.oracles import tools

FOLDERS = ("src", "include", "include/lib", "vendor", "cpath", "../outside")
NAMES = ("types.h", "real.h", "config.h", "extra.h", "launch.h")
SCALARS = ("char", "short", "int", "float", "double", "long", "long double", "max_align_t")
DEVICE = "defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)"
VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "CUDA_PATH", "ROCM_PATH", "RUSTUP_TOOLCHAIN")


class History:
    """A project in `root`. Each `step` changes one thing about it."""

    def __init__(self, top, seed):
        self.random = chooser = random.Random(seed)
        self.root = top / "my project"
        self.buffers = {}
        self.log = []
        kinds = {"hip": 40, "cu": 40, "cl": 10, "rs": 5, "d": 5}
        (self.suffix,) = chooser.choices(list(kinds), list(kinds.values()))
        self.has_real_sdk = self.suffix in ("hip", "cu") and chooser.random() < 0.06
        self.uses_library = self.suffix in ("hip", "cu") and chooser.random() < 0.12
        self.settings = {"sdk": "none", "flags": []}
        for folder in (*FOLDERS, ".git"):
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        self.sources = [f"src/k{n}.{self.suffix}" for n in range(2)]
        if self.suffix in ("rs", "d"):
            self._steps = [self._edit_source, self._change_module, self._change_package]
            self._steps += [self._change_module, self._toggle_buffer]
            self._change_module()
        else:
            self._steps = [
                *[self._edit_source, self._write_header, self._write_header] * 2,
                *(self._delete_header, self._link_header, self._link_folder, self._toggle_buffer),
                *(self._change_flags, self._change_database, self._change_variable),
                *(self._change_sdk, self._edit_body, self._edit_body, self._swap_headers),
                *(self._toggle_optional_header, self._change_variable, self._save_again),
            ]
            for name in NAMES:
                self._write_header(name, "include/lib")
                self._write_header(name, chooser.choice(["include", "cpath", "vendor"]))
            self._link_folder()
            self._change_sdk()
        for source in self.sources:
            self._edit_source(source)

    def step(self):
        self.random.choice(self._steps)()

    def files(self):
        """Those worth asking about, in a random order."""
        headers = [p for p in self._headers() if p.endswith("launch.h") and self.text(p)]
        files = [str(self.root / name) for name in self.sources] + headers[:1]
        return self.random.sample(files, len(files))

    def text(self, path):
        for name, text in self.buffers.items():
            if os.path.realpath(name) == os.path.realpath(path):
                return text
        return Path(path).read_bytes() if Path(path).is_file() else b""

    def _write(self, name, text):
        """Into the file's buffer if it has one."""
        path = Path(os.path.normpath(self.root / name))
        self.log.append(f"--- {name}\n{text}")
        encoded = text.replace("\n", self.random.choice(["\n"] * 5 + ["\r\n"])).encode()
        if str(path) in self.buffers:
            self.buffers[str(path)] = encoded
        elif path.parent.is_dir():
            if self.random.random() < 0.5 or not path.is_file():
                path.unlink(missing_ok=True)  # Editors replace a file, or write into it.
            path.write_bytes(encoded)

    def _headers(self):
        places = (os.path.normpath(self.root / f / name) for f in FOLDERS for name in NAMES)
        return [place for place in places if os.path.lexists(place)]

    def _include(self, name):
        pick = self.random.choice
        spelt = pick([name] * 12 + [f"lib/{name}", f"../include/{name}", f"linked/{name}"])
        written = pick([f'"{spelt}"'] * 2 + [f"<{spelt}>"])
        macro = f"HEADER_{name[:-2]}"
        forms = [
            *[f"#include {written}"] * 6,
            f"#undef {macro}\n#define {macro} {written}\n#include {macro}",
            f"#if __has_include({written})\n#include {written}\n#endif",
            f"#define HAS(x) __has_include(x)\n#if HAS({written})\n#define WIDE\n#endif",
            f"#undef {macro}\n#define {macro} {written}\n#if __has_include({macro})\n#define WIDE\n#endif",
            f'#pragma push_macro("COUNT")\n#undef COUNT\n#include {written}\n#pragma pop_macro("COUNT")',
            f"#pragma pack(push, 1)\n#include {written}\n#pragma pack(pop)",
            f"#ifdef WIDE\n#include {written}\n#endif",
        ]
        return pick(forms) + "\n"

    def _probe(self):
        pick = self.random.choice
        written = pick(['"optional.h"', "<optional.h>", "<lib/optional.h>"])
        tests = [
            *[f"#if __has_include({written})"] * 3,
            *[f"#define PROBE(x) __has_include(x)\n#if PROBE({written})"] * 2,
            f"#define OPTIONAL {written}\n#if __has_include(OPTIONAL)",
        ]
        return f"{pick(tests)}\n#define MARK_optional 2\n#endif\n"

    def _toggle_optional_header(self):
        for folder in self.random.sample(FOLDERS, 3):
            path = self.root / folder / "optional.h"
            self.log.append(f"--- toggled {path}")
            path.unlink() if path.exists() else path.touch()

    def _header_text(self, name):
        pick, is_cxx = self.random.choice, self.suffix != "cl"
        scalars = SCALARS if is_cxx else SCALARS[:6]
        one, other = pick(scalars), pick(scalars)
        condition = pick(["defined(WIDE)", DEVICE, "COUNT > 3", "__INCLUDE_LEVEL__ > 1", "0", "0"])
        bodies = {
            "config.h": [
                f"#define COUNT {pick([1, 3, 9])}\n",
                "#define WIDE\n",
                "#undef WIDE\n",
                *['#pragma push_macro("WIDE")\n#define WIDE\n'] * 2,
            ],
            "real.h": [
                f"typedef {one} Real;\n",
                f"#if {condition}\ntypedef {one} Real;\n#else\ntypedef {other} Real;\n#endif\n",
                f"#define Real {one}\n",
                f"#if __has_include_next(<real.h>)\n#include_next <real.h>\n#else\ntypedef {one} Real;\n#endif\n",
            ],
            "types.h": [
                self._include("real.h")
                + "#ifndef COUNT\n#define COUNT 2\n#endif\n"
                + f"typedef struct S {{ {one} tag; Real cells[COUNT]; {other} last;\n"
                + "__device__ void set(int i) { cells[i] = 0; }\n" * is_cxx
                + "} S;\n"
            ],
            "extra.h": [
                "",
                f"#if {condition}\n#pragma pack(2)\n#endif\n",
                "enum { FIRST = __COUNTER__ };\n",
                "void broken() { missing(1); }\n",
                "void packs() {\n#pragma pack(1)\n}\n",
                *["namespace open {\n", "}\n", "template <class Unused>\n"] * is_cxx,
                *['#pragma clang attribute push(__attribute__((device)), apply_to = function)\n'] * is_cxx,
            ],
            "launch.h": [
                self._include("types.h")
                + (
                    "template <class F> __global__ void run(F f, S s) {}\n"
                    "template <class F> void launch(F f) { run<<<1, 1>>>(f, S()); }\n"
                    if is_cxx
                    else "void helper(S s, S t) {}\n"
                )
            ],
        }  # fmt: skip
        body = pick(bodies[name])
        # Every text has a number of its own, so that an answer shows which was read.
        body += (
            f"#undef MARK_{name[:-2]}\n#define MARK_{name[:-2]} {self.random.randrange(2, 200)}\n"
        )
        if name != "config.h" and is_cxx:
            body = "#include <stddef.h>\n" + body
        guard = f"GUARD_{name[:-2].upper()}"
        guarded = f"#ifndef {guard}\n#define {guard}\n{body}#endif\n"
        return pick([f"#pragma once\n{body}", guarded, guarded, body])

    def _source_text(self):
        chooser, pick = self.random, self.random.choice
        if self.suffix == "rs":
            kernel = (
                f'#[no_mangle] pub extern "gpu-kernel" fn k(a: u{pick([8, 32])}, s: types::S) {{}}'
            )
            return f'#[path = "types.rs"] mod types;\n{kernel}\n'
        if self.suffix == "d":
            head = "@compute(CompileFor.deviceOnly) module k;\nimport ldc.dcompute, types;\n"
            return head + f"@kernel() void k({pick(['byte', 'int'])} a, S s) {{}}\n"
        lines = [self._include(name) for name in NAMES if chooser.random() < 0.7]
        lines += chooser.sample(
            ["#define WIDE\n", "#define COUNT 5\n", "// A note.\n", "int n();\n"], 1
        )
        lines += [self._probe()]
        if self.uses_library:
            lines += [f"#include <{pick(['cstdint', 'utility', 'cstdio', 'array'])}>\n"]
        chooser.shuffle(lines)
        lines += ["int again();\n", self._include(pick(NAMES))] * (chooser.random() < 0.5)
        lines += chooser.sample(
            [*['#pragma pop_macro("WIDE")\n'] * 4, "#pragma clang attribute pop\n", *[""] * 5], 1
        )
        lines += [
            "#ifndef BUFSIZ\n#define BUFSIZ 64\n#endif\ntypedef struct { char c[BUFSIZ + __COUNTER__]; } B;\n"
        ]
        lines += ["#ifdef WIDE\ntypedef double W;\n#else\ntypedef float W;\n#endif\n"]
        for mark in (f"MARK_{name[:-2]}" for name in (*NAMES, "optional.h")):
            lines += [f"#if !defined({mark}) || !{mark}\n#undef {mark}\n#define {mark} 1\n#endif\n"]
            lines += [f"typedef struct {{ char c[{mark}]; }} Has_{mark};\n"]
            lines += [
                f"{'kernel' if self.suffix == 'cl' else '__global__'} void of_{mark}(Has_{mark} m) {{}}\n"
            ]
        if self.suffix == "cl":
            return "".join(lines) + "kernel void k(char c, S s, W w, B b) { /*body*/ }\n"
        lines += [
            "__global__ void k(char c, S s, W w, B b) { s.set(c); /*body*/ }\n",
            "void plain(S s, S t) {}\n__device__ void spill(S s, S t, B b) {}\n",
            "template <class T> __global__ void each(T t) {}\n",
            "struct Own { W w; void go() { launch([=] __device__() { return w; }); } };\n",
            f"void host() {{ each<<<1, 1>>>({pick(['S', 'W', 'B'])}()); }}\n",
        ]  # fmt: skip
        return "".join(lines)

    def _edit_source(self, name=None):
        self._write(name or self.random.choice(self.sources), self._source_text())

    def _edit_body(self):
        name = self.random.choice(self.sources)
        statement = self.random.choice(["c++;", "b.c[c] = 0;", "k(", "// long double\n", "{"])
        text = self.text(self.root / name).decode().replace("\r", "")
        self._write(name, text.replace("/*body*/", f"{statement} /*body*/"))

    def _write_header(self, name=None, folder=None):
        folder = folder or self.random.choice(("src", *FOLDERS))
        name = name or self.random.choice(NAMES)
        self._write(f"{folder}/{name}", self._header_text(name))

    def _delete_header(self):
        for path in self._some_header():
            self.log.append(f"--- deleted {path}")
            Path(path).unlink()

    def _save_again(self):
        """The same bytes, at another time."""
        for path in filter(os.path.isfile, self._headers()):
            if path in self.buffers:
                Path(path).write_bytes(self.buffers.pop(path))
            os.utime(path, (self.random.randrange(10**9),) * 2)
        self.log.append("--- saved every header again")

    def _swap_headers(self):
        """A file that is moved into place keeps its old time."""
        for path in self._some_header():
            place = self.root / self.random.choice(FOLDERS) / Path(path).name
            self.log.append(f"--- moved {path} to {place}")
            Path(path).replace(place)

    def _link_header(self):
        for target in self._some_header():
            link = self.root / self.random.choice(FOLDERS) / Path(target).name
            if os.path.normpath(link) not in (target, os.path.realpath(target)):
                is_hard = self.random.random() < 0.3 and Path(target).is_file() and not self.buffers
                self.log.append(f"--- {'hard ' * is_hard}link {link} to {target}")
                link.unlink(missing_ok=True)
                if not is_hard:
                    link.symlink_to(target)
                elif Path(target).is_file():
                    link.hardlink_to(os.path.realpath(target))

    def _link_folder(self):
        link, target = self.root / "src/linked", self.random.choice(FOLDERS[1:])
        self.log.append(f"--- src/linked leads to {target}")
        link.unlink(missing_ok=True)
        link.symlink_to(self.root / target)

    def _some_header(self):
        headers = [path for path in self._headers() if path not in self.buffers]
        return self.random.sample(headers, min(1, len(headers)))

    def _toggle_buffer(self):
        if self.buffers and self.random.random() < 0.4:
            path, text = self.buffers.popitem()
            self.log.append(f"--- closed {path}")
            if self.random.random() < 0.5 and Path(path).is_file():
                Path(path).write_bytes(text)
        elif self.suffix in ("rs", "d"):
            self.buffers[str(self.root / f"src/types.{self.suffix}")] = b""
            self._change_module()
        else:
            opened = set(map(self._identity, self.buffers))
            for path in self._some_header():
                if Path(path).is_file() and self._identity(path) not in opened:
                    self.buffers[path] = self._header_text(Path(path).name).encode()
                    self.log.append(f"--- buffer {path}\n{self.buffers[path].decode()}")

    @staticmethod
    def _identity(path):
        return Path(path).stat().st_ino if Path(path).exists() else path

    def _flags(self):
        folders = [
            f"-I{self.root / folder}" for folder in (*FOLDERS, "src/linked", "src/linked/..")
        ]
        others = ["-DWIDE", "-DCOUNT=4", "-fpack-struct=2", "-std=c++20", "-includeconfig.h"]
        flags = self.random.sample(folders, 3) + self.random.sample(
            others, self.random.randrange(2)
        )
        return [
            word for flag in flags for word in flag.replace("-include", "-include\0").split("\0")
        ]

    def _change_flags(self):
        self.settings["flags"] = self._flags()
        self.log.append(f"--- flags {self.settings['flags']}")

    def _change_database(self):
        for old in ("build", "cmake-build-debug"):
            shutil.rmtree(self.root / old, ignore_errors=True)
        (self.root / "compile_flags.txt").unlink(missing_ok=True)
        place = self.random.choice(["build", "cmake-build-debug", "compile_flags.txt", None])
        if place == "compile_flags.txt":
            self._write(place, "\n".join(self._flags()))
        elif place:
            (self.root / place).mkdir()
            entries = [
                {"directory": str(self.root), "file": name, "arguments": ["cc", *self._flags()]}
                for name in self.sources[: self.random.choice([1, 2])]
            ]
            self._write(f"{place}/compile_commands.json", json.dumps(entries))

    def _change_variable(self):
        name = self.random.choice(VARIABLES[:2])
        os.environ[name] = str(self.root / self.random.choice(FOLDERS))
        self.log.append(f"--- {name}={os.environ[name]}")

    def _change_sdk(self):
        """None, one that does not parse, or a real one."""
        broken = self.root / "../broken sdk"
        choices = ["none"] * 8 + [str(broken)] * self.uses_library
        if self.has_real_sdk:
            name = "hip-headers" if self.suffix == "hip" else "cuda-headers"
            choices = ["none", *[str(tools.require(name))] * 3]
        (broken / "hip").mkdir(parents=True, exist_ok=True)
        for header in ("cuda_runtime.h", "hip/hip_runtime.h"):
            (broken / header).write_text("#error too new\n")
        self.settings["sdk"] = self.random.choice(choices)
        self.log.append(f"--- sdk {self.settings['sdk']}")

    def _change_module(self):
        pick = self.random.choice
        if self.suffix == "rs":
            fields = (
                f'a: u{pick([8, 16, 64])}, #[cfg(feature = "wide")] b: f64, c: [u8; {pick([1, 9])}]'
            )
            self._write("src/types.rs", f"#[repr(C)] pub struct S {{ {fields} }}\n")
        else:
            fields = f"{pick(['byte', 'long'])} a; version (Wide) double b; byte[{pick([1, 9])}] c;"
            name = pick(["src/types.d", "src/types.di", "include/types.d"])
            self._write(name, f"module types;\nstruct S {{ {fields} }}\n")

    def _change_package(self):
        pick = self.random.choice
        if self.suffix == "d":
            recipe = {"name": "k", "importPaths": ["include"], "versions": pick([[], ["Wide"]])}
            self._write("dub.json", json.dumps(recipe))
        elif pick([True, False]):
            self._write("rust-toolchain", pick(["1.95.0", "nightly", "1.120.0"]))
        else:
            default = pick(['"wide"', ""])
            features = f"[features]\ndefault = [{default}]\nwide = []\n"
            self._write("Cargo.toml", f'[package]\nname = "k"\n{features}')
