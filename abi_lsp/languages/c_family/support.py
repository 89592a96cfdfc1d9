"""The C family, as the registry lists it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from abi_lsp.languages.c_family.build.dialects import (
    C_FAMILY_SUFFIXES,
    GPU_SUFFIXES,
    is_included_only,
)
from abi_lsp.languages.c_family.build.include_graph import all_includers
from abi_lsp.languages.c_family.build.toolchains import CFamilyBuilds
from abi_lsp.languages.c_family.host_files import host_code, may_be_host, other_model, parsed_links
from abi_lsp.languages.c_family.module_texts import may_define_kernel, may_hold_kernel
from abi_lsp.languages.c_family.run_time_sources import for_newest_gpu, sources_of
from abi_lsp.languages.reading import ParseRequest, Reading
from abi_lsp.languages.support import RunTimeSources, Support

if TYPE_CHECKING:
    from abi_lsp.languages.rewriting import Rewrites


def _reader() -> Callable[[ParseRequest], Reading]:
    from abi_lsp.languages.c_family.reading import ClangReading

    return ClangReading


def _rewrites() -> "Rewrites":
    from abi_lsp.languages.c_family.rewrite.offers import REWRITES

    return REWRITES


C_FAMILY = Support(
    C_FAMILY_SUFFIXES,
    CFamilyBuilds(),
    _reader,
    _rewrites,
    parsed_links,
    host_code,
    may_be_host=may_be_host,
    is_included_only=is_included_only,
    includers=all_includers,
    other_model=other_model,
    device_suffixes=GPU_SUFFIXES,
)
RUN_TIME_SOURCES = RunTimeSources(sources_of, for_newest_gpu, may_define_kernel, may_hold_kernel)
