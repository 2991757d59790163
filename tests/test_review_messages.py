"""The page says only what is true, and its suggestions and bulk actions lose no label."""

import pytest
import teaching
from browsing import DirectReviewer, imported, reviewing, target
from helpers import read_jsonl, records, wait_until, write, write_jsonl

import recast
from recast.reviewing import active_learning

NAMES = [
    ("Ann reads the New York Times", [target((0, 1), "PER", rule="Listed"), target((3, 6), "LOC")]),
    ("York is old", [target((0, 1), "PER")]),
    ("Bo left York", [target((0, 1), "PER")]),
    ("Queen sings", [target((0, 1), "ORG")]),
]
PLACED = [text for text in teaching.SENTENCES if " at the " in text or " in the " in text or " near the " in text]


@pytest.fixture
def names(tmp_path):
    return imported(tmp_path, "ner", *NAMES)


def labels(path):
    return [[(one.span1, one.label) for one in record.targets] for record in records(path)]


def search(reviewer, field, words):
    reviewer.page.fill(f"[name={field}]", words)
    reviewer.press("Enter")
    return reviewer.page.inner_text("#counts")


def test_a_search_goes_round_to_its_earlier_hits_before_it_says_that_nothing_is_left(page, names):
    with reviewing(page, names, "queue=all&text=york&record=3") as reviewer:
        assert page.locator("#records mark").all_inner_texts() == ["York"] * 3
        reviewer.press("Enter")
        assert reviewer.record_id == "1"
        reviewer.press("Enter Enter Enter")
        assert "Nothing is left" in reviewer.about
        page.fill("[name=text]", "")
        reviewer.settled()
        assert "1 record(s) wait" in reviewer.about
        reviewer.press("Tab Escape n")
        assert reviewer.record_id == "4"


def test_a_learner_that_fails_names_its_own_flag_and_the_review_goes_on(page, names, monkeypatch):
    def without_model(*_):
        raise recast.InputError("no model is to be had; pass a folder that has one with --encoder")

    monkeypatch.setattr(active_learning, "Teaching", without_model)
    with reviewing(page, names, "queue=useful") as reviewer:
        page.wait_for_selector("#learner:has-text('has stopped')", timeout=120_000)
        assert "--encoder" not in page.inner_text("#learner") and "--learn-with" in page.inner_text("#learner")
        assert reviewer.press("Enter").startswith("Saved") and "undecided" in reviewer.about


def test_a_record_that_a_rebuild_dropped_under_the_running_server_is_not_saved(page, names, tmp_path):
    with reviewing(page, names) as reviewer:
        imported(tmp_path, "ner", *NAMES[1:])
        assert "Not saved: record 1 is no longer in the dataset" in reviewer.do("accept")
        assert "of 3 records" in page.inner_text("#progress")
    assert not (names / "corrections.jsonl").exists()


def test_a_decision_is_called_saved_though_the_next_record_cannot_be_shown(page, names):
    rows = read_jsonl(names / "all.jsonl")
    rows[1]["targets"][0]["span1"] = [0, 99]
    write_jsonl(names / "all.jsonl", rows)
    with reviewing(page, names) as reviewer:
        assert reviewer.do("accept").startswith("Saved, but the page could not go on: record 2 is not valid")
        page.route("**/api/decide", lambda route: route.abort())
        assert reviewer.do("reject").startswith("It is not known whether")
    assert len(read_jsonl(names / "corrections.jsonl")) == 1


def test_clear_keeps_a_note_and_a_rule_is_found_in_any_case(page, names):
    with reviewing(page, names) as reviewer:
        assert search(reviewer, "rule", "lISTED").startswith("1 listed")
        page.fill("#note", "a newspaper")
        reviewer.press("Escape Escape")
        reviewer.do("cancel")
        reviewer.do("accept")
    assert read_jsonl(names / "corrections.jsonl")[0]["note"] == "a newspaper"


