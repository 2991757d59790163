"""The learner and bulk decisions in the review page, in real Chromium."""

import pytest
import teaching
from browsing import reviewing
from helpers import labelled, read_jsonl, records, wait_until, write
from teaching import ENCODER, SENTENCES, rows

import recast


def drawn_spans(page):
    return sorted(
        page.eval_on_selector_all("#targets tr", "rows => rows.map((row) => JSON.parse(row.dataset.spans)[0])")
    )


def test_a_task_is_labelled_from_nothing_and_the_suggestions_improve(page, tmp_path):
    schema = write(tmp_path / "places.toml", 'name = "places"\nkind = "vertex"\nlabels = ["place"]\n')
    texts = [text for text in SENTENCES if " at the " in text or " in the " in text or " near the " in text]
    data = recast.build(schema, rows(texts), tmp_path / "data", split="none", jobs=1).path
    was_right = []
    with reviewing(page, data, "", learn_with=ENCODER) as reviewer:
        assert "queue=useful" in page.url and "it has no labels yet" in reviewer.about
        for _ in range(15):
            reviewer.settled()
            words = page.eval_on_selector_all(
                "#record [data-token]", "all => all.map((word) => word.firstChild.data ?? word.textContent)"
            )
            wait_until(lambda: not reviewer.session.proposing.status()["busy"])
            reviewer.open(f"queue=useful&record={reviewer.record_id}")
            assert not drawn_spans(page), "a suggestion is no label until it is taken"
            if page.is_visible("#suggestions"):
                reviewer.press("a")
            right, before = sorted(map(list, teaching.places(words))), drawn_spans(page)
            was_right.append(before == right)
            for start, end in (span for span in before if span not in right):
                reviewer.click(f"#targets [data-spans='[[{start},{end}]]']")
                reviewer.press("d")
            for start, end in (span for span in right if span not in before):
                reviewer.drag(start, end - 1)
                reviewer.press("1")
            assert reviewer.press("Enter").startswith("Saved")
        assert "F1" in page.inner_text("#learner")
        assert page.locator("#learner .curve").count() == 1
    assert not any(was_right[:10]) and sum(was_right[-4:]) >= 2
    assert teaching.f1(data, teaching.spans) == 100 and len(records(data)) == 15


@pytest.fixture
def marks(tmp_path):
    texts = ["No dog barks.", "Cats don't sing.", "A dog sleeps.", "A bird flies.", "Every dog swims."]
    return recast.build("monotonicity", rows(texts), tmp_path / "data", split="none").path


def test_a_search_is_relabelled_in_bulk_after_a_preview_and_undone_at_once(page, marks):
    before = records(marks)
    with reviewing(page, marks) as reviewer:
        reviewer.press("Enter")
        page.fill("[name=text]", "dog")
        reviewer.settled()
        page.select_option("#bulk-label", "none")
        reviewer.click("#bulk-relabel")
        assert "2 record(s)? 1 more stay" in page.inner_text("#preview-title")
        assert "Every dog swims . antitone → none" in " ".join(page.inner_text("#preview-rows").split())
        reviewer.press("x Escape")
        assert len(read_jsonl(marks / "corrections.jsonl")) == 1
        reviewer.click("#bulk-relabel")
        reviewer.click("#preview-confirm")
        assert [labelled(record, "none") for record in records(marks)][::2] == ["", "dog", "dog"]
        assert "in bulk" in reviewer.do("undo")
        assert [record.targets for record in records(marks)] == [record.targets for record in before]
        reviewer.click("#bulk-accept")
        assert "2 record(s) are accepted" in reviewer.click("#preview-confirm")
    score = recast.score(marks)
    assert (score.accuracy, score.reviewed, sum(score.left_out.values())) == (None, 1, 2)
