"""The plugin in real Neovim, with nothing but its folder on the runtime path."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.editors.samples import CUDARC_HOST, CUPY_HOST, MANY_KERNELS, REPOSITORY, SAMPLES
from tests.oracles.tools import require

PLUGIN = REPOSITORY / "editors/nvim"
USER = Path(__file__).with_name("neovim_user.lua")


@pytest.fixture
def neovim(project, environment, tmp_path):
    """Runs a Lua script, and gives what it returns."""
    program = require("nvim")
    shutil.copytree(REPOSITORY / "examples", project.root, dirs_exist_ok=True)
    for sample in SAMPLES:
        project.write(sample.name, sample.text)

    def run(script):
        answer, file = tmp_path / "answer.json", tmp_path / "script.lua"
        file.write_text(
            f"local user = dofile([[{USER}]])\n"
            f"local seen = (function()\n{script}\nend)()\n"
            f"vim.fn.writefile({{ vim.json.encode(seen) }}, [[{answer}]])"
        )
        load = ["--cmd", f"lua vim.opt.runtimepath:prepend([[{PLUGIN}]])"]
        done = subprocess.run(
            [program, "--clean", "--headless", "-n", *load, "-l", file],
            cwd=project.root,
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        assert "stack traceback" not in done.stderr
        return json.loads(answer.read_text())

    return run


@pytest.mark.parametrize(
    ("name", "kernel", "by_reference", "over_budget"),
    [("particles.hip", "integrate", "body", "right"), ("rays.cl", "trace", "ray", "view")],
)
def test_the_examples_get_diagnostics_and_a_card(neovim, name, kernel, by_reference, over_budget):
    *marked, card = neovim(f"""
        user.open('{name}')
        return {{ user.marked('kernel-byref'), user.marked('register-budget'), user.hover('{kernel}') }}
    """)
    assert marked == [by_reference, over_budget]
    assert card.startswith(f"kernel `{kernel}` · gfx942 · clang 23")
    assert "byref, constant addrspace(4)" in card
    assert "data:image" not in card


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_every_feature_in_every_language(project, neovim, sample):
    shutil.rmtree(project.root)  # A fix is refused beside what may be a copy of its struct.
    project.write(sample.name, sample.text)
    project.write("abi-lsp.toml", 'compiler = "rustc-latest"')
    marked, card, switched, fixed = neovim(f"""
        user.open('{sample.name}')
        local marked, card = user.marked('padding'), user.hover('integrate')
        vim.cmd.AbiShow()
        user.split('{sample.default_target}')
        vim.cmd.AbiTarget('{sample.other_target}')
        local switched = user.split('{sample.other_target}')
        user.fix('Body', '{sample.fix}')
        user.go_to('Body')
        return {{ marked, card, switched, user.split('{sample.fixed_text}') }}
    """)
    assert marked == "Body"
    assert card.startswith(f"kernel `integrate` · {sample.default_target}")
    assert "44 bytes of arguments, 18 of them padding" in card
    assert switched.startswith(f"kernel `integrate` · {sample.other_target}")
    assert fixed.startswith("struct `Body`")


def test_a_python_launch_is_checked_and_plain_python_starts_nothing(project, neovim):
    project.write("plain.py", "print(1)\n")
    project.write("clip.py", CUPY_HOST)
    clients, marked, card = neovim("""
        vim.cmd.edit('plain.py')
        vim.wait(300)
        local clients = #vim.lsp.get_clients({ _uninitialized = true })
        user.open('clip.py')
        return { clients, user.marked('launch-arg-mismatch'), user.hover('ones') }
    """)
    assert (clients, marked) == (0, "0.5")
    assert card.startswith("launch of `clip` · CuPy · 1 argument is wrong")


def test_a_rust_launch_is_checked_and_its_name_leads_to_the_kernel(project, neovim):
    project.write("fade.rs", CUDARC_HOST)
    marked, card, line = neovim("""
        user.open('fade.rs')
        local marked, card = user.marked('launch-arg-mismatch'), user.hover('5f64')
        vim.fn.search('fade")', 'w')
        vim.lsp.buf.definition()
        user.wait('jump', function() return vim.fn.line('.') < 10 end)
        return { marked, card, vim.fn.getline('.') }
    """)
    assert "0.5f64" in marked
    assert card.startswith("launch of `fade` · cudarc · 1 argument is wrong")
    assert "__global__ void fade" in line


def test_the_split_follows_the_cursor_and_compares_targets(neovim):
    kernel, struct, compared, after_reset = neovim("""
        user.open('bodies.hip')
        user.go_to('void')
        vim.cmd.AbiShow()
        local kernel = user.split('kernel `integrate`')
        user.go_to('double')
        local struct = user.split('struct `Body`')
        vim.cmd.AbiTarget('gfx90a', 'sm_90')
        local compared = user.split('sm_90')
        vim.cmd('AbiTarget!')
        return { kernel, struct, compared, user.split('gfx942') }
    """)
    assert "parameter `item` of `integrate`" in kernel
    assert "24 bytes, aligned to 8, 11 bytes of padding" in struct
    assert "gfx90a, sm_90" in compared
    assert "sm_90" not in after_reset


def test_targets_are_picked_and_completed(neovim):
    completions, card = neovim("""
        user.open('bodies.hip')
        user.choose('gfx1100')
        vim.cmd.AbiTarget()
        user.message('gfx1100')
        return { vim.fn.getcompletion('AbiTarget sm_9', 'cmdline'), user.hover('integrate') }
    """)
    assert completions == ["sm_90"]
    assert "gfx1100" in card


def test_a_switch_that_the_settings_file_overrules_says_so(neovim, project):
    project.write("abi-lsp.toml", 'targets = ["gfx908"]')
    message = neovim("""
        user.open('bodies.hip')
        vim.cmd.AbiTarget('sm_90')
        return user.message('wins')
    """)
    assert "abi-lsp.toml sets the targets" in message


def test_it_answers_beside_clangd(neovim):
    clangd = require("clang-22").with_name("clangd")
    card = neovim(f"""
        vim.lsp.config('clangd', {{ cmd = {{ [[{clangd}]] }}, filetypes = {{ 'cuda' }} }})
        vim.lsp.enable('clangd')
        user.open('bodies.hip')
        user.wait('clangd', function() return vim.lsp.get_clients({{ bufnr = 0, name = 'clangd' }})[1] end)
        return user.hover('Body')
    """)
    assert "# clangd" in card
    assert "11 bytes of padding" in card


def test_it_answers_beside_a_python_server(neovim, project):
    project.write("clip.py", CUPY_HOST + "undefined\n")
    card, sources = neovim(f"""
        vim.lsp.config('ty', {{ cmd = {{ [[{require("ty")}]], 'server' }}, filetypes = {{ 'python' }} }})
        vim.lsp.enable('ty')
        user.open('clip.py')
        user.marked('launch-arg-mismatch')
        user.marked('unresolved-reference')
        local sources = vim.tbl_map(function(each) return each.source end, vim.diagnostic.get(0))
        return {{ user.hover('ones'), sources }}
    """)
    assert "# ty" in card and "1 argument is wrong" in card
    assert {*sources} == {"abi-lsp", "ty"}


def test_the_summary_sorts_and_leads_to_the_source_and_so_do_symbols(neovim, project):
    project.write("many.cu", MANY_KERNELS)
    descending, ascending, place, symbol = neovim("""
        user.open('bodies.hip')
        vim.cmd.AbiSummary()
        user.wait('summary', function() return user.text():find('more') end)
        user.go_to('more')
        vim.cmd.normal('\\r')
        local function sorted()
          user.go_to('bytes')
          vim.cmd.normal('s')
          return vim.api.nvim_buf_get_lines(0, 4, 6, false)
        end
        local descending, ascending = sorted(), sorted()
        user.go_to('step3')
        vim.cmd.normal('\\r')
        local place = { vim.fn.expand('%:t'), vim.fn.line('.'), vim.fn.expand('<cword>') }
        user.client()
        vim.lsp.buf.workspace_symbol('trace')
        local symbol = user.wait('symbol', function() return vim.fn.getqflist()[1] end)
        return { descending, ascending, place, vim.fn.bufname(symbol.bufnr) }
    """)
    assert "bytes ▼" in descending[0] and descending[1].split()[:2] == ["step12", "1,200"]
    assert "bytes ▲" in ascending[0] and int(ascending[1].split()[1]) < 100
    assert place == ["many.cu", 3, "step3"]
    assert symbol.endswith("rays.cl")


def test_a_mirror_opens_a_refusal_is_told_once_and_settings_are_checked(neovim, project):
    project.write("abi-lsp.toml", "target = 1\n")
    project.write("Cargo.toml", "")
    marked, mirror, messages, clients = neovim("""
        user.open('abi-lsp.toml')
        local marked = user.marked('settings')
        user.open('bodies.hip')
        user.go_to('Body')
        user.choose('Reorder fields')
        vim.lsp.buf.code_action()
        user.message('refused')
        vim.cmd.AbiDoctor()
        user.message('fully answered')
        user.fix('Body', "Write the host's mirror (c)")
        local mirror = vim.fn.expand('%:t')
        vim.cmd('hide edit Cargo.toml')
        vim.wait(300)
        return { marked, mirror, user.messages, #vim.lsp.get_clients({ bufnr = 0 }) }
    """)
    assert (marked, mirror, len(messages), clients) == ("target", "Body_mirror.h", 2, 0)


def test_settings_reach_the_server(neovim):
    card = neovim("""
        vim.lsp.config('abi_lsp', { settings = { ['abi-lsp'] = { compiler = 'clang-22' } } })
        user.open('bodies.hip')
        vim.cmd.AbiTarget('gfx90a')
        return user.hover('integrate')
    """)
    assert "gfx90a · clang 22" in card


def test_lisp_and_dependency_files_are_left_alone(neovim, project):
    project.write("list.cl", "\n;;; /* Not a C comment.\n(defun kernel (x) x)\n")
    project.write("main.d", "build/main.o: main.c \\\n  main.h\n")
    project.write("selective.d", "import std.stdio : writeln;\n")
    seen = neovim("""
        local seen = {}
        for _, name in ipairs({ 'list.cl', 'main.d', 'selective.d', 'rays.cl', 'bodies.hip' }) do
          vim.cmd.edit(name)
        end
        user.client()
        for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
          local clients = vim.lsp.get_clients({ bufnr = buffer, _uninitialized = true })
          seen[vim.fn.bufname(buffer)] = { vim.bo[buffer].filetype, #clients }
        end
        return seen
    """)
    assert seen == {
        "list.cl": ["lisp", 0],
        "main.d": ["d", 0],
        "selective.d": ["d", 1],
        "rays.cl": ["opencl", 1],
        "bodies.hip": ["cuda", 1],
    }


def test_a_missing_server_gives_one_message_and_the_projects_own_is_not_run(neovim, project):
    project.write("abi-lsp", "#!/bin/sh\n: > ran\n").chmod(0o755)
    messages, card = neovim("""
        local path = vim.env.PATH
        vim.env.PATH = '.::/nonexistent'
        vim.cmd.edit('rays.cl')
        vim.cmd.edit('bodies.hip')
        vim.wait(300)
        local messages = vim.deepcopy(user.messages)
        vim.env.PATH = '.:' .. path
        vim.cmd.AbiRestart()
        user.client()
        return { messages, user.hover('integrate') }
    """)
    assert len(messages) == 1
    assert "not on PATH" in messages[0]
    assert "44 bytes" in card
    assert not (project.root / "ran").exists()


def test_a_dead_server_gives_one_message_and_restarts_with_its_target(neovim):
    messages, card = neovim("""
        user.open('bodies.hip')
        vim.cmd.AbiTarget('gfx90a')
        user.message('gfx90a')
        vim.cmd.AbiRestart()
        user.client()
        vim.uv.kill(vim.api.nvim_get_proc_children(vim.fn.getpid())[1], 'sigkill')
        user.message('stopped')
        vim.cmd.AbiRestart()
        user.client()
        return { user.messages, user.hover('integrate') }
    """)
    assert messages[1:] == [
        "abi-lsp stopped (signal 9). Run :AbiRestart, or see :checkhealth abi_lsp."
    ]
    assert "gfx90a" in card


def test_health_and_help(neovim):
    health, help_file = neovim("""
        user.open('bodies.hip')
        vim.cmd.checkhealth('abi_lsp')
        local health = user.wait('report', function()
          return user.text():find('log:') and user.text()
        end)
        vim.cmd.help(':AbiTarget')
        return { health, vim.fn.expand('%:t') }
    """)
    assert "libclang" in health
    assert "running in" in health
    assert "ERROR" not in health
    assert help_file == "abi-lsp.txt"


@pytest.mark.parametrize(
    ("name", "offered", "unsuitable"),
    [
        ("bodies.hip", {"gfx942", "sm_13", "spirv64-amd-amdhsa"}, {"spir64", "spirv-vulkan"}),
        ("bodies.cl", {"gfx942", "sm_90", "spir64"}, {"spirv-vulkan"}),
        ("bodies.rs", {"gfx942", "sm_90", "spirv-vulkan"}, {"spirv64", "sm_13"}),
        ("bodies.d", {"sm_90", "spirv64", "spirv-vulkan"}, {"gfx942", "sm_13"}),
    ],
)
def test_only_the_languages_targets_are_offered(neovim, name, offered, unsuitable):
    choices = neovim(f"""
        user.open('{name}')
        user.marked('padding')
        return vim.fn.getcompletion('AbiTarget ', 'cmdline')
    """)
    assert offered <= set(choices)
    assert not unsuitable & set(choices)
