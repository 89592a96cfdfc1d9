"""The crates that the Cargo package around a file can use."""

import re

from abi_lsp.languages.rust.manifests import Purpose, identifier, package_around
from abi_lsp.languages.support import HostLibrary
from abi_lsp.source.snapshot import Snapshot

_NAME = re.compile(r"[\w+.-]+", re.ASCII)  # These names go into generated code.


def libraries_around(snapshot: Snapshot, path: str) -> list[HostLibrary]:
    if not (package := package_around(snapshot, path)):
        return []
    found = {}
    for each in package.dependencies:
        enabling = (
            name for name, wanted in package.features.items() if f"dep:{each.key}" in wanted
        )
        features = tuple(filter(_NAME.fullmatch, enabling)) if each.is_optional else ()
        is_usable = each.purpose is Purpose.NORMAL and not each.platform
        if is_usable and identifier(each.key).isidentifier() and bool(features) == each.is_optional:
            found[each.key] = HostLibrary(each.package, identifier(each.key), features)
    return list(found.values())
