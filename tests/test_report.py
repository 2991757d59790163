"""The report: its page in real Chromium, and its tables in a real LaTeX."""

import csv
import json
import re
import shutil
import subprocess

import pytest
from browsing import LOWEST_CONTRAST, OVERFLOW
from helpers import FIXTURES, read_jsonl, write, write_jsonl

import recast
from recast.models.encoder import DEFAULT_ENCODER as MINILM
from recast.reports.gathering import short_names
from recast.reports.latex import to_latex
from recast.reports.table import Number, ResultTable
from recast.reports.views import record_view, render
from recast.tasks.registry import drawing_of

ODD_NAME = "a_b & 50% #1 {x} ~^\\ $<é>| 模"
A4_PRINTED_WIDTH = 688  # CSS pixels, inside the page's margins


@pytest.fixture(scope="module")
def reported(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    head = shutil.copytree(built("monotonicity"), folder / "head")
    rows = read_jsonl(head / "val.jsonl")
    extra = write_jsonl(folder / "extra.jsonl", [row | {"id": f"x{row['id']}"} for row in rows[:4]])
    options = {"heads": "linear", "seeds": 1, "max_records": 120}
    recast.check(head, sample_size=3000)
    recast.probe(head, layers="0,3", baselines=["random", f"untrained:{MINILM}"], by="label", test=extra, **options)
    others = [shutil.copytree(built("sa-ap"), folder / f"pronouns-{n}") for n in range(8)]
    recast.probe(others[0], "random", baselines=(), **options)
    for other in others[1:]:
        shutil.copytree(others[0] / "results", other / "results")
    return recast.report([head, *others, built("whgap")], folder / "report.html", names={"random": ODD_NAME})


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def typeset(folder, tables, width):
    """The text of the PDF. Nothing may stick out of the page, and no character may be missing."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("no pdflatex and pdftotext on PATH")
    body = "\n".join(f"{table}\n\\clearpage" for table in tables)
    head = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\setlength{{\textwidth}}{{{width}}}"
    write(folder / "paper.tex", f"{head}\\begin{{document}}\n{body}\n\\end{{document}}\n")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True, input=b"")
    log = (folder / "paper.log").read_text(errors="replace")
    assert done.returncode == 0 and not re.findall("Overfull.*|Float too large.*|Missing character.*", log), log[-2000:]
    return subprocess.run(["pdftotext", "-layout", folder / "paper.pdf", "-"], capture_output=True, text=True).stdout


@pytest.mark.parametrize("width", ["12.2cm", "16cm"])
def test_every_table_compiles_at_a_papers_width(reported, tmp_path, width):
    tables = [file.read_text(encoding="utf-8") for file in sorted(reported.parent.glob("report-tables/*.tex"))]
    text = " ".join(typeset(tmp_path, tables, width).split())
    assert len(tables) >= 6 and all(f"pronouns-{n}" in text for n in range(8))
    assert all(part in text for part in ("& 50% #1 {x}", "one seed, the default preset, the type control", "too few"))


def test_a_long_table_is_continued_with_real_minus_signs(tmp_path):
    rows = [[f"[row]*--{n}", *(Number(-n - 0.5, bounds=(-1, 2)) for _ in range(9))] for n in range(80)]
    table = ResultTable("long", "A caption.", ["name", *"abcdefghi"], rows)
    text = typeset(tmp_path, [to_latex(table, "long")], "16cm")
    assert text.count("−79.5") == 9 and "[row]*--79" in text and "Continued" in text


def test_a_dataset_named_head_keeps_its_column(reported):
    header, *rows = read_csv(reported.parent / "report-tables/accuracy.csv")
    assert header[:3] == ["encoder", "head", "head (dataset)"]
    assert {row[1] for row in rows} == {"lookup", "linear"} and all(row[2] for row in rows[:3])


def test_checkpoints_get_short_distinct_names():
    names = short_names(["runs/a/checkpoint-500", "runs/a/checkpoint-9000", "runs/b/checkpoint-500"])
    assert list(names.values()) == ["a/checkpoint-500", "checkpoint-9000", "b/checkpoint-500"]


def test_each_figure_is_written_with_its_numbers(reported):
    folder = reported.parent / "report-figures"
    for stem in ("layers-head", "labels-head", "splits-head", "by-label-head", "change-head"):
        assert (folder / f"{stem}.pdf").read_bytes().startswith(b"%PDF") and "<svg" in (
            folder / f"{stem}.svg"
        ).read_text()
    (saved,) = (json.loads(file.read_text()) for file in reported.parent.glob("head/results/probe-*.json"))
    curve = next(row["layer_curve"] for row in saved["result"]["results"] if row["encoder"] == MINILM)
    drawn = {row[1]: float(row[2]) for row in read_csv(folder / "layers-head.csv") if row[0].startswith("all-MiniLM")}
    assert drawn == pytest.approx(curve, abs=0.06)


def test_the_page_is_one_file_that_explains_itself_and_links_its_files(page, reported):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(reported.as_uri())
    page.wait_for_selector(".drawing svg")
    assert [url for url in requests if not url.startswith("data:")] == [reported.as_uri()]
    text = page.inner_text("main")
    assert page.inner_text("h2") == "What was found"
    assert all(
        part in text for part in ("↓", "GAP-", "Confident errors", "selectivity", "not checked", "@inproceedings")
    )
    for link in page.eval_on_selector_all("a", "links => links.map((link) => link.getAttribute('href'))"):
        assert page.locator(link).count() == 1 if link.startswith("#") else (reported.parent / link).is_file()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_reads_on_a_phone(page, reported, scheme):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto(reported.as_uri())
    page.wait_for_selector(".drawing svg")
    assert page.evaluate(OVERFLOW) == 0 and page.evaluate(LOWEST_CONTRAST) >= 4.5


def test_no_table_falls_off_a_printed_page(page, reported):
    page.set_viewport_size({"width": A4_PRINTED_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    page.goto(reported.as_uri())
    ends = page.eval_on_selector_all("table", "tables => tables.map((table) => table.getBoundingClientRect().right)")
    assert max(ends) <= A4_PRINTED_WIDTH


def test_results_of_changed_records_are_called_outdated(reported, tmp_path):
    changed = shutil.copytree(reported.parent / "head", tmp_path / "head")
    write_jsonl(changed / "train.jsonl", read_jsonl(changed / "train.jsonl")[1:])
    text = recast.report(changed, tmp_path / "report.html").read_text(encoding="utf-8")
    assert "2 saved result(s) are outdated" in text and not list(tmp_path.glob("report-tables/accuracy.*"))


def test_corpus_text_stays_text(page, tmp_path):
    markup = "</script><img/src=x/onerror=alert(1)>'"
    rows = [{"text": f"No dog saw {markup}"}]
    path = recast.build("monotonicity", rows, tmp_path / "out", split="none", pretokenized=True).path
    page.goto(recast.report(path, tmp_path / "report.html", title=markup).as_uri())
    assert markup in page.inner_text(".drawing") and not page.locator("img").count()


def test_a_table_has_no_column_for_a_dataset_without_its_figure(reported):
    assert read_csv(reported.parent / "report-tables/information-gain.csv")[0][2:] == [
        "head (dataset)",
        "head (dataset) share",
    ]


def test_the_methods_count_the_sources_rows_and_no_made_up_ones(tmp_path):
    built = recast.build("sa-lex", FIXTURES / "substitutions.csv", tmp_path / "twins", design="controlled")
    assert "from 500 rows of substitutions.csv" in recast.report(built.path, tmp_path / "a.html").read_text("utf-8")


CROSSED_LABELS = """() => [...document.querySelectorAll(".name text")].filter((text) => {
  const box = text.getBBox();
  return [...text.closest("svg").querySelectorAll(".arc")].some((arc) => {
    const strokes = arc.querySelector(".reach").getAttribute("d").matchAll(/M(\\S+) ([\\d.]+)V/g);
    const passes = ([, x, top]) => box.x < x && x < box.x + box.width && top < box.y;
    return arc.dataset.spans !== text.parentNode.dataset.spans && [...strokes].some(passes);
  });
}).map((text) => text.textContent)"""


def test_no_arc_crosses_a_label(page, built, tmp_path):
    dataset = recast.Dataset(built("semgraph"))
    views = [record_view(record, dataset.schema, drawing_of(dataset)) for record in list(dataset.records("val"))[:6]]
    page.set_viewport_size({"width": A4_PRINTED_WIDTH, "height": 800})
    for view in views:
        page.goto(write(tmp_path / "record.html", render("record.html", view=view)).as_uri())
        for word in (None, 2, 4):  # Choosing a word also shows its negative edges.
            if word:
                page.dispatch_event(f'[data-token="{word}"]', "click")
            assert page.evaluate(CROSSED_LABELS) == []
    assert page.locator(".name text").count()
