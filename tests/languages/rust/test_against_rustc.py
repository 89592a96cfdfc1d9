"""Expected values here come from running rustc 1.95."""

import pytest

from gpu_abi.model.targets import AMDGPU, NVPTX
from tests.oracles import listings, tools
from tests.oracles.compilers import CompilerCrashed, generate
from tests.oracles.judge import judge
from tests.oracles.rust.family import CONFIGURATIONS, rustc

HEADER = "#![no_std]\n#![feature(abi_gpu_kernel)]\n"


@pytest.mark.parametrize(("seed", "configuration"), list(enumerate(CONFIGURATIONS)), ids=str)
def test_random_signatures_match(seed, configuration):
    tools.require("rustc")
    verdict = judge(configuration, generate(configuration, seed, 200))
    assert verdict.mismatches == {}
    assert min(verdict.tally[f"checked {fact}"] for fact in ("llvm", "layouts", "slots")) > 50


@pytest.mark.parametrize("target", [AMDGPU, NVPTX], ids=lambda target: target.name)
def test_methods_and_unusual_parameters_match(project, target):
    text = f"""{HEADER}
    pub struct Cells<T, const N: usize = 3>([T; N]);
    pub struct Grid {{ width: u16, cells: Cells<f32> }}
    pub trait Real {{ type Value; }}
    impl Real for Grid {{ type Value = f64; }}
    impl Grid {{
        const EDGE: usize = 1 + 0b10;
        #[unsafe(no_mangle)] pub fn by_value(self, edge: [u8; Self::EDGE]) -> Self {{ self }}
        #[unsafe(export_name = "other")] pub extern fn borrowed(&mut self, (a, b): (u8, u32)) {{}}
    }}
    #[unsafe(no_mangle)]
    pub fn r#odd(mut a: <Grid as Real>::Value, #[cfg(test)] b: u8, c: &(dyn Send + Sync)) {{}}
    """
    source = project.write("k.rs", text)
    expected = listings.llvm_signatures(rustc(target, source, "--emit=llvm-ir=-"))
    functions = project.functions(text, "k.rs", targets=[target.name], compiler="rustc-1.95")
    assert {f["symbol"]: f["llvm"] for f in functions} == {
        symbol: facts["llvm"] for symbol, facts in expected.items()
    }


def test_what_crashes_rustc_is_unknown(project):
    text = f"""{HEADER}
    #[repr(C, align(32))] pub struct Line([u32; 8]);
    #[unsafe(no_mangle)] pub extern "gpu-kernel" fn k(line: Line) {{}}"""
    with pytest.raises(CompilerCrashed):
        rustc(NVPTX, project.write("k.rs", text), "--emit=llvm-ir=-")
    (line,) = project.explain(text, "k.rs", targets=["sm_80"])["k"]["params"]
    assert line["pass"] == "unknown" and "rustc crashes" in line["why"]
