"""The review page, by mouse and by keyboard, in real Chromium."""

import itertools
import json
import re
import shutil
import subprocess
from contextlib import closing

import pytest
from browsing import LOWEST_CONTRAST, OVERFLOW, Reviewer, reviewing
from helpers import FIXTURES, RECAST, SOURCES, codes, conllu, edges, labelled, read_jsonl, records, write, write_jsonl

import recast
from recast.reviewing.edits import Edit, edited
from recast.reviewing.session import Session

LONG = (
    "After the long strike ended, the managers who had refused to negotiate with the union finally offered the "
    "tired workers a modest raise, which most of them accepted although several older drivers wanted to keep fighting."
)


def record_of(path, record_id):
    return next(record for record in records(path) if record.id == record_id)


def labels_of(record):
    return {target.spans: target.label for target in record.targets}


def allowed_change(path):
    """A record, one of its targets, and another label that the schema lets it have."""
    schema = recast.Dataset(path).schema
    revise = recast.load_task(schema.name).revised_info
    for record in records(path):
        for target, label in itertools.product(record.targets, schema.labels):
            try:
                revise(edited(record, [Edit(kind="label", spans=target.spans, label=label)], schema))
            except recast.DataError:
                continue
            forward = not schema.labels[target.label].inverse or target.span1 < target.span2
            if label != target.label and forward:
                return record, target, label
    raise AssertionError("no label can be changed")


def small(tmp_path, task, *texts):
    return recast.build(task, [{"text": text} for text in texts], tmp_path / "data", split="none").path


@pytest.fixture
def marks(tmp_path):
    return small(tmp_path, "monotonicity", "No dog barks.", "Cats don't sing.", "Every hotdog sells.", "A bird flies.")


@pytest.mark.parametrize("task", SOURCES)
def test_every_task_can_be_corrected_by_mouse(page, copy_of, task):
    record, target, label = allowed_change(path := copy_of(task))
    with reviewing(page, path, f"queue=all&record={record.id}") as reviewer:
        if target.span2:
            if page.is_visible("[data-do=negatives][aria-pressed=false]"):
                reviewer.do("negatives")
            reviewer.click(f"#record :is(.name, .span)[data-spans='{json.dumps(target.spans, separators=(',', ':'))}']")
        else:
            reviewer.word(target.span1[0]).click()
        assert reviewer.click(f"[data-label='{label}']").startswith("Edit saved")
        assert reviewer.do("accept") == f"Saved: record {record.id} is accepted."
        rejected = reviewer.record_id
        assert reviewer.do("reject") == f"Saved: record {rejected} is rejected."
    assert labels_of(record_of(path, record.id))[target.spans] == label
    assert rejected not in {own.id for own in records(path)} and recast.validate(path).ok


@pytest.mark.parametrize("task", SOURCES)
def test_every_task_can_be_corrected_by_keyboard(page, copy_of, task):
    record, target, label = allowed_change(path := copy_of(task))
    with reviewing(page, path, f"queue=all&record={record.id}") as reviewer:
        if target.span2:
            if page.is_visible("[data-do=negatives][aria-pressed=false]"):
                reviewer.press("h")
            rows = page.eval_on_selector_all("#targets tr", "rows => rows.map((row) => JSON.parse(row.dataset.spans))")
            reviewer.press("ArrowDown " * (1 + rows.index(list(map(list, target.spans)))))
        else:
            reviewer.press("ArrowRight " * target.span1[1])
        reviewer.press("l")
        page.keyboard.type(label.lower())
        assert reviewer.press("Enter").startswith("Edit saved")
        assert reviewer.press("Enter") == f"Saved: record {record.id} is accepted."
        second = reviewer.record_id
        assert reviewer.press("x u") == f"Undone: record {second} is undecided."
    assert labels_of(record_of(path, record.id))[target.spans] == label
    assert "reviewed" not in record_of(path, second).info and recast.validate(path).ok


def test_dragging_chooses_a_span(page, marks):
    with reviewing(page, marks) as reviewer:
        reviewer.drag(2, 0)
        reviewer.click("[data-label=none]")
    assert labelled(record_of(marks, "1"), "none").startswith("No dog barks")


