"""Sentences with proved marks."""

import shutil
from collections import Counter

import numpy as np
import pytest
from finite_models import has_countermodel
from helpers import ROOT, cli, labelled, read_jsonl, records, words, write

import recast
from recast.annotators.monotonicity.generation.dataset import redraw
from recast.annotators.monotonicity.generation.prover import Prover
from recast.probes.lookups import Cues, LookupTables
from recast.probes.table import load_table
from recast.sources.nli_pairs import read_nli_pairs
from recast.sources.options import ReadOptions
from recast.tasks.generation import GenerationOptions

GRAMMAR = ROOT / "recast/annotators/monotonicity/generation/grammar.toml"
CHALLENGES = ["deeper", "unseen-pairs", "unseen-words", "distractor"]
# From the theory of generalised quantifiers: the mark of the noun, and of the verb.
TEXTBOOK = {
    "every": "antitone monotone",
    "some": "monotone monotone",
    "no": "antitone antitone",
    "most": "none monotone",
    "not all": "monotone antitone",
    "at most": "antitone antitone",
    "more than": "monotone monotone",
    "exactly": "none none",
    "only": "monotone antitone",
}
# Words after the subject's determiner that bear on the mark of the last verb.
OTHER_OPERATORS = {"not", "never", "refused", "failed", "without", ","}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return recast.Dataset(recast.generate("monotonicity", tmp_path_factory.mktemp("proved") / "out", sets=120).path)


def test_it_is_valid_and_has_its_challenges(generated):
    assert recast.validate(generated).ok and set(generated.files) == {"train", "val", "test", *CHALLENGES}
    assert all({"depth", "reversals"} <= t.info.keys() for record in generated.records() for t in record.targets)


def test_each_challenge_has_what_training_lacks(generated):
    def of(split, key):
        return {value for record in generated.records(split) for value in key(record)}

    def operator_pairs(record):
        draw = redraw(record, GenerationOptions())
        return [pair for pair in draw.grammar.unseen_pairs if set(pair) <= {own.words for own, _ in draw.slots}]

    assert min(of("deeper", lambda r: [r.info["nesting"]])) > max(of("train", lambda r: [r.info["nesting"]]))
    assert of("unseen-pairs", operator_pairs) and not of("train", operator_pairs)
    content = [of(split, lambda r: [words(r, t.span1) for t in r.targets]) for split in ("train", "unseen-words")]
    assert content[0].isdisjoint(content[1])


def test_the_prover_agrees_with_the_textbook_on_a_subjects_noun_and_its_verb(generated):
    seen = set()
    for record in generated.records():
        opening = next((words for words in TEXTBOOK if record.text.lower().startswith(f"{words} ")), None)
        if not opening or record.info["nesting"] or "distractor" in record.id:
            continue
        noun_mark, verb_mark = TEXTBOOK[opening].split()
        assert record.targets[0].label == noun_mark, record.text
        last_word = redraw(record, GenerationOptions()).tokens[-1]
        if last_word.kind.endswith("_do") and OTHER_OPERATORS.isdisjoint(record.tokens[1:]):
            seen.add(opening)
            assert record.targets[-1].label == verb_mark, record.text
    assert seen == set(TEXTBOOK)


def test_a_mark_that_has_a_direction_is_the_parity_of_its_reversals(generated):
    directed = [t for record in generated.records() for t in record.targets if t.label != "none"]
    assert directed and all(t.label == ("monotone", "antitone")[t.info["reversals"] % 2] for t in directed)


def test_no_word_and_no_position_predicts_a_mark(generated):
    table = load_table(generated)
    held = table.in_split("val", "test", "deeper", "unseen-pairs")
    probabilities = LookupTables(Cues(table), table.in_split("train")).probabilities(held)
    accuracy = {name: (own.argmax(1) == table.label[held]).mean() for name, own in probabilities.items()}
    assert max(accuracy["words"], accuracy["position"]) < accuracy["prior"] + 0.05
    assert "downward words" in accuracy


