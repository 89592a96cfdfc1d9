import json
import re
import shutil
import tomllib

import jsonschema
import pytest

from abi_lsp.project.settings import DEFINITIONS, parse_settings
from abi_lsp.resources import limits
from scripts.write_reference import ROOT, contents

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_written_files_are_in_step_with_their_definitions():
    stale = [path.name for path, text in contents().items() if path.read_text("utf-8") != text]
    assert not stale, "run `python -m scripts.write_reference`"


def test_the_examples_of_the_settings_pass_both_the_schema_and_the_parser():
    table = tomllib.loads("\n".join(f"{each.key} = {each.example}" for each in DEFINITIONS))
    schema = json.loads((ROOT / "abi-lsp.schema.json").read_text())
    jsonschema.validate(table, schema)
    assert parse_settings(table, "example")[1] == []
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"rules": {"padding": "loud"}}, schema)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_page_on_limits_has_every_limit():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    for name, value in vars(limits).items():
        if name.isupper():
            assert f"{value >> 20 if name.endswith('BYTES') else value:,}" in page, name


def test_the_readme_opens_with_what_the_command_prints(project):
    block = (ROOT / "README.md").read_text("utf-8").split("```")[1].strip()
    command, _, shown = block.partition("\n")
    shutil.copytree(ROOT / "examples", project.root / "examples")
    printed = project.run(*command.split()[2:]).stdout
    assert printed.split()[: len(shown.split())] == shown.split()
