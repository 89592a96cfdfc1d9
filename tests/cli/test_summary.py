"""`abi-lsp summary`."""

SOURCE = """
struct Table { float all[1000]; };
struct Loose { bool a; double b; bool c; };
struct Rows { float cells[20]; };
__global__ void small(int n) {}
__global__ void large(Table table) {}
__global__ void loose(Loose first, Loose second) {}
__global__ void wide(int n, __int128 wide) {}
__global__ void vague(Missing m) {}
__device__ Rows operator|(Rows left, int right) { return left; }
__device__ void cheap(int n) {}
"""
TARGETS = ("--target", "gfx90a", "--target", "sm_90")


def test_the_rankings(project):
    project.write("k.hip", SOURCE)
    found = project.run_json("summary", ".", *TARGETS)
    assert (found["kernels"], found["kernels_answered"], found["device_functions"]) == (5, 4, 2)
    assert [each["name"] for each in found["nearest_limit"]] == ["large", "loose", "wide", "small"]
    assert found["nearest_limit"][0].items() >= {"size": 4000, "limit": 4096, "line": 6}.items()
    assert [(each["name"], each["padding"]) for each in found["most_padding"]] == [
        ("loose", 28),
        ("wide", 12),
    ]
    assert [(each["name"], each["memory_bytes"]) for each in found["spills"]] == [("operator|", 80)]
    assert [each["sizes"] for each in found["target_differences"]] == [{"gfx90a": 24, "sm_90": 32}]

    text = project.run("summary", ".", *TARGETS, "--top", "1").stdout
    assert "1 kernel cannot be ranked" in text
    assert "Kernels nearest to their limit (1 of 4)" in text
    assert (
        "| `operator\\|` | k.hip:10 |"
        in project.run("summary", ".", *TARGETS, "--format", "markdown").stdout
    )
