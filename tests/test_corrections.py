import re
import shutil

import pytest
from browsing import DirectReviewer as Reviewer, label
from helpers import FIXTURES, cli, codes, labelled, read_jsonl, records, write

import recast
from recast.reviewing.edits import Refused
from recast.reviewing.index import Filter
from recast.reviewing.server import create_app


def by_id(path):
    return {record.id: record for record in records(path)}


@pytest.fixture
def small(tmp_path):
    source = write(tmp_path / "a.txt", "The dog didn't bark\nA cat ran\n")
    recast.build("monotonicity", source, tmp_path / "out", split="none")
    return source, tmp_path / "out"


def test_a_correction_survives_other_tokens_and_other_ids(small):
    source, path = small
    Reviewer(path).act(0, "accept", label(2, 4, "none"))
    assert labelled(by_id(path)["1"], "none") == "dog did n't"
    write(source, "A new first line\n" + source.read_text())
    result = recast.build("monotonicity", source, path, pretokenized=True, force=True)
    assert not result.findings and result.counts["reviewed"] == 1
    assert (
        labelled(by_id(path)["2"], "none") == "dog didn't" and by_id(path)["2"].info["reviewed"]["reviewer"] == "first"
    )


def test_a_correction_that_no_longer_fits_is_reported_and_kept(small):
    source, path = small
    Reviewer(path).act(0, "accept", label(3, 4, "none"))
    log = (path / "corrections.jsonl").read_bytes()
    assert "correction-unfit" in cli("build", "monotonicity", source, "-o", path, "--pretokenized", "--force").stdout
    assert "reviewed" not in by_id(path)["1"].info and "correction-unfit" in codes(path)
    (finding,) = recast.build("monotonicity", write(source, "A cat ran\n"), path, force=True).findings
    assert "no record has this text" in finding.message and (path / "corrections.jsonl").read_bytes() == log


def test_undo_works_even_after_a_rebuild(small):
    source, path = small
    before = [(t.span1, t.label) for t in by_id(path)["1"].targets]
    Reviewer(path).act(0, "edit", label(0, 1, "none"))
    recast.build("monotonicity", source, path, split="none", force=True)
    Reviewer(path).undo()
    assert [(t.span1, t.label) for t in by_id(path)["1"].targets] == before


def test_a_rejected_record_leaves_the_dataset_and_is_counted(small):
    source, path = small
    Reviewer(path).act(1, "reject")
    assert list(by_id(path)) == ["1"]
    assert recast.build("monotonicity", source, path, force=True).counts["rejections"] == {"reviewer": 1}


def test_a_line_cut_short_by_a_crash_loses_no_other(small):
    _, path = small
    Reviewer(path).act(0, "accept")
    with (path / "corrections.jsonl").open("a") as log:
        log.write('{"format_version": 1, "id')
    Reviewer(path).act(1, "accept")
    assert [row["record_id"] for row in read_jsonl(path / "corrections.jsonl")] == ["1", "2"]


def test_a_sentiment_correction_survives_another_borrowed_fragment(copy_of):
    path = copy_of("sa-st")
    name = Reviewer(path).act(0, "edit", label(0, 1, "aligned1"))
    before = by_id(path)[name].text
    assert not recast.build("sa-st", FIXTURES / "opinions.jsonl", path, seed=5, force=True).findings
    assert by_id(path)[name].text != before and by_id(path)[name].targets[0].label == "aligned1"


def test_an_edit_that_breaks_the_schema_is_refused_and_inverses_follow(copy_of):
    path = copy_of("semgraph")
    reviewer = Reviewer(path)
    with pytest.raises(Refused, match="“The” is joined to itself"):
        reviewer.act(0, "edit", {"kind": "label", "spans": [(0, 1), (0, 1)], "label": "no-relation"})
    assert not (path / "corrections.jsonl").exists()
    name = reviewer.act(0, "edit", {"kind": "label", "spans": [(0, 1), (3, 4)], "label": "concept-to-relation"})
    assert [t.label for t in by_id(path)[name].targets if t.spans == ((3, 4), (0, 1))] == ["relation-to-concept"]


def test_only_the_random_queue_counts_toward_accuracy(copy_of, tmp_path):
    path = copy_of("sa-ap")
    reviewer = Reviewer(path)
    reviewer.act(reviewer.queues["random"][50], "reject", queue="doubtful")
    reviewer.act(reviewer.queues["random"][60], "reject", queue="random")  # Not the record that was drawn.
    assert recast.score(reviewer.dataset).sample is None
    for action in ("accept", "reject", "accept", "accept"):
        reviewer.act(reviewer.find("random", Filter()), action, queue="random")
    for page in (recast.export(path, tmp_path / "hf", to="hf") / "README.md", recast.report(path, tmp_path / "r.html")):
        # The corpus names each pronoun's referent, so these labels are not automatic.
        assert "sample of 4 records, the original labels had precision 75.0%" in page.read_text()


def test_flags_and_doubts_come_first_and_filters_apply(built):
    every = records(built("contrasig"))
    reviewer = Reviewer(built("contrasig"), doubts={every[7].id: (0.99, [(0, 1)])})
    assert reviewer.find("doubtful", Filter()) == 7
    found = reviewer.view(reviewer.find("all", Filter(split="test", rule="there-is-no", text="THERE")))
    assert found["split"] == "test" and "There" in found["tokens"]


