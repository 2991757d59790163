"""The page knows what each task means: what cannot be is refused, and a correction takes one gesture."""

import itertools
import json

import pytest
from browsing import OVERFLOW, imported, reviewing, target
from helpers import codes, conllu, edges, read_jsonl, records, write

import recast
from recast.schemas.rules import record_problems

TREE = conllu("The DET _ 3 det", "old ADJ _ 3 amod", "dog NOUN _ 4 nsubj", "chased VERB _ 0 root", "cats NOUN _ 4 obj")
STORY = "Ann met the old cook . She thanked him ."
ANN, COOK, SHE, HIM = (0, 1), (2, 5), (6, 7), (8, 9)
GAP = """(SBAR (WHNP-1 (WP who)) (S (NP-SBJ (-NONE- *T*-1)) (ADVP (RB never))
    (VP (VBD gave) (NP (NNS toys)) (NP (NN today)) (PP (TO to) (NP (NNP Ann))))))"""
# How many texts the drawing has, and those that meet another or leave the window.
CLASHES = """() => {
  const texts = [...document.querySelectorAll("#record svg text")];
  const boxes = texts.map((text) => text.getBoundingClientRect());
  const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
  const meet = (a, b) => shared(a, b, "left", "right") > 1 && shared(a, b, "top", "bottom") > 2;
  const clashes = (box, n) => box.left < 0 || box.right > innerWidth || boxes.slice(0, n).some((b) => meet(box, b));
  return [texts.length, texts.filter((_, n) => clashes(boxes[n], n)).map((text) => text.textContent)];
}"""


def built(tmp_path, task, name, content, **options):
    return recast.build(task, write(tmp_path / name, content), tmp_path / "data", split="none", **options).path


def bar(*spans):
    return f"#record .span[data-spans='{json.dumps(spans, separators=(',', ':'))}']"


def linked(path):
    return {(first, second) for first, label, second in edges(records(path)[0]) if label == "coreferent"}


@pytest.mark.parametrize(
    ("task", "targets", "code"),
    [
        ("dep", [target((0, 1), "det", (1, 2)), target((0, 1), "det", (2, 3))], "edge-count"),
        ("dep", [target((0, 1), "det", (1, 2)), target((1, 2), "det", (0, 1))], "edge-cycle"),
        ("dep", [target((0, 1), "det", (3, 4))], "label-side"),
        ("coref", [target((1, 2), "coreferent", (0, 1)), target((0, 1), "not-coreferent", (1, 2))], "label-conflict"),
        ("morph", [target((0, 1), "Sing"), target((0, 3), "Sing")], "span-overlap"),
        ("srl", [target((1, 2), "ARG0", (0, 1), span=[0, 2])], "span-overlap"),
        ("srl", [target((1, 2), "ARG1", (2, 3), span=[2, 4])], "label-side"),
        ("constituent", [target((0, 2), "NP"), target((1, 3), "VP")], "span-overlap"),
        ("ner", [target((2, 4), "LOC")], "label-side"),
    ],
)
def test_a_built_in_schema_refuses_what_cannot_be(task, targets, code):
    row = {"id": "1", "text": "a b c d e", "targets": targets, "info": {"boundary": 3}}
    assert [found for found, _ in record_problems(row, recast.load_schema(task))] == [code]


def test_the_parts_of_a_contraction_with_different_heads_give_no_arc(tmp_path):
    words = ["I PRON _ 2 nsubj", "going VERB _ 0 root", "to PART _ 4 mark", "run VERB _ 2 xcomp"]
    first, *rest = conllu(*words).splitlines(keepends=True)
    path = built(tmp_path, "dep", "a.conllu", first + "2-3\tgonna" + "\t_" * 8 + "\n" + "".join(rest))
    assert edges(records(path)[0]) == {("I", "nsubj", "gonna"), ("run", "xcomp", "gonna")}


def test_a_word_dragged_to_a_new_head_keeps_its_label_and_the_tree_stays_a_tree(page, tmp_path):
    path = built(tmp_path, "dep", "a.conllu", TREE)
    with reviewing(page, path) as reviewer:
        assert reviewer.drag(1, 4).startswith("Edit saved")
        assert ("old", "amod", "cats") in edges(records(path)[0]) and len(records(path)[0].targets) == 4
        reviewer.drag(3, 0)
        assert "closes a cycle" in reviewer.click("[data-label=det]")
        assert reviewer.drag(2, 0).startswith("Edit saved"), "a word and its dependent change places"
        reviewer.do("accept")
    tree = {("The", "nsubj", "chased"), ("dog", "det", "The"), ("old", "amod", "cats"), ("cats", "obj", "chased")}
    assert edges(records(path)[0]) == tree and recast.validate(path).ok