def test_bulk_relabels_the_name_that_holds_a_word_and_only_the_ticked_hits(page, names):
    with reviewing(page, names, "queue=all&text=york") as reviewer:
        page.select_option("#bulk-label", "ORG")
        reviewer.click("#bulk-relabel")
        assert page.locator("#preview .keyword").all_inner_texts() == ["New York Times", "York", "York"]
        assert page.locator("#preview .change").all_inner_texts() == ["LOC → ORG", "PER → ORG", "no label → ORG"]
        page.locator("#preview-rows input").nth(1).uncheck()
        assert "2 record(s) are relabelled" in reviewer.click("#preview-confirm")
        for query, listed in (("label=ORG", "3 listed"), ("label=LOC", "0 listed"), ("status=mine", "2 listed")):
            reviewer.open(f"queue=all&{query}")
            assert page.inner_text("#counts").startswith(listed)
    assert labels(names)[:3] == [
        [((0, 1), "PER"), ((3, 6), "ORG")],
        [((0, 1), "PER")],
        [((0, 1), "PER"), ((2, 3), "ORG")],
    ]


def test_a_models_answer_stands_beside_the_labels_and_is_taken_or_left_singly(page, names, tmp_path):
    answer = [target((2, 6), "ORG"), target((1, 2), "LOC")]
    line = {"id": "1", "text": NAMES[0][0], "targets": answer}
    recast.merge_corrections(names, write_jsonl(tmp_path / "model.jsonl", [line]), model="tiny")
    with reviewing(page, names, "queue=overlap&record=1") as reviewer:
        assert not page.is_visible("#suggestions")
        reviewer.open("queue=all")
        assert page.locator("#record .span text").all_text_contents() == ["PER", "LOC"]
        offered = page.locator("#suggested td:nth-child(3)").all_inner_texts()
        assert offered == ["PER → no label", "add LOC", "LOC on New York Times → ORG"]
        assert "tiny, not measured" in page.inner_text("#suggested")
        reviewer.press("z")
        reviewer.click("#suggested tr:has-text('ORG') [data-take]")
        assert page.locator("#suggested tr").count() == 1
        reviewer.press("Enter")
    assert labels(names)[0] == [((0, 1), "PER"), ((2, 6), "ORG")]


def test_a_models_confidence_is_the_share_of_its_suggestions_that_people_confirmed(tmp_path):
    path = imported(
        tmp_path, "ner", *((f"Name{n} Inc", [target((0, 1), "PER"), target((1, 2), "ORG")]) for n in range(6))
    )
    lines = [
        {"id": one.id, "text": one.text, "targets": [target((0, 1), "ORG"), target((1, 2), "ORG")]}
        for one in records(path)
    ]
    recast.merge_corrections(path, write_jsonl(tmp_path / "model.jsonl", lines), model="tiny")
    reviewer = DirectReviewer(path)
    for number in range(5):
        reviewer.act(number, "accept", *(reviewer.view(number)["suggestions"][0]["edits"] if number else ()))
    assert [one["confidence"] for one in reviewer.view(5)["suggestions"]] == [0.8]


def test_the_learner_suggests_beside_imported_labels_in_every_queue_even_from_two_documents(
    page, tmp_path, monkeypatch
):
    monkeypatch.setattr(active_learning, "QUEUED", 2)
    schema = write(tmp_path / "places.toml", 'name = "places"\nkind = "vertex"\nlabels = ["place", "odd"]\n')
    texts = [text.replace(".", " .") for text in PLACED[:20]]
    given = [teaching.spans(text.split()) if n < 14 else [target((0, 1), "odd")] for n, text in enumerate(texts)]
    documents = [{"shares": [f"document:{n % 2}"]} for n in range(20)]
    path = imported(tmp_path, schema, *zip(texts, given, documents))
    teacher = DirectReviewer(path, "tester")
    for number in range(14):
        teacher.act(number, "accept")
    with reviewing(page, path, "queue=useful", learn_with=teaching.ENCODER) as reviewer:
        wait_until(lambda: not reviewer.session.proposing.status()["busy"])
        for number in range(15, 21):
            assert "undecided" in reviewer.open(f"queue=useful&text={number}").about, "a filter sees every record"
        assert "review records of 3 documents" in page.inner_text("#learner")
        reviewer.open("queue=all&record=15")
        page.wait_for_selector("#suggested tr:has-text('add place')")
        assert page.locator("#record .span text").all_text_contents() == ["odd"]
        assert "the learner, " in page.inner_text("#suggested") and "%" in page.inner_text("#suggested")
        reviewer.press("Enter")
    assert labels(path)[14] == [((0, 1), "odd")]
