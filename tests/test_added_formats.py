"""A format in one file of another package, which every command then finds."""

import importlib
import json
import re
import shutil
import sys
from functools import partial

import pytest
from helpers import FIXTURES, ROOT, cli, examples, files_of, read_jsonl, records, write, write_jsonl

import recast
from recast import formats
from recast.formats.common.format import Use

# The manual's own example is the format under test.
MANUAL = (ROOT / "docs/guides/adding-a-format.md").read_text(encoding="utf-8")
INLINE = re.search(r"(?s)```python\n(.*?)```", MANUAL)[1]
MORE = """

class Sheet(recast.Format):
    suffixes = (".xlsx",)

    def read_rows(self, file):
        for number, line in enumerate(file.lines(), 1):
            yield number, dict(cell.split("=") for cell in line.split(";"))


class Pairs(recast.Format):
    def write(self, corpus, folder):
        for split in corpus.splits:
            rows = list(corpus.sidecars["pairs"](split))
            (folder / f"{split}.json").write_text(json.dumps(rows))
        return {split: f"{split}.json" for split in corpus.splits}


class Requests(recast.Format):
    def sample_files(self, out):
        return {out: b'"ask"'}

    def write_sample(self, corpus, out):
        rows = [{"ask": record.id, "model": self.argument} for record in corpus.all_records()]
        out.write_text("".join(json.dumps(row) + "\\n" for row in rows))

    def recognises(self, file):
        return file.suffix == ".jsonl" and '"about"' in next(file.lines(), "")

    def read_records(self, file):
        for number, row in enumerate(map(json.loads, file.lines()), 1):
            record = file.handed_out[row["about"]]
            yield number, {"id": record.id, "text": record.text, "targets": row["answer"]}
"""
ENTRY_POINTS = """
[recast.formats]
inline = inline:Inline
sheet = inline:Sheet
pairs = inline:Pairs
requests = inline:Requests
broken = missing_module:Format
"""


