"""What a report says must be true of the very runs that it shows."""

import csv
import html
import re
import shutil

import pytest
from helpers import cli
from planted import PLANTED, VERBS, model_using, planted_dataset
from small_models import small_bert

import recast
from recast.reports.charts import Chart, Point, Series
from recast.reports.latex import escaped, to_latex
from recast.reports.plotting import Palette, draw_chart
from recast.reports.table import Number, ResultTable

QUICK = {"heads": "linear", "baselines": (), "seeds": 1, "control": "none", "max_records": 300}


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page.read_text(encoding="utf-8"))).split())


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    """A dataset with two encoders probed in separate runs, of which only one carries its labels; and the two."""
    folder = tmp_path_factory.mktemp("apart")
    dataset = planted_dataset(folder / "data")
    encoders = [small_bert(folder / "blind", VERBS), str(model_using(PLANTED, folder / "seeing"))]
    for encoder in encoders:
        recast.probe(dataset, encoder, **QUICK)
    recast.check(dataset, encoder="random")
    recast.report(dataset, folder / "r.html")
    return dataset, encoders


def test_encoders_of_separate_runs_get_the_paired_test_of_a_joint_run(apart):
    dataset, encoders = apart
    (joint,) = recast.probe(dataset, encoders, save=False, **QUICK).result.differences
    (row,) = csv_rows(dataset.parent / "r-tables/differences.csv")
    accuracy = joint.measures["accuracy"]
    expected = [accuracy.difference.value, accuracy.difference.low, accuracy.p]
    assert [float(row[name]) for name in ("accuracy", "accuracy low", "p (accuracy)")] == pytest.approx(expected, 1e-4)
    text = text_of(dataset.parent / "r.html")
    assert re.search(r"seeing beats blind by [\d.]+ \[.*?\] points, corrected p [<=] 0\.0", text)
    assert "Holm's correction for 3 tests" in text
    assert "fine-tuning" not in text and "intervals are not corrected for the number of comparisons" in text


def test_runs_whose_answers_were_not_kept_are_said_to_be_unpaired(apart, tmp_path):
    copy = shutil.copytree(apart[0], tmp_path / "data", ignore=shutil.ignore_patterns("answers-*"))
    assert "blind and seeing have no paired test" in text_of(recast.report(copy, tmp_path / "r.html"))


def test_a_p_of_the_release_is_said_to_be_corrected_within_its_measure(apart, tmp_path):
    copy = shutil.copytree(apart[0], tmp_path / "data", ignore=shutil.ignore_patterns("results", "probe.json"))
    recast.probe(copy, apart[1], **QUICK)
    for file in (copy / "probe.json", *copy.glob("results/probe-*")):
        file.write_text(re.sub(r',\s*"tests": 3', "", file.read_text()))
    assert "the differences of its run in the same measure" in text_of(recast.report(copy, tmp_path / "r.html"))


def test_the_methods_have_the_check_and_no_variance_of_one_seed(apart):
    methods = text_of(apart[0].parent / "r.html").partition("Methods")[2]
    assert "The verdict on data compares one probe of layer 0 of random" in methods and "between seeds" not in methods


def test_the_methods_name_only_the_heads_that_each_encoder_had(apart, tmp_path):
    copy = shutil.copytree(apart[0], tmp_path / "data")
    recast.probe(copy, apart[1][1], **QUICK | {"heads": "mlp"})
    methods = text_of(recast.report(copy, tmp_path / "r.html")).partition("Methods")[2]
    trained = re.findall(
        r"((?:linear|mlp)(?: and mlp)?) probes (?:were trained on frozen vectors|on those) of (\w+)", methods
    )
    assert sorted(trained) == [("linear", "blind"), ("linear and mlp", "seeing")]
    assert "Wilson's" in methods


def by_side(item):
    sides = [text.split() for text in item.example.texts]
    targets = [recast.Target((0, 1), "first"), recast.Target((len(sides[0]), len(sides[0]) + 1), "second")]
    return item.record(targets, sides=sides)


