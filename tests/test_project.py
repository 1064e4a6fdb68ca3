"""The layers, the wheel and the docs."""

import ast
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from fastdash import Design
from fastdash.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ENGINE = {"models": 1, "lattice": 2, "procedures": 3, "design": 4, "diagnostics": 5, "session": 6}
LAYERS = ENGINE | {"simulation": 7, "storage": 7, "views": 8, "apps": 9, "server": 10, "cli": 11}
UI = ("bokeh", "holoviews", "panel", "panel_material_ui", "param", "tornado")


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    files = list((ROOT / "apps" if layer == "apps" else ROOT / "fastdash" / layer).rglob("*.py"))
    assert files
    for file in files:
        for node in ast.parse(file.read_text("utf-8")).body:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for name in [node.module] if isinstance(node, ast.ImportFrom) else names:
                package, below, *_ = [*name.split("."), ""]
                assert package != "fastdash" or LAYERS.get(below, 0) <= LAYERS[layer], f"{file} imports {name}"
                assert package not in UI or LAYERS[layer] >= LAYERS["views"], f"{file} imports {name}"


def test_a_session_loads_no_ui_library():
    script = "import sys, fastdash as f; print(f.Observer('csf').run(f.Session('csf'), 25), *sys.modules)"
    assert not set(UI) & set(python("-c", script).split())


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_its_help(command):
    assert f"usage: fastdash {command}" in python("-m", "fastdash", command, "--help")


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    script = """
import fastdash, fastdash.paths
print(fastdash.Session("csf").ask().id, *fastdash.paths.APPS.glob("*.py"))
"""
    trial, *apps = python("-c", script, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}).split()
    assert trial == "1" and len(apps) == 5 and all(Path(app).is_relative_to(tmp_path) for app in apps)
    assert {path.name.split("-")[0] for path in (tmp_path / "site").iterdir()} == {"fastdash"}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_docs_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    python("example.py", cwd=tmp_path)


def test_the_docs_designs_are_valid():
    designs = [Design.from_toml(block) for page in PAGES for block in blocks(page, "toml") if "[y]" in block]
    assert len(designs) >= 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