def forget_formats():
    vars(formats.FORMATS).pop("_installed", None)
    formats._all_formats.cache_clear()
    sys.modules.pop("inline", None)
    importlib.invalidate_caches()


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    write(tmp_path / "site/inline.py", f"import json\n{INLINE}{MORE}")
    write(tmp_path / "site/inline-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: inline\nVersion: 1\n")
    write(tmp_path / "site/inline-1.dist-info/entry_points.txt", ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.chdir(tmp_path)
    forget_formats()
    yield
    forget_formats()


@pytest.fixture
def letters(tmp_path):
    lines = [
        "a\t[person Mira Holt] rowed to [place Avel] .",
        "b\tNobody saw [person Ruth] .",
        "c\t[place Dunmere] slept .",
    ]
    write(tmp_path / "letters.inline", "".join(f"{line}\n" for line in lines))
    return recast.import_dataset("letters.inline", "letters").path


def labels(path):
    return {record.id: [target.labelled for target in record.targets] for record in records(path)}


def test_the_help_of_each_command_lists_it():
    for command in ("export", "import", "sample"):
        assert re.search(r"\n  inline +A text on each line, with", cli(command, "--help").output)
    assert "requests" not in cli("export", "--help").output
    with pytest.raises(recast.InputError, match="inline"):
        formats.load_format("inlin", Use.EXPORT)


def test_it_is_imported_exported_and_imported_again(letters, tmp_path):
    assert labels(letters)["a"] == [(((0, 2),), "person"), (((4, 5),), "place")]
    cli("export", letters, "--to", "inline", "-o", "out")
    assert (tmp_path / "out/all.inline").read_text() == (tmp_path / "letters.inline").read_text()
    assert labels(recast.import_dataset("out", "again").path) == labels(letters)
    write(tmp_path / "parts/train.inline", "a\t[person Mira] rowed .\n")
    assert recast.import_dataset("parts", "from-parts").counts["splits"] == {"train": 1}


def test_its_files_are_found_as_sources(letters, tmp_path):
    write(tmp_path / "folder/a.inline", "a\t[person Mira] rowed .\n")
    write(tmp_path / "folder/b.xlsx", "Review=Tea helps;id=7\n")
    assert [one.texts for one in examples("folder", columns={"text": "review"})] == [("Mira rowed .",), ("Tea helps",)]


def test_a_sample_goes_out_in_it_and_comes_back(letters, tmp_path):
    cli("sample", letters, "-n", 3, "--to", "inline", "-o", "sample")
    file = tmp_path / "sample/sample.inline"
    file.write_text(file.read_text().replace("[place Avel]", "[person Avel]"))
    assert "3 decision(s) added" in cli("review", letters, "--merge", file, "--reviewer", "a").output
    assert labels(letters)["a"] == [(((0, 2),), "person"), (((4, 5),), "person")]


def test_answers_need_only_name_the_records_that_were_handed_out(letters, tmp_path):
    cli("sample", letters, "-n", 1, "--queue", "all", "--to", "requests:tiny", "-o", "new/asked.jsonl")
    assert read_jsonl(tmp_path / "new/asked.jsonl") == [{"ask": "a", "model": "tiny"}]
    # With these keys, the file would pass for Prodigy's.
    answer = {"about": "a", "text": "", "answer": [{"span1": [2, 3], "label": "place"}]}
    recast.merge_corrections(letters, write_jsonl(tmp_path / "answers.jsonl", [answer]), model="tiny")
    assert labels(letters)["a"] == [(((2, 3),), "place")]


def test_an_export_can_be_made_of_the_test_pairs(tmp_path):
    recast.generate("monotonicity", "generated", sets=8)
    recast.export("generated", "out", to="pairs")
    expected = read_jsonl(tmp_path / "generated/pairs/train.jsonl")
    assert expected and json.loads((tmp_path / "out/train.json").read_text()) == expected
    with pytest.raises(recast.InputError, match="has no reader of records"):
        recast.import_dataset("out", "again")


def test_a_recipe_uses_it_and_follows_a_change_to_its_code(letters, tmp_path):
    recipe = """exports = ["inline"]
    check_encoder = "random"
    [[datasets]]
    name = "letters"
    sources = ["letters.inline"]
    import = {}
    sample = { size = 1, to = "inline" }
    """
    write(tmp_path / "recipe.toml", recipe)
    recast.run("recipe.toml", "run")
    assert (tmp_path / "run/exports/letters/inline/all.inline").exists()
    assert (tmp_path / "run/samples/letters/sample.inline").exists()
    assert "export letters inline" not in recast.run("recipe.toml", "run").ran
    write(tmp_path / "site/inline.py", f"import json\n{INLINE}{MORE}\nCHANGED = True\n")
    forget_formats()
    assert {"build letters", "export letters inline"} <= set(recast.run("recipe.toml", "run").ran)


@pytest.mark.parametrize("write_out", [recast.export, partial(recast.sample, size=2)], ids=["export", "sample"])
def test_force_replaces_all_that_it_wrote_and_nothing_else(letters, tmp_path, write_out):
    write_out(letters, "out", to="inline")
    write(tmp_path / "out/README.md", "mine")
    for to in ("label-studio", "brat"):
        write_out(letters, "out", to=to, force=True)
    write_out(letters, "fresh", to="brat")
    assert files_of(tmp_path / "out") == files_of(tmp_path / "fresh") | {"README.md": b"mine"}


def test_it_replaces_an_export_or_a_sample_of_an_earlier_release(letters, tmp_path):
    export = shutil.copytree(ROOT / "tests/stored/v1/run/exports/marks/jiant-v1", tmp_path / "export")
    recast.export(letters, export, to="inline", force=True)
    assert sorted(files_of(export)) == ["all.inline", "recast-export.json"]
    sample = shutil.copytree(ROOT / "tests/stored/v2-reviews/handed-out", tmp_path / "sample")
    recast.sample(letters, sample, size=1, to="inline", force=True)
    assert sorted(files_of(sample)) == ["recast-sample.json", "sample.inline"]


def test_one_that_does_not_load_is_named_and_stops_no_other(letters, caplog):
    forget_formats()
    assert examples(FIXTURES / "pronouns.csv")
    assert "the installed format 'broken' does not load" in caplog.text
    with pytest.raises(recast.InputError, match="does not load"):
        recast.export(letters, "out", to="broken")


@pytest.mark.parametrize("name", formats.FORMATS.builtin)
def test_every_module_of_formats_is_a_format_that_says_what_it_is(name):
    found = formats.load_format(name)
    assert any(map(found.serves, Use)) and type(found).__doc__
    assert found.identity() == formats.load_format(name).identity() != formats.load_format(f"{name}:other").identity()
