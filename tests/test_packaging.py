"""The package as users install it."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from helpers import FIXTURES, ROOT, files_of

import recast


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(tmp_path, source):
    pip = [sys.executable, "-m", "pip", "-q"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
    elif not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    package = next(tmp_path.glob("*.whl"), f"git+{ROOT.resolve().as_uri()}")
    subprocess.run([*pip, "install", "--no-deps", "--no-compile", "--target", tmp_path / "site", package], check=True)
    program = f"""import recast
assert recast.__file__.startswith({str(tmp_path)!r})
built = recast.build("monotonicity", {str(FIXTURES / "quantifiers.tsv")!r}, "data")
recast.export(built.path, "jiant", to="jiant")
recast.report(built.path, "report.html")
"""
    subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        check=True,
    )
    assert recast.validate(tmp_path / "data").ok
    shipped = {"reviewing/static/main.js", "parsing/weights/README.md", "py.typed"}
    weights = [file for suffix in ("npz", "safetensors") for file in (ROOT / "recast").rglob(f"*.{suffix}")]
    shipped |= {file.relative_to(ROOT / "recast").as_posix() for file in weights}
    assert weights and shipped <= files_of(tmp_path / "site/recast").keys()
    (metadata,) = (tmp_path / "site").glob("recast-*.dist-info/METADATA")
    assert "License-Expression: MIT AND CC-BY-SA-4.0" in metadata.read_text(encoding="utf-8")


def imported_packages(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def distribution_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    declared = {distribution_name(need) for needs in (project["dependencies"], *extras) for need in needs}
    imported = {name for file in (ROOT / "recast").rglob("*.py") for name in imported_packages(file)}
    providers = packages_distributions()
    undeclared = [
        name
        for name in sorted(imported - sys.stdlib_module_names - {"recast"})
        if declared.isdisjoint(map(distribution_name, providers.get(name, [name])))
    ]
    assert undeclared == []
