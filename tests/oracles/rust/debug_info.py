"""Reads the layout of each function's parameters out of rustc's debug information."""

import re

_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)$", re.MULTILINE)


def parameter_layouts(module):
    """Each parameter must be wrapped in a tuple, since a basic type states no alignment.

    Gives its size, its alignment, and the offsets of its fields that take any bytes.
    """
    nodes = dict(_NODE.findall(module))

    def follow(node, key):
        found = re.search(rf"\b{key}: (!\d+)", node)
        return nodes[found[1]] if found else ""

    def listed(node, key="elements"):
        return [nodes[name] for name in re.findall(r"!\d+", follow(node, key))]

    def offsets(composite):
        for element in listed(composite):
            if "DW_TAG_variant_part" in element:
                for variant in listed(element):
                    yield from offsets(follow(variant, "baseType"))
            elif "DW_TAG_member" in element and _bytes(element, "size"):
                yield _bytes(element, "offset")

    found = {}
    for node in nodes.values():
        if name := re.match(r'!DISubprogram\(name: "(F\d+)"', node):
            wrappers = listed(follow(node, "type"), "types")
            found[name[1]] = [
                [_bytes(each, "size"), _bytes(each, "align"), list(offsets(wrapped))]
                for each in wrappers
                for wrapped in [follow(listed(each)[0], "baseType")]
            ]
    return found


def _bytes(node, key):
    found = re.search(rf", {key}: (\d+)", node)
    return int(found[1]) // 8 if found else 0
