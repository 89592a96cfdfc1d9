from abi_lsp.languages.rust.parsing import RUST
from abi_lsp.languages.syntax.trees import TreeCache, parse


def test_offsets_count_the_byte_order_mark():
    tree = parse(RUST, "a.rs", b"\xef\xbb\xbfstruct A;")
    assert not tree.root.has_error
    assert tree.span(tree.root.named_child(0)) == ("a.rs", 3, 12)


def test_a_file_is_parsed_again_only_once_it_differs(tmp_path):
    file, cache = tmp_path / "a.rs", TreeCache(RUST)
    file.write_text("struct A;")
    first = cache.read(str(file), {})
    assert cache.read(str(file), {}) is first
    assert cache.read(str(file), {str(file): b"struct B;"}).text == b"struct B;"
    assert cache.read(str(file), {}).text == b"struct A;"
    file.write_text("struct Longer;")
    assert cache.read(str(file), {}).text == b"struct Longer;"


def test_a_missing_file_or_a_folder_has_no_tree(tmp_path):
    cache = TreeCache(RUST)
    assert cache.read(str(tmp_path / "a.rs"), {}) is None
    assert cache.read(str(tmp_path), {}) is None
