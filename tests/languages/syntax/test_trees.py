from abi_lsp.languages.rust.parsing import RUST
from abi_lsp.languages.syntax.trees import parse


def test_offsets_count_the_byte_order_mark():
    tree = parse(RUST, "a.rs", b"\xef\xbb\xbfstruct A;")
    assert not tree.root.has_error
    assert tree.span(tree.root.named_child(0)) == ("a.rs", 3, 12)