def test_a_mention_joins_a_chain_and_moves_as_one(page, tmp_path):
    pairs = [
        target(later, "not-coreferent", earlier) for earlier, later in itertools.combinations([ANN, COOK, SHE, HIM], 2)
    ]
    pairs[3]["label"] = "coreferent"
    path = imported(tmp_path, "coref", (STORY, pairs, {"starts": [0, 6]}))
    assert linked(path) == {("She", "the old cook")}
    with reviewing(page, path) as reviewer:
        assert page.locator("#record .side-name").all_inner_texts() == ["sentence 1", "sentence 2"]
        assert reviewer.pull(bar(SHE), bar(ANN)).startswith("Edit saved")
        reviewer.pull(bar(COOK), bar(HIM))  # The pair is stored the other way round.
        assert page.locator("#record .span text").all_text_contents() == ["1", "2", "1", "2"]
        reviewer.pull("#record [data-end='0']", "#record [data-token='3']")
        assert linked(path) == {("She", "Ann"), ("him", "old cook")}
        reviewer.press("Escape ArrowUp e ArrowUp 1")
        assert linked(path) == {("She", "Ann"), ("him", "Ann"), ("him", "She")}
        reviewer.click(bar(ANN))
        reviewer.press("2 Enter")
    (record,) = records(path)
    assert linked(path) == {("him", "She")} and len(record.targets) == 6 and "chain-broken" not in codes(path)
    assert {span for one in record.targets for span in one.spans} == {ANN, (3, 5), SHE, HIM}


def test_a_label_for_three_words_goes_to_each_and_a_word_with_a_space_stays_whole(page, tmp_path):
    words = ["they", "3 500", "dogs", "bark"]
    lines = [
        f"{n}\t{word}\t_\tX\t_\tNumber={'Plur' if n == 4 else 'Sing'}\t{int(n > 1)}\tdep\t_\t_\n"
        for n, word in enumerate(words, 1)
    ]
    path = built(tmp_path, "morph", "a.conllu", "".join(lines), feature="Number")
    with reviewing(page, path) as reviewer:
        reviewer.drag(0, 3)
        reviewer.click("[data-label=Plur]")
    spans = [(0, 1), (1, 3), (3, 4), (4, 5)]
    assert [(one.span1, one.label) for one in records(path)[0].targets] == [(span, "Plur") for span in spans]


def test_roles_are_shown_by_predicate_and_a_phrase_stays_off_it_and_on_its_side(page, tmp_path):
    roles = [
        target((2, 3), "ARG0", (1, 2), span=[0, 2], roleset="stir.01"),
        target((2, 3), "ARG1", (4, 5), span=[3, 5], roleset="stir.01"),
        target((7, 8), "ARG1", (6, 7), span=[6, 7], roleset="move.01"),
    ]
    path = imported(tmp_path, "srl", ("The cook stirred the soup today Soup moved", roles, {"boundary": 6}))
    with reviewing(page, path) as reviewer:
        assert sorted(page.locator("#record .span text").all_text_contents()) == ["ARG0", "ARG1", "stir.01"]
        assert "Agent" in page.locator(f"{bar((2, 3), (1, 2))} title").text_content()
        reviewer.click(bar((2, 3), (4, 5)))
        assert "Patient or theme" in page.inner_text("#bar #choice")
        assert "may not cover “stirred”" in reviewer.pull("#record [data-end='0']", "#record [data-token='1']")
        assert "and the hypothesis" in reviewer.pull("#record [data-end='1']", "#record [data-token='6']")
        assert not (path / "corrections.jsonl").exists()
        reviewer.pull(bar((2, 3), (4, 5)), "#record [data-token='5']")
        reviewer.pull("[data-label=ARG2]", bar((2, 3), (1, 2)))
        reviewer.press("f")
        assert sorted(page.locator("#record .span text").all_text_contents()) == ["ARG1", "move.01"]
        reviewer.press("Enter")
    assert edges(records(path)[0]) == {
        ("stirred", "ARG2", "cook"),
        ("stirred", "ARG1", "today"),
        ("moved", "ARG1", "Soup"),
    }


