"""What a name looks like decides nothing: only what the front end says it is."""

D_HEADER = "@compute(CompileFor.deviceOnly) module k; import ldc.dcompute;\n"
BIG = "struct Big { float f[20]; };\n"


def test_an_operator_with_an_angle_bracket_keeps_its_name(project):
    source = """template <class T> struct Box { __device__ bool $0operator<(T) { return true; } };
    template struct Box<int>; template struct Box<char>;"""
    assert project.hover(source).startswith("device function template `operator<` ")


def test_the_instantiations_of_a_d_template(project):
    source = D_HEADER + "@kernel() void $0fill(T)(T t) {} alias a = fill!int; alias b = fill!long;"
    assert project.hover(source, "k.d").startswith("kernel template `fill` ")
    project.write("k.d", source.replace("$0", ""))
    listed = project.run_json("explain", "k.d", "--function", "fill")["functions"]
    assert [each["name"] for each in listed] == ["fill!(int)", "fill!(long)"]


def test_a_finding_names_the_instantiation_unless_it_is_an_operator(project):
    source = f"""{BIG}template <class T> __device__ void operator_of(T, Big first) {{}}
    template <class T> __device__ void operator+(T, Big second) {{}}
    template __device__ void operator_of(int, Big); template __device__ void operator+(int, Big);"""
    messages = [each.message for each in project.findings(source) if each.rule == "register-budget"]
    assert [message.endswith("<int>`)") for message in messages] == [True, False]


def test_parameters_that_one_macro_makes_get_a_finding_each(project):
    source = BIG + "#define K __global__ void k(Big a, Big b) {}\nK"
    assert [each.subject for each in project.findings(source)] == ["a", "b"]


def test_only_a_builtin_that_is_stored_makes_a_template_depend_on_the_host(project):
    source = """template <class T> struct Box { T all[2]; }; template <class T> struct Tag { int n; };
    typedef long Wide; __global__ void k(Box<long> stored, Tag<long> unused, Box<Wide> named) {}"""
    assert project.check("platform-layout", source) == [("hint", "stored")]
