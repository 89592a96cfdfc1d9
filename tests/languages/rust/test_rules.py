from tests.projects import offsets, passes

OLDER = {"compiler": "rustc-1.95"}
SETTINGS = "struct Settings { mode: u8, scale: f64, count: u16 }\n"


def kernel(parameters):
    return f'extern "gpu-kernel" fn k({parameters}) {{}}'


def test_a_struct_without_repr_c_is_reordered_and_reported(project):
    text = SETTINGS + kernel("settings: Settings")
    (finding,) = [each for each in project.findings(text, "k.rs") if each.rule == "rust-repr"]
    assert text[slice(*finding.related[0].span[1:])] == "Settings"
    card = project.hover(text.replace("Settings {", "Set$0tings {"), "k.rs")
    assert "16 bytes" in card and card.index("scale") < card.index("count") < card.index("mode")


def test_rust_repr_looks_into_fields_pointers_and_slices(project):
    text = SETTINGS + "#[repr(C)] struct Outer(u8, [Settings; 2]);"
    found = project.check(
        "rust-repr", text + kernel("a: Outer, b: *mut Settings, c: &[Outer]"), "k.rs"
    )
    assert found == [("warning", name) for name in "abc"]


def test_rust_repr_is_quiet_where_the_order_cannot_matter(project):
    text = f"""#[repr(C)] {SETTINGS} struct Unit; struct Newtype(f32, Unit); struct Loose(u8, u32);
    #[repr(transparent)] struct Clear(u32, ()); fn helper(loose: Loose) {{}}"""
    parameters = "a: Settings, b: Unit, c: Newtype, d: Clear, e: core::ops::Range<u32>, f: &[u8]"
    assert project.check("rust-repr", text + kernel(parameters), "k.rs") == []


def test_only_the_older_amd_abi_passes_a_struct_as_a_pointer(project):
    text = f"#[repr(C)] {SETTINGS}" + kernel("settings: Settings, out: *mut f32")
    assert project.check("passed-as-pointer", text, "k.rs", **OLDER) == [("error", "settings")]
    assert project.check("passed-as-pointer", text, "k.rs", compiler="rustc-latest") == []
    assert project.check("passed-as-pointer", text, "k.rs", targets=["sm_80"], **OLDER) == []


def test_slices_split_on_amd_and_empty_types_vanish_everywhere(project):
    text = "struct Marker;" + kernel("data: &[f32], marker: Marker, count: u32")
    assert project.check("split-param", text, "k.rs", **OLDER) == [
        ("hint", "data"),
        ("hint", "marker"),
    ]
    assert project.check("split-param", text, "k.rs", targets=["sm_80"]) == [("hint", "marker")]


def test_u128_is_aligned_to_8_on_amd_and_to_16_on_nvidia(project):
    functions = project.functions(kernel("a: u32, b: u128"), "k.rs", targets=["gfx942", "sm_80"])
    assert list(map(offsets, functions)) == [[0, 8], [0, 16]]


def test_an_over_aligned_struct_is_a_pointer_on_amd_and_an_error_on_nvidia(project):
    text = "#[repr(C, align(32))] struct Line([u64; 4]);" + kernel("first: u32, line: Line")
    assert passes(project.explain(text, "k.rs", **OLDER)["k"]) == ["direct", "pointer"]
    assert project.check("over-aligned-param", text, "k.rs", targets=["sm_80"]) == [
        ("error", "line")
    ]


def test_a_pointer_to_an_unresolved_type_is_quiet_but_unknown(project):
    text = kernel("mesh: *const other::Mesh, light: other::Light, count: u32")
    assert project.check("unresolved-type", text, "k.rs") == [("info", "light")]
    function = project.explain(text, "k.rs")["k"]
    assert offsets(function) == [None, None, None]
