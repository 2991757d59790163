"""The manual's examples. A block whose first line is `# NAME.EXT` is a file; other sh and python blocks run."""

import os
import re
import shlex
import subprocess

import pytest
from helpers import FIXTURES, RECAST, ROOT, SOURCES, cli, labelled, records, write

import recast
from recast.core.findings import ERRORS, WARNINGS

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(?:# (\S+\.\w+)\n)?(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(b[0] in ("sh", "python") for b in blocks(p))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    names = {}
    for language, name, code in blocks(page):
        if name:
            write(tmp_path / name, code)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert program == "recast"
                assert cli(*arguments).output


def test_the_own_task_example_labels_subjects_from_a_file_and_from_a_package(tmp_path):
    for _, name, code in blocks(ROOT / "docs/guides/tasks-in-python.md"):
        if name:
            write(tmp_path / name, code)
    source = write(tmp_path / "texts.txt", "The old dog barks.\nRun!\n")
    built = recast.build(tmp_path / "subjects.py", source, tmp_path / "from-file", split="none")
    assert [labelled(record, "subject") for record in records(built.path)] == ["The old dog"]
    assert built.counts["rejections"] == {"no-subject": 1}

    task = "recast.Task.of(recast.load_schema('subjects.toml'), recast.Annotator(annotate=subjects.annotate))"
    write(tmp_path / "my_package.py", f"import recast, subjects\nTASK = {task}\n")
    write(tmp_path / "mine-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    write(tmp_path / "mine-1.dist-info/entry_points.txt", "[recast.tasks]\nsubjects = my_package:TASK\n")
    command = [*RECAST, "build", "subjects", source, "-o", "from-package", "--split", "none"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)
    assert records(tmp_path / "from-package") == records(built.path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for file, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if heading else [""]
        assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\((docs/[^)#]*\.md)\)", PAGES[0].read_text(encoding="utf-8").partition("## Manual")[2]))
    assert listed == {page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md")}


def own_findings(name):
    checks = recast.load_task(name).ability(recast.Checks)
    return checks.findings if checks else {}


def test_every_finding_is_described():
    page = (ROOT / "docs/reference/validation.md").read_text(encoding="utf-8")
    own = {code: meaning for name in SOURCES for code, meaning in own_findings(name).items()}
    assert [
        code for code, meaning in (ERRORS | WARNINGS | own).items() if f"| `{code}` | {meaning} |" not in page
    ] == []


def test_the_readmes_sentence_is_drawn_as_shown():
    command, drawn = re.search(r"\$ recast (.*)\n +(.*)", PAGES[0].read_text(encoding="utf-8")).groups()
    assert cli(*shlex.split(command)).output.strip() == drawn