def test_the_annotator_agrees_with_the_prover(generated, tmp_path):
    proved = [record for record in generated.records() if record.info["nesting"] <= 2]
    built = recast.build("monotonicity", [{"text": r.text} for r in proved], tmp_path / "out", pretokenized=True)
    marks = {record.text: [target.label for target in record.targets] for record in records(built.path)}
    right = [all(marks[r.text][target.span1[0]] == target.label for target in r.targets) for r in proved]
    assert np.mean(right) >= 0.97


def test_an_extended_grammar_is_proved_and_explained(tmp_path):
    entry = '{ words = "at most four {a}", number = "plural", means = "count(a & b) <= 4" },\n' * 6
    grammar = write(tmp_path / "g.toml", GRAMMAR.read_text().replace("determiners = [\n", f"determiners = [\n{entry}"))
    options = ("--sets", 8, "--depth", 1, "--grammar", grammar, "--explain")
    output = " ".join(cli("generate", "monotonicity", "-o", tmp_path / "out", *options).stdout.split())
    assert "every model of 6 individuals" in output and "false after" in output
    assert any("most four" in record.text for record in records(tmp_path / "out"))


@pytest.mark.parametrize(
    ("means", "bound"),
    [
        ("count(a & b) >= 3 and count(a & ~b) >= 3", 7),
        ("count(a & b) > count(a & ~b) and count(a & ~b) >= 3", 9),
    ],
)
def test_a_meaning_with_two_counts_keeps_its_marks(tmp_path, means, bound):
    text = GRAMMAR.read_text().replace("count(a & b) > count(a & ~b)", means)
    options = {"sets": 8, "depth": 1, "grammar": write(tmp_path / "g.toml", text)}
    found = records(recast.generate("monotonicity", tmp_path / "out", **options).path)
    with_most = [record for record in found if "most" in record.text.lower().replace("at most", "")]
    with_most = [record for record in with_most if "distractor" not in record.id]  # Those keep only some targets.
    assert with_most and found[0].info["bound"] == bound
    for record in with_most[:5]:
        draw = redraw(record, GenerationOptions.of(**options))
        assert len(record.targets) == sum(bool(token.predicate) for token in draw.tokens)
        larger = Prover(draw.formula, bound + 2)
        assert all(larger.mark(draw.tokens[t.span1[0]].predicate) == t.label for t in record.targets)


@pytest.mark.parametrize("task", ["monotonicity", "whgap"])
@pytest.mark.parametrize("content", ["", "\n# Nothing yet.\n"])
def test_an_empty_grammar_is_refused(tmp_path, task, content):
    with pytest.raises(recast.InputError, match=r"g\.toml: the grammar is empty"):
        recast.generate(task, tmp_path / "out", grammar=write(tmp_path / "g.toml", content))
    assert "name is empty" in cli("generate", task, "-o", tmp_path / "out", "--grammar", "", exit_code=2).output


def test_a_meaning_that_is_no_formula_is_refused(tmp_path):
    grammar = write(tmp_path / "g.toml", GRAMMAR.read_text().replace("count(a & ~b) == 0", "print(a)"))
    with pytest.raises(recast.InputError, match=r"g\.toml"):
        recast.generate("monotonicity", tmp_path / "out", grammar=grammar)


def test_a_users_task_can_generate(tmp_path):
    def generate(options):
        return [(split, recast.Record(split, split, [recast.Target((0, 1), "x")])) for split in ("train", "hard")]

    schema = recast.TaskSchema(name="own", kind="vertex", labels=["x"])
    task = recast.Task.of(
        schema, recast.Annotator(annotate=lambda item: recast.Rejection("unused")), recast.Generator(generate)
    )
    assert recast.generate(task, tmp_path / "out").counts["splits"] == {"train": 1, "hard": 1}


@pytest.mark.parametrize(
    ("text", "word", "mark"),
    [
        ("Most nervous dancers who built a cabin repaired a bicycle.", "dancers", "none"),
        ("I had never before seen this species.", "seen", "antitone"),
        ("More cats than dogs slept.", "cats", "monotone"),
        ("More cats than dogs slept.", "dogs", "antitone"),
        ("More cats than dogs slept.", "slept", "none"),
        ("All animals except dogs slept.", "dogs", "none"),
        ("Every clerk who hired no driver who sold a truck laughed.", "laughed", "monotone"),
    ],
)
def test_marks_that_follow_from_meaning(text, word, mark):
    assert word in labelled(recast.annotate("monotonicity", text), mark).split()