def test_a_probe_on_other_folds_finds_a_wrong_label(copy_of):
    from recast.probes.label_errors import disagreements

    path = copy_of("sa-ap")
    first, *rest = (path / "train.jsonl").read_text().splitlines(keepends=True)
    write(path / "train.jsonl", "".join([first.replace('"unaligned"', '"aligned"'), *rest]))
    assert 0 in Reviewer(path, doubts=disagreements(recast.Dataset(path))).queues["doubtful"][:5]


def test_two_reviewers_merge_with_their_agreement_and_conflicts(small, tmp_path):
    _, path = small
    other = shutil.copytree(path, tmp_path / "other")
    for folder, name, last in ((path, "first", "accept"), (other, "second", "reject")):
        reviewer = Reviewer(folder, name)
        reviewer.act(0, "accept")
        reviewer.act(1, last)
    output = cli("review", path, "--merge", other / "corrections.jsonl").stdout
    assert "first and second agree on 50.0" in output and "conflict on 2 (first: accept, second: reject)" in output
    assert recast.merge_corrections(path, [other / "corrections.jsonl"])["added"] == 0
    settler = Reviewer(path)
    with pytest.raises(Refused, match="choose one of their versions"):
        settler.act(1, "accept", queue="conflicts")
    settler.act(1, "accept", queue="conflicts", version=settler.view(1)["versions"][0]["decision"])
    assert "correction-conflict" not in codes(path) and len(by_id(path)) == 2
    assert "agree on 50.0" in cli("review", path, "--merge", other / "corrections.jsonl").stdout


def test_the_overlap_sample_is_blind_and_its_agreement_reaches_the_card_and_the_report(copy_of, tmp_path):
    path = copy_of("monotonicity")
    first, second = Reviewer(path), Reviewer(path, "second")
    for number in first.queues["overlap"][:12]:
        automatic = first.view(number)["targets"]
        first.act(number, "accept", label(0, 1, "none"), queue="overlap")
        second.corrections.refresh()
        assert second.find("overlap", Filter()) == number and second.view(number, "overlap")["targets"] == automatic
        second.act(number, "accept", queue="overlap")
    for page in (recast.export(path, tmp_path / "hf", to="hf") / "README.md", recast.report(path, tmp_path / "r.html")):
        assert re.search(r"12 record.*independently.*alpha for labels 0\.9.*overlap F1", page.read_text())


def test_an_edit_in_the_random_sample_counts_only_once_accepted(copy_of):
    reviewer = Reviewer(copy_of("monotonicity"))
    reviewer.act(number := reviewer.find("random", Filter()), "edit", label(0, 1, "none"), queue="random")
    assert recast.score(reviewer.dataset).sample is None and reviewer.find("random", Filter()) == number
    reviewer.act(number, "accept", queue="random")
    assert recast.score(reviewer.dataset).sample.records.value == 0


def test_a_record_that_was_rejected_before_a_rebuild_can_be_restored(small):
    source, path = small
    Reviewer(path).act(0, "reject")
    recast.build("monotonicity", source, path, split="none", force=True)
    reviewer = Reviewer(path)
    reviewer.undo(reviewer.find("all", Filter(text="DIDN'T")))
    assert set(by_id(path)) == {"1", "2"}


def test_a_new_gap_host_moves_the_trace_and_the_path(tmp_path):
    tree = (
        "(SBAR (WHNP-1 (WP what)) (S (NP (PRP she)) (VP (VBD tried) (S "
        "(VP (TO to) (VP (VB buy) (NP (-NONE- *T*-1))))))))"
    )
    path = recast.build("whgap", write(tmp_path / "a.mrg", tree), tmp_path / "out", split="none").path
    old, new = ({"kind": "label", "spans": [(0, 1), (n, n + 1)]} for n in (4, 2))
    with pytest.raises(Refused, match="needs a gap-host"):
        Reviewer(path).act(0, "edit", old | {"label": "not-host"})
    Reviewer(path).act(0, "accept", old | {"label": "not-host"}, new | {"label": "gap-host"})
    assert "(VBD tried) (NP (-NONE- *T*-1))" in records(path)[0].info["tree"]
    assert not codes(path) & {"gap-host", "path-replay"}
    steps = recast.export(path, tmp_path / "csv", to="csv") / "paths/all.csv"
    assert "VBD S,GAP-1" in steps.read_text()


def test_the_server_answers_only_its_own_page(small):
    _, path = small
    client = create_app(Reviewer(path)).test_client()
    decision = {"number": 0, "action": "accept", "queue": "all", "revision": []}
    assert client.get("/api/next", headers={"Host": "other.example"}).status_code == 400
    for headers in ({}, {"Origin": "http://other.example"}, {"Origin": "http://localhost:1"}):
        assert client.post("/api/decide", json=decision, headers=headers).status_code == 403
    assert not (path / "corrections.jsonl").exists()
    answers = [client.post("/api/decide", json=decision, headers={"Origin": "http://localhost"}) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [200, 422]  # The second comes from a stale page.


def test_a_trace_that_leaves_the_subject_loses_its_tag(tmp_path):
    tree = (
        "(SBAR (WHNP-1 (WP who)) (S (NP-SBJ (-NONE- *T*-1)) (VP (VBD said) (SBAR (S (NP (PRP we)) (VP (VBD saw)))))))"
    )
    path = recast.build("whgap", write(tmp_path / "a.mrg", tree), tmp_path / "out", split="none").path
    Reviewer(path).act(0, "accept", {"kind": "label", "spans": [(0, 1), (3, 4)], "label": "gap-host"})
    assert (
        "(VBD saw) (NP (-NONE- *T*-1))" in records(path)[0].info["tree"] and "SBJ" not in records(path)[0].info["tree"]
    )
