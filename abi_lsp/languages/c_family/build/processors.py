"""libclang is one release of clang, and does not know every GPU that compilers do."""

from gpu_abi.model.targets import Target

_OLDEST_SM = 50
_NEAREST = {
    "sm_107": "sm_103",
    **dict.fromkeys(("gfx1154", "gfx1170", "gfx1171", "gfx1172"), "gfx1153"),
    "gfx11-7-generic": "gfx1153",
    "gfx12-5-generic": "gfx1250",
    **dict.fromkeys(("gfx1310", "gfx13-generic"), "gfx1200"),
}


def parseable_processor(target: Target) -> str | None:
    """Returns the GPU to parse for. `compiler_macros.py` then mends the macros that name it."""
    name = f"sm_{max(target.virtual_sm, _OLDEST_SM)}" if target.sm else target.processor
    return _NEAREST.get(name or "", name)