def test_a_gain_is_over_the_prior_where_that_beats_the_baselines(tmp_path):
    """The prior knows the side of a pair, which random vectors of the same word cannot tell."""
    schema = recast.TaskSchema(name="sides", kind="vertex", labels=["first", "second"], constraints={"pair": True})
    task = recast.Task.of(schema, recast.Annotator(annotate=by_side, reads="text"))
    rows = [{"premise": f"we saw {n} dogs", "hypothesis": f"we saw {n} cats"} for n in range(150)]
    dataset = recast.build(task, rows, tmp_path / "data").path
    study = recast.probe(dataset, small_bert(tmp_path / "bert", VERBS), **QUICK | {"baselines": "random"}).result
    bits = {system.encoder: system.cross_entropy_bits.value for system in study.splits[0].systems}
    probe = study.results[-1]
    assert bits["random"] > bits["prior"] and probe.best_baseline == "prior"
    assert probe.gain_bits.value == pytest.approx(bits["prior"] - probe.cross_entropy_bits)
    assert "The gain of bert (linear) is over the prior." in text_of(recast.report(dataset, tmp_path / "r.html"))


def test_runs_that_differ_are_described_apart(apart, tmp_path):
    copy = shutil.copytree(
        apart[0], tmp_path / "data", ignore=shutil.ignore_patterns("results", "*check.json", "probe.json")
    )
    changes = [{}, {"pooling": "mean"}, {"max_records": 200}, {"drop_flagged": True}, {"seeds": 2, "mdl": True}]
    for change in changes:
        recast.probe(copy, "random", **QUICK | change)
    text = text_of(recast.report(copy, tmp_path / "r.html"))
    captions = dict(re.findall(r"(data(?: \(\d\))?): with (.*?)\.", text))
    assert len(captions) == len(set(captions.values())) == len(changes)
    assert "mean pooling" in captions["data (2)"] and "flagged records left out" in captions["data (4)"]
    assert text.count("probes were trained on") == len(changes)
    assert "probes on data (5) include the variance between seeds" in text
    assert "cannot be compared with those of Voita & Titov" in text


def test_the_errors_shown_are_the_most_confident_in_that_order(apart, tmp_path):
    copy = shutil.copytree(apart[0], tmp_path / "data", ignore=shutil.ignore_patterns("results", "probe.json"))
    errors = recast.probe(copy, apart[1][0], **QUICK).result.results[0].confident_errors
    shown = re.findall(r"Record (\S+), ", text_of(recast.report(copy, tmp_path / "r.html")))
    assert len(errors) == 5 and shown == [error.id for error in errors[:3]]


def test_every_figure_in_a_csv_file_is_a_number(apart):
    for name in ("verdicts", "probes", "accuracy"):
        words = {"dataset", "verdict", "measure", "encoder", "head"}
        rows = csv_rows(apart[0].parent / f"r-tables/{name}.csv")
        figures = [float(cell) for row in rows for title, cell in row.items() if title not in words]
        assert min(figures) >= 0


@pytest.mark.parametrize("figures", [5, 20])
def test_a_table_of_one_row_is_never_cut(figures):
    table = ResultTable("t", "", ["name", *map(str, range(figures))], [["a", *[Number(50, bounds=(40, 60))] * figures]])
    assert to_latex(table, "t").count(r"\begin{table*}") == 1


def test_greek_letters_and_signs_are_typeset():
    assert escaped("β−Δ≤é模") == r"$\beta$$-$$\Delta$$\leq$\'{e}(U+6A21)"


def test_a_model_keeps_its_colour_and_a_long_legend_stays_inside():
    palette = Palette()
    long_name = "runs/" + "a-very-long-name-of-a-checkpoint/" * 5
    colours = []
    for models in (["a", long_name], [long_name]):
        points = [Point.of(Series(f"{model}, mlp", model, "mlp"), 1, 50.0) for model in models]
        figure = draw_chart(Chart("c", "", "x", "y", points, curve=True), palette)
        colours.append(figure.axes[0].lines[-1].get_color())
        figure.draw_without_rendering()
        box = figure.legends[0].get_window_extent()
        assert 0 <= box.x0 < box.x1 <= figure.bbox.width
    assert colours[0] == colours[1]


def test_a_name_that_promises_another_format_is_refused(apart, tmp_path):
    assert "name it paper.html" in cli("report", apart[0], "-o", tmp_path / "paper.pdf", exit_code=2).stderr
    assert not list(tmp_path.iterdir())


def test_the_series_of_a_chart_differ_without_their_colours():
    series = [Series(f"{model}, {head}", model, head) for model in "abcdefgh" for head in ("linear", "mlp")]
    palette = Palette()
    palette.styles(series)
    for shown in (series[::2][:3], [series[0], series[11]], series):
        lines = draw_chart(Chart("c", "", "x", "y", [Point.of(one, 1, 50.0) for one in shown], curve=True), palette)
        assert len({(line.get_marker(), line.get_fillstyle()) for line in lines.axes[0].lines}) == len(shown)
    assert len({str(style["linestyle"]) for style in Palette().styles(series[:6]).values()}) == 6
