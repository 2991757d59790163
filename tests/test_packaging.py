import os
import subprocess
import sys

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
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", package], check=True)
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
    shipped = {"reviewing/static/main.js", "parsing/weights/roles.npz", "parsing/weights/README.md", "py.typed"}
    assert shipped <= files_of(tmp_path / "site/recast").keys()
