"""Damaged files give a result or an error that names the file, never another exception."""

import json

import pytest
from helpers import conllu, write
from hypothesis import given, settings, strategies as st

import recast

TREE = "( (S (NP (NP (NN tea)) (SBAR (WHNP-1 (WDT that)) (S (NP (PRP I)) (VP (VBD made) (NP (-NONE- *T*-1))))))) )\n"
RECORD = {
    "id": "1",
    "text": "a b",
    "targets": [{"span1": [0, 1], "span2": [1, 2], "label": "x"}],
    "info": {"boundary": 1},
}
SEEDS = {
    "a.csv": 'id,text,label\n1,"Tea, please",0\n2,No,1\n',
    "a.tsv": 'id\ttext\n1\t"Tea\nnow"\n2\tA 5" nail\n',
    "a.json": '[{"id": 1, "text": "Tea"}, {"text": "No", "label": 2}]',
    "a.jsonl": '{"id": 1, "text": "Tea"}\n{"text": "No", "label": 2}\n',
    "a.txt": "Tea is hot.\nNo it is not.\n",
    "a.mrg": TREE * 2,
    "a.conllu": "# sent_id = 1\n" + conllu("Tea NOUN NN 2 nsubj", "cools VERB VBZ 0 root"),
    "records.jsonl": json.dumps(RECORD) + "\n",
}
PIECES = [
    *(c.encode() for c in '\t\n\r",;()[]{}:-_09 \\\0'),
    b"\xff",
    b"\xef\xbb\xbf",
    b"null",
    b"\\ud800",
    b"-NONE-",
    b"",
]
DAMAGE = st.lists(st.tuples(st.integers(0, 400), st.integers(0, 6), st.sampled_from(PIECES)), min_size=1, max_size=4)
WHOLE_TEXT = recast.Task.of(
    recast.TaskSchema(name="whole", kind="vertex", labels=["x"]),
    recast.Annotator(
        annotate=lambda item: item.record([recast.Target((0, 1), "x")], sides=[" ".join(item.example.texts).split()]),
        reads="text",
    ),
)


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=80)
@given(damage=DAMAGE)
def test_damage_never_gives_a_traceback(tmp_path, name, damage):
    content = SEEDS[name].encode()
    for place, width, piece in damage:
        place %= len(content) + 1
        content = content[:place] + piece + content[place + width :]
    path, out = write(tmp_path / name, content), tmp_path / "out"
    try:
        if name == "records.jsonl":
            recast.validate(path, schema="sa-lex")
            result = recast.import_dataset(path, out, force=True)
        else:
            task = {"a.mrg": "whgap", "a.conllu": "srl"}.get(name, WHOLE_TEXT)
            result = recast.build(task, path, out, split="none", force=True)
    except recast.InputError as error:
        assert name in str(error)
    except recast.DataError as error:
        assert "no record was kept" in str(error) and "annotator-error" not in str(error)
    else:
        assert "annotator-error" not in result.counts["rejections"]
        assert name == "records.jsonl" or recast.validate(out).ok
