import pytest
from helpers import FIXTURES, cli, codes, edges, read_jsonl, records, write, write_jsonl

import recast
from recast.formats.trees.tree import parse_tree

OBJECT_GAP = "(SBAR (WHNP-1 (WP what)) (S (NP-SBJ (PRP she)) (VP (VBD sold) (NP (-NONE- *T*-1)))))"


def steps(tmp_path, tree):
    recast.build("whgap", write(tmp_path / "a.mrg", tree), tmp_path / "out", split="none")
    assert recast.validate(tmp_path / "out").ok
    return read_jsonl(tmp_path / "out/paths/all.jsonl")


@pytest.mark.parametrize(
    ("tree", "actions"),
    [
        (OBJECT_GAP, "RECURSE-2 RECURSE-2 GAP-1"),
        (OBJECT_GAP.replace("(NP (-NONE- *T*-1))", "(NP-1 (-NONE- *T*))"), "RECURSE-2 RECURSE-2 GAP-1"),
        (f"( {OBJECT_GAP} (. .) )", "RECURSE-2 RECURSE-2 GAP-1"),
        (f"(ROOT\n\n{OBJECT_GAP})", "RECURSE-2 RECURSE-2 GAP-1"),
        (f"\ufeff(TOP\r\n{OBJECT_GAP})", "RECURSE-2 RECURSE-2 GAP-1"),
        ("(SBAR (WHNP-1 (WP who)) (S (NP-SBJ (-NONE- *T*-1)) (VP (VBD left))))", "RECURSE-2 GAP-0"),
        # The shape of the paper's figure 1.
        (
            "(SBARQ (WHADVP-1 (WRB Where)) (SQ (VBD did) (NP (PRP she))"
            "(VP (VB send) (NP (PRP him)) (NP (NN tea)) (ADVP (-NONE- *T*-1)))))",
            "RECURSE-2 RECURSE-3 GAP-3",
        ),
        (
            "(SBAR (WHNP-1 (WP what)) (S (NP (PRP I)) (VP (VP (VBD made) (NP (-NONE- *T*-1)))"
            "(CC and) (VP (VBD sold) (NP (-NONE- *T*-1))))))",
            "RECURSE-2 RECURSE-2 RECURSE-1 GAP-1 RECURSE-2 RECURSE-2 RECURSE-3 GAP-1",
        ),
        (
            "(SBAR (WHPP-1 (IN to) (WHNP (WP whom))) (S (NP (PRP I)) (VP (VBD spoke) (PP (-NONE- *T*-1)))))",
            "RECURSE-2 RECURSE-2 GAP-1",
        ),
        (
            f"(SBAR (WHNP-2 (WP who)) (S (NP (-NONE- *T*-2)) (VP (VBD knew) {OBJECT_GAP})))",
            "RECURSE-2 GAP-0 RECURSE-2 RECURSE-2 GAP-1",
        ),
        (OBJECT_GAP.replace("(VP", "(ADVP (RB so)) " * 7 + "(VP"), "RECURSE-2 RECURSE-9 GAP-1"),
    ],
)
def test_paths(tmp_path, tree, actions):
    assert " ".join(step["action"] for step in steps(tmp_path, tree)) == actions


@pytest.mark.parametrize("empty", ["0", "*0*"])
def test_a_null_operator_is_pruned_and_named_zero(tmp_path, empty):
    first = steps(tmp_path, f"(NP (NP (NN tea)) {OBJECT_GAP.replace('(WP what)', f'(-NONE- {empty})')})")[0]
    assert first == {"id": "a:1#1", "depth": 0, "wh_cat": "WHNP", "wh_lex": "0", "join_cat": "SBAR"} | {
        "mother_cat": "SBAR",
        "daughter_cats": ["S"],
        "action": "RECURSE-1",
    }


def test_untraced_phrases_and_fronted_quotations_are_counted_rejections(tmp_path):
    trees = [
        OBJECT_GAP,
        "(SBAR (WHADVP-1 (WRB why)) (FRAG (RB not)))",
        "(S (S-TPC-1 (NP (PRP It)) (VP (VBZ rains))) (NP (PRP he)) (VP (VBD said) (S (-NONE- *T*-1))))",
    ]
    counts = recast.build("whgap", write(tmp_path / "a.mrg", "\n".join(trees)), tmp_path / "out").counts
    assert (counts["records"], counts["rejections"]) == (1, {"wh-without-trace": 1, "no-wh-phrase": 1})


def test_an_unclosed_tree_is_reported_where_it_starts(tmp_path):
    with pytest.raises(recast.InputError, match=r"a\.mrg:3: the tree that starts here never closes"):
        steps(tmp_path, f"{OBJECT_GAP}\n\n(S (VP\n(VB run)\n")


def test_brackets_and_labels_are_written_back_unchanged():
    text = "(S (NP-SBJ=2 (-LRB- -LRB-) (SYM () (NN a) (-RRB- ))) (VP (VB go)))"
    assert str(parse_tree(text)) == text


def test_the_edge_task_sets_the_host_against_other_verbs_and_prepositions():
    tree = "(SBAR (WHNP-1 (WP who)) (S (NP (PRP she)) (VP (VBD had)"
    tree += "(VP (VBN spoken) (PP (IN with) (NP (-NONE- *T*-1)))))))"
    expected = {("who", "gap-host", "with"), ("who", "not-host", "had"), ("who", "not-host", "spoken")}
    assert edges(recast.annotate("whgap", tree)) == expected
    assert "PP  GAP-1" in cli("annotate", "whgap", tree, "--explain").stdout


def test_the_validator_replays_each_path(copy_of):
    path = copy_of("whgap") / "paths/train.jsonl"
    rows = read_jsonl(path)
    next(row for row in rows if row["action"] == "GAP-1")["action"] = "GAP-0"
    assert "path-replay" in codes(write_jsonl(path, rows).parent.parent)


def test_documents_are_not_split(built):
    dataset = recast.Dataset(built("whgap"))
    documents = [{record.id.split(":")[0] for record in dataset.records(split)} for split in dataset.files]
    assert all(documents) and sum(map(len, documents)) == len(list(FIXTURES.rglob("*.mrg")))


def test_nltk_treebanks_are_found_by_name(tmp_path, monkeypatch):
    import nltk

    write(tmp_path / "corpora/treebank/combined/wsj_0001.mrg", OBJECT_GAP)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    assert records(recast.build("whgap", "nltk:treebank", tmp_path / "out").path)[0].text == "what she sold"