def test_edges_are_drawn_turned_and_removed(page, tmp_path):
    path = small(tmp_path, "srl", "The old dog chased a cat.")
    with reviewing(page, path) as reviewer:
        reviewer.drag(1, 3)
        reviewer.do("turn")
        reviewer.click("[data-label=ARG2]")
        reviewer.click("#targets tr:has-text('cat')")
        reviewer.do("remove")
        reviewer.press("Escape ArrowRight e ArrowRight 1")
    assert edges(record_of(path, "1")) == {("chased", "ARG0", "dog"), ("chased", "ARG2", "old"), ("The", "ARG0", "old")}


def test_a_refusal_is_worded_for_people_beside_the_nli_label(page, copy_of):
    with reviewing(page, copy_of("contrasig")) as reviewer:
        said = reviewer.press("ArrowRight 2")
        assert said.startswith("Not saved") and "hypothesis" in said and not re.search(r"\[\d|span|label-side", said)
        assert "contradiction · undecided" in reviewer.about


def test_undo_acts_on_the_record_in_sight(page, marks):
    with reviewing(page, marks) as reviewer:
        assert reviewer.press("Enter Enter Enter p p p u") == "Undone: record 1 is undecided."
    assert [record.id for record in records(marks) if "reviewed" in record.info] == ["2", "3"]


def test_a_label_key_does_not_restore_a_rejected_record(page, marks):
    with reviewing(page, marks) as reviewer:
        assert "restore it first" in reviewer.press("x p ArrowRight 3")
        assert "1" not in {record.id for record in records(marks)}
        assert page.inner_text("#undo") == "Restore" and "undecided" in reviewer.do("undo")


def test_a_held_key_or_a_double_click_decides_one_record(page, marks):
    with reviewing(page, marks) as reviewer:
        for _ in range(15):
            page.keyboard.down("Enter")
        page.keyboard.up("Enter")
        reviewer.settled()
        reviewer.click("[data-do=accept]", click_count=2)
    assert [line["record_id"] for line in read_jsonl(marks / "corrections.jsonl")] == ["1", "2"]


@pytest.mark.parametrize(("words", "found"), [("DOG", "1"), ("don't", "2"), ("do n't", "2")])
def test_search_finds_whole_words_in_decided_records(page, marks, words, found):
    with reviewing(page, marks) as reviewer:
        reviewer.press("Enter Enter /")
        page.keyboard.type(words)
        reviewer.press("Enter")
        assert (reviewer.record_id, page.inner_text("#counts")) == (found, "1 listed: 1 accepted")


def test_a_reload_keeps_the_queue_the_filter_and_the_record(page, copy_of):
    with reviewing(page, copy_of("monotonicity")) as reviewer:
        for name, value in (("split", "test"), ("queue", "random")):
            page.select_option(f"[name={name}]", value)
            reviewer.settled()
            reviewer.do("accept")
            before = reviewer.about
            page.reload()
            reviewer.settled()
            assert (reviewer.about, page.input_value(f"[name={name}]")) == (before, value)


def test_a_merged_conflict_appears_with_both_versions(page, marks, tmp_path):
    theirs = shutil.copytree(marks, tmp_path / "theirs")
    with closing(Session(recast.Dataset(theirs), "other", {})) as session:
        session.decide(0, "accept", "all", [Edit(kind="label", spans=((1, 2),), label="none")])
    with reviewing(page, marks) as reviewer:
        reviewer.press("Enter")
        assert "No record is in" in reviewer.open("queue=conflicts").about
        recast.merge_corrections(marks, [theirs / "corrections.jsonl"])
        page.wait_for_selector("#versions .drawing")
        assert [text[:3] for text in page.locator("#versions .differs").all_inner_texts()] == ["dog", "dog"]
        assert "choose one of their versions" in reviewer.press("Enter")
        assert "other's version stands" in reviewer.click("h2:has-text('other') button")
        reviewer.press("Enter")
    assert "dog" in labelled(record_of(marks, "1"), "none") and "correction-conflict" not in codes(marks)


