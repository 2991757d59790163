import json
import re

import pytest
from helpers import FIXTURES, cli, write

import recast
from recast.annotators.whgap.restore import tree_from_stanza

TRAIN, TEST = FIXTURES / "trees/train", FIXTURES / "trees/test"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("gaps") / "model.safetensors"
    cli("whgap", "train", TRAIN, "-o", path)
    return path


def test_both_models_beat_the_rule_after_being_stored(model, tmp_path):
    cli("whgap", "train", TRAIN, "-o", tmp_path / "higgins", "--model", "higgins")
    ours, papers = (json.loads(cli("whgap", "eval", m, TEST, "--json").stdout) for m in (model, tmp_path / "higgins"))
    scores = [
        result["all overt"][who]["complete_path"]["value"]
        for result, who in ((ours, "model"), (papers, "model"), (ours, "rule"))
    ]
    assert scores[0] >= max(scores[1], 97) and scores[1] > scores[2]
    assert {"null operators", "category WHPP", "length 3", "corpus test"} <= ours.keys()
    assert ours["all overt"]["model"]["each_stage"]["low"] < 100


def test_restore_adds_indices_and_traces_and_nothing_else(model, tmp_path):
    restored = [
        "(ROOT (NP (NP (NN tea)) (SBAR (WHNP-1 (WDT which)) (S (NP (PRP I)) (VP (VBD sold) (NP (-NONE- *T*-1)))))))",
        "( (S (NP (-LRB- -LRB-) (PRP It) (-RRB- -RRB-)) (VP (VBD fell))))",
        "(SBAR (WHNP-1 (WP who)) (S (NP (-NONE- *T*-1)) (VP (VBD sold) (NP (NN tea)))))",
    ]
    bare = re.sub(r" \(NP \(-NONE- \*T\*-1\)\)|-1", "", "\n".join(restored))
    cli("whgap", "restore", model, write(tmp_path / "bare.mrg", bare), "-o", tmp_path / "out.mrg")
    assert (tmp_path / "out.mrg").read_text().splitlines() == restored
    assert (
        "already has empty elements"
        in cli("whgap", "restore", model, tmp_path / "out.mrg", "-o", tmp_path / "x", exit_code=2).stderr
    )


def test_stanza_trees_are_converted():
    from stanza.models.constituency.tree_reader import read_trees

    (tree,) = read_trees("(ROOT (NP (-LRB- -LRB-) (NN tea)))")
    assert str(tree_from_stanza(tree)) == "(ROOT (NP (-LRB- -LRB-) (NN tea)))"


@pytest.mark.parametrize(
    ("content", "message"), [(b"\x80\x04pickle", "not a gap model"), (b'{"format_version": 9}', "upgrade")]
)
def test_other_files_are_no_models(tmp_path, content, message):
    with pytest.raises(recast.InputError, match=message):
        recast.load_gap_model(write(tmp_path / "model", content))
