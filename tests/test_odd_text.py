"""Other languages, hidden characters, capitals, and input past the limits."""

import json

import pyarrow.parquet
import pytest
from markdown_it import MarkdownIt

import recast


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Der Hund schläft nicht auf dem Sofa.", True),
        ("Собака не спит на диване.", True),
        ("狗没有在沙发上睡觉。", True),
        ("El perro no duerme en la casa.", True),
        ("Zoë met Dvořák at the café in São Paulo.", False),
        ("Dogs die.", False),
    ],
)
def test_other_languages_are_flagged(text, foreign):
    assert ("not-english" in recast.annotate("monotonicity", text).info.get("flags", ())) == foreign


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("No\u200b cat eats soup.", "No cat eats soup."),
        ("The cat ne\u00adver purrs.", "The cat never purrs."),
        ("Ｎｏ cat eats soup.", "No cat eats soup."),
        ("No Baker Painted A Fence.", "No baker painted a fence."),
        ("THE BAKER DIDN'T PAINT A FENCE.", "The baker didn't paint a fence."),
    ],
)
@pytest.mark.parametrize("task", ["monotonicity", "srl"])
def test_the_parser_sees_plain_text_and_the_record_keeps_the_sources(text, plain, task):
    odd, usual = recast.annotate(task, text), recast.annotate(task, plain)
    assert [(t.spans, t.label) for t in odd.targets] == [(t.spans, t.label) for t in usual.targets]
    assert odd.text.replace(" ", "") == text.replace(" ", "")


def test_a_long_run_of_signs_is_refused():
    assert recast.annotate("srl", "Dogs bark" + "!" * 19_000).reason == "too-long"


def test_a_record_grows_only_as_its_text_does():
    short, long = (
        len(json.dumps(recast.annotate("monotonicity", "He did not say that " * n + "dogs bark.").to_json()))
        for n in (30, 300)
    )
    assert long < 13 * short


def test_a_schemas_description_stays_text_on_the_card(tmp_path):
    schema = recast.TaskSchema(name="odd", kind="vertex", labels=["x"], description="<script>a</script>\x1b[2J")
    task = recast.Task.of(schema, recast.Annotator(annotate=lambda item: item.record([recast.Target((0, 1), "x")])))
    path = recast.build(task, [{"text": "Dogs bark."}], tmp_path / "out").path
    card = (recast.export(path, tmp_path / "hf", to="hf") / "README.md").read_text()
    page = MarkdownIt().render(card)
    assert "&lt;script&gt;" in page and "<script>" not in page and "\x1b" not in card


def test_an_export_names_no_feature_type_that_datasets_3_lacks(built, tmp_path):
    for file in recast.export(built("contrasig"), tmp_path / "hf", to="hf").rglob("*.parquet"):
        assert b'"List"' not in pyarrow.parquet.read_schema(file).metadata[b"huggingface"]