@pytest.mark.parametrize("width", [1280, 390])
def test_a_long_graph_fits_the_page_and_no_label_hides_another(page, tmp_path, width):
    page.set_viewport_size({"width": width, "height": 700})
    with reviewing(page, small(tmp_path, "semgraph", LONG)) as reviewer:
        boxes = page.eval_on_selector_all("#record .name rect", "all => all.map((own) => own.getBoundingClientRect())")
        assert len(boxes) > 20 and page.evaluate(OVERFLOW) == 0
        assert not [
            (a, b)
            for a, b in itertools.combinations(boxes, 2)
            if a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]
        ]
        reviewer.word(7).click()
        drawn = page.eval_on_selector_all("#record .arc", "all => all.map((own) => JSON.parse(own.dataset.spans))")
        assert drawn and all([7, 8] in spans for spans in drawn)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_meets_wcag_aa(page, tmp_path, scheme):
    page.emulate_media(color_scheme=scheme)
    with reviewing(page, small(tmp_path, "semgraph", LONG, "Dogs bark.", "Cats sing.")) as reviewer:
        reviewer.press("n x Enter ArrowDown")
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5


def test_corpus_text_stays_text(page, tmp_path):
    markup = "</script><img/src=x/onerror=alert(1)>'"
    rows = [{"text": f"No dog saw {markup}"}]
    with reviewing(page, recast.build("monotonicity", rows, tmp_path / "out", split="none", pretokenized=True).path):
        assert markup in page.inner_text("#record") and not page.locator("img").count()


def test_the_probe_points_at_a_wrong_label_whose_correction_survives_a_kill_and_a_rebuild(page, copy_of):
    rows = read_jsonl((path := copy_of("contrasig")) / "train.jsonl")
    wrong = rows[3]["targets"][-1]
    assert wrong["label"] == "none"
    wrong["label"] = "contra-sig2"
    write_jsonl(path / "train.jsonl", rows)
    server = subprocess.Popen([*RECAST, "review", path, "--reviewer", "tester"], stdout=subprocess.PIPE, text=True)
    try:
        reviewer = Reviewer(page, re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]).open()
        assert page.locator(f"#records li:nth-child(-n+5) [data-record='{rows[3]['id']}']").count() == 1
        reviewer.click(f"[data-record='{rows[3]['id']}']")
        assert page.get_attribute("#record .focus", "data-token") == str(wrong["span1"][0])
        reviewer.press("3 Enter")
    finally:
        server.kill()
        server.communicate()
    recast.build("contrasig", FIXTURES / SOURCES["contrasig"], path, seed=9, force=True)
    corrected = record_of(path, rows[3]["id"])
    assert (corrected.targets[-1].label, corrected.info["reviewed"]["reviewer"]) == ("none", "tester")


def test_nested_spans_and_several_labels_are_drawn_and_can_be_chosen(page, tmp_path):
    tree = write(tmp_path / "a.mrg", "(S (NP (DT The) (NN dog)) (VP (VBD tried) (S (VP (TO to) (VP (VB run))))))")
    path = recast.build("constituent", tree, tmp_path / "data", split="none").path
    with reviewing(page, path) as reviewer:
        assert sorted(page.locator("#record .span text").all_text_contents()) == ["NP", "S", "S + VP", "VP", "VP"]
        reviewer.click("#record .span[data-spans='[[3,5]]']")
        reviewer.click("[data-label=S]")
    assert [target.label for target in records(path)[0].targets if target.span1 == (3, 5)] == ["VP"]


@pytest.mark.parametrize("task", ["pos", "dep"])
def test_a_right_to_left_script_runs_from_the_right(page, tmp_path, task):
    source = write(tmp_path / "a.conllu", conllu("ذهب VERB _ 0 root", "الولد NOUN _ 1 nsubj", "الصغير ADJ _ 2 amod"))
    with reviewing(page, recast.build(task, source, tmp_path / "data", split="none", language="ar").path) as reviewer:
        lefts = [reviewer.word(index).bounding_box()["x"] for index in range(3)]
        reviewer.press("ArrowLeft ArrowLeft")
        assert lefts == sorted(lefts, reverse=True) and page.get_attribute("#record .word.focus", "data-token") == "1"