def test_a_probe_that_loses_to_counting_downward_words_has_found_a_shortcut(generated):
    result = recast.check(generated, encoder="random", save=False).result
    assert result.verdict == "shortcut" and result.probe_gain_over["downward words"].value < 0


def pairs_of(dataset, *splits):
    return [pair for split in splits or dataset.files for pair in read_jsonl(dataset.path / f"pairs/{split}.jsonl")]


def test_the_records_are_those_of_the_release(tmp_path):
    stored = ROOT / "tests/stored/v1-study"
    again = recast.generate("monotonicity", tmp_path / "out", sets=8, depth=1, grammar=stored / "grammar.toml")
    for split in recast.Dataset(stored / "generated").files:
        assert read_jsonl(again.path / f"{split}.jsonl") == read_jsonl(stored / f"generated/{split}.jsonl")


def test_a_search_without_the_solver_confirms_every_pairs_label(generated):
    pairs = pairs_of(generated, "test", *CHALLENGES)
    assert len(pairs) > 500 and {pair["depth"] for pair in pairs} == {0, 1, 2, 3}
    for pair in pairs:
        entailed = pair["label"] == "entailment"
        assert has_countermodel(pair["premise"], pair["hypothesis"], rounds=2 if entailed else 500) != entailed, pair


def test_neither_the_hypothesis_nor_the_edit_predicts_a_pairs_label(generated):
    for split in generated.files:
        for cue in (["hypothesis"], ["edit", "depth", "word_class"]):
            counts = {"entailment": Counter(), "not-entailed": Counter()}
            for pair in pairs_of(generated, split):
                counts[pair["label"]][tuple(pair[key] for key in cue)] += 1
            assert counts["entailment"] == counts["not-entailed"] != {}
    assert generated.manifest["items"]["summary"].count("50.0%") == 2


def test_a_pair_points_to_a_target_in_its_own_split(generated):
    for split in generated.files:
        by_id = {record.id: record for record in generated.records(split)}
        for pair in pairs_of(generated, split):
            record = by_id[pair["record"]]
            assert pair["hypothesis"].replace(" ", "") == record.text.replace(" ", "")
            assert (tuple(pair["span1"]), pair["target_label"]) in {(t.span1, t.label) for t in record.targets}


@pytest.mark.parametrize("inside", ["", "pairs"])
def test_the_pairs_are_a_source_that_keeps_its_splits_and_groups(generated, inside):
    pairs, _ = read_nli_pairs(generated.path / inside, ReadOptions())
    assert Counter(pair.split for pair in pairs) == generated.manifest["items"]["counts"]
    assert all("set:" in pair.family for pair in pairs)


def test_the_pairs_export_without_those_of_a_record_that_is_gone(generated, tmp_path):
    import datasets

    copy = shutil.copytree(generated.path, tmp_path / "copy")
    pairs = pairs_of(generated, "test")
    gone = pairs[0]["record"]
    lines = (copy / "test.jsonl").read_text().splitlines(keepends=True)
    write(copy / "test.jsonl", "".join(line for line in lines if f'"{gone}"' not in line))
    exported = datasets.load_dataset(str(recast.export(copy, tmp_path / "hf", to="hf")), "pairs", cache_dir=tmp_path)
    assert list(exported["test"]) == [pair for pair in pairs if pair["record"] != gone]
    assert (recast.export(copy, tmp_path / "csv", to="csv") / "pairs/deeper.csv").exists()


def test_generating_again_replaces_the_pairs(tmp_path):
    first = recast.generate("monotonicity", tmp_path / "out", sets=8, depth=1).manifest["items"]
    second = recast.generate("monotonicity", tmp_path / "out", sets=9, depth=1, force=True).manifest["items"]
    assert len(read_jsonl(tmp_path / "out/pairs/train.jsonl")) == second["counts"]["train"] != first["counts"]["train"]
