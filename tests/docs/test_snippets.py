"""The snippets of the README and the docs. A page's snippets in one language run in order, beside examples/."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap

import fastload
import pytest
import tomllib
from support import BIN, ROOT, environment

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
# Other pages show calls that need a server or a file of the reader's.
RUNNABLE = {"README.md", "command.md", "python.md", "node.md"}
INTERPRETERS = {"python": [sys.executable, "-c"], "js": ["node", "--input-type=module", "-e"], "sh": ["sh", "-ec"]}


def snippets(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [textwrap.dedent(snippet) for snippet in found]


def program(page, language):
    """Of shell snippets, only fastload's own commands: the others install and test it."""
    text = "".join(snippets(page, language))
    if language == "sh":
        text = "\n".join(re.findall(r"^fastload .*", text.replace("\\\n", " "), re.MULTILINE))
    return re.sub(r"\b(mssql|sqlserver|postgres|postgresql|mysql)://[^\s\"']*", "server.db", text)


@pytest.mark.parametrize(
    ("page", "language"),
    [
        pytest.param(page, language, id=f"{page.name}-{language}")
        for page in PAGES
        for language in INTERPRETERS
        if page.name in RUNNABLE and program(page, language)
    ],
)
def test_code_runs(tmp_path, page, language):
    code = program(page, language)
    assert "://" not in code, "a snippet that is run must reach no other host"
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules" / "fastload").symlink_to(ROOT)
    (tmp_path / "node_modules" / "apache-arrow").symlink_to(ROOT / "node_modules" / "apache-arrow")
    path = f"{BIN.parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run([*INTERPRETERS[language], code], cwd=tmp_path, env=environment({"PATH": path}), check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page, "toml")], ids=lambda page: page.name)
def test_toml_is_a_spec_a_part_of_one_or_a_job(page):
    for snippet in snippets(page, "toml"):
        keys = tomllib.loads(snippet)
        if not keys.keys() & {"loads", "dependencies"}:
            assert fastload.Spec({"columns": [{"name": "id", "type": "int"}]} | keys)["columns"]


def test_every_key_of_a_spec_is_documented():
    schema = json.loads((ROOT / "docs" / "spec.schema.json").read_text())
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section.get("properties", ())}
    first_cells = " ".join(re.findall(r"^\|([^|]*)\|", (ROOT / "docs" / "spec.md").read_text(), re.MULTILINE))
    assert keys - set(re.findall(r"`(\w+)`", first_cells)) == {"file", "columns"}
