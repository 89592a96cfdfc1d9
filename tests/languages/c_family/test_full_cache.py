"""A full cache must cost time, never an answer."""

import time

from abi_lsp.languages.c_family.parse import precompiled
from abi_lsp.resources.cache import cache_folder, prune_cache
from tests.projects import sizes


def test_pruning_spares_the_header_that_a_new_one_builds_on(project, monkeypatch):
    def size_with(header):
        project.write(header, "#include <vector>\n#include <string>\nstruct S { int a, b; };")
        source = f'#include "{header}"\n__global__ void k(S s) {{}}'
        return sizes(project.explain(source)["k"])

    def drop_what_is_old(_):
        stats = (path.stat() for path in cache_folder().iterdir())
        prune_cache(sum(each.st_size for each in stats if each.st_atime > started))

    # `relatime` records the first read of a file, and no other for a day.
    assert [size_with(f"{n}.h") for n in range(5)] == [[8]] * 5
    time.sleep(0.05)
    started = time.time()
    time.sleep(0.05)
    monkeypatch.setattr(precompiled, "prune_now_and_then", drop_what_is_old)
    assert size_with("last.h") == [8]