def test_a_gap_that_is_moved_away_and_back_has_its_path_again_and_its_position_can_be_chosen(page, tmp_path):
    path = built(tmp_path, "whgap", "a.mrg", GAP)
    before = records(path)[0].info
    with reviewing(page, path) as reviewer:

        def away_and_back():
            reviewer.pull("#record .name[data-spans='[[0,1],[2,3]]']", "#record [data-token='5']")
            assert records(path)[0].info["gaps"][0]["at"] == 6
            reviewer.pull("#record .name[data-spans='[[0,1],[5,6]]']", "#record [data-token='2']")

        away_and_back()
        assert [records(path)[0].info[key] for key in ("tree", "gaps")] == [before["tree"], before["gaps"]]
        page.select_option("#variant", "in VP: never gave toys __ today to Ann")
        assert reviewer.settled().startswith("Edit saved") and "toys __" in page.input_value("#variant")
        reviewer.do("accept")
    info = records(path)[0].info
    assert "(NP (NNS toys)) (NP (-NONE- *T*-1))" in info["tree"] and info["gaps"][0]["at"] == 4
    assert recast.validate(path).ok


def test_a_name_cannot_be_stretched_onto_another(page, tmp_path):
    path = imported(tmp_path, "ner", ("the Bank of England", [target((1, 4), "ORG"), target((3, 4), "ORG")]))
    with reviewing(page, path) as reviewer:
        reviewer.click(bar((3, 4)))
        assert "labelled ORG already" in reviewer.pull("#record [data-end='0']", "#record [data-token='1']")
    assert len(records(path)[0].targets) == 2


@pytest.mark.parametrize("wide", [True, False])
def test_right_to_left_text_keeps_an_english_name_in_order_and_turns_its_brackets(page, tmp_path, wide):
    text = "قرأت الصحيفة الكبيرة ( New York Times ) أمس في البيت"
    words = [target((n, n + 1), "none") for n in range(len(text.split()))]
    path = imported(tmp_path, "ner" if wide else "monotonicity", (text, [target((4, 7), "ORG")] if wide else words))
    with reviewing(page, path) as reviewer:
        from_left = sorted(range(2, 9), key=lambda index: reviewer.word(index).bounding_box()["x"])
        assert from_left == [8, 7, 4, 5, 6, 3, 2]
        bracket = reviewer.word(3).locator("text") if wide else reviewer.word(3)
        direction, kind = bracket.evaluate("(it) => [getComputedStyle(it).direction, getComputedStyle(it).unicodeBidi]")
        assert direction == "rtl" and kind != "plaintext", "only then does the browser mirror a bracket"


@pytest.fixture(scope="module")
def long_records(corpora, tmp_path_factory):
    """For each task, a dataset of the longest sentences of a real corpus."""
    folder = tmp_path_factory.mktemp("long")

    def longest(name, separator):
        return sorted((corpora / name).read_text().split(separator), key=len)[-1] + separator

    sources = {
        "dep": write(folder / "a.conllu", longest("gum/ud.conllu", "\n\n")),
        "constituent": write(folder / "a.mrg", longest("treebanks/test/craft/12079497.tree", "\n")),
        "coref": corpora / "coref/corefud/GUM_bio_emperor.conllu",
    }
    paths = {
        task: recast.build(task, source, folder / task, split="none", jobs=1).path for task, source in sources.items()
    }
    sentence = max(read_jsonl(corpora / "ewt/roles.jsonl"), key=lambda row: len(row["frames"]))
    roles = [
        target(
            (frame["predicate"], frame["predicate"] + 1),
            role["label"],
            (role["head"], role["head"] + 1),
            span=role["span"],
            roleset=frame["roleset"],
        )
        for frame in sentence["frames"]
        for role in frame["arguments"]
    ]
    return paths | {"srl": imported(folder, "srl", (" ".join(sentence["words"]), roles))}


@pytest.mark.parametrize("task", ["dep", "srl", "coref", "constituent"])
def test_no_label_hides_another_on_long_real_records(page, long_records, task):
    longest = max(records(long_records[task]), key=lambda record: len(record.tokens))
    with reviewing(page, long_records[task], f"queue=all&record={longest.id}") as reviewer:
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 700})
            for _ in range(2 if task == "srl" else 1):
                reviewer.press("Escape")
                texts, clashes = page.evaluate(CLASHES)
                assert texts > len(longest.tokens) > 40 and not clashes and page.evaluate(OVERFLOW) == 0
                if task == "srl":
                    reviewer.do("allRoles")
            reviewer.press("ArrowUp")
            chosen = page.locator("#record :is(.name, .span).focus").first.bounding_box()
            assert 0 < chosen["y"] < 700, "the chosen target is in sight"
