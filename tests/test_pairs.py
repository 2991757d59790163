"""`build --pairs`: what it writes, and what reviews, `check`, `behave`, cards and exports make of that."""

import re
import shutil
from collections import Counter

import pytest
from answering import batch_answers, completion, serving
from browsing import DirectReviewer, Reviewer, Server
from helpers import FIXTURES, cli, files_of, read_jsonl, write

import recast
from recast.behaviour.results import BehaviourResult
from recast.dataset.items import stored_items
from recast.dataset.pairs import open_layer
from recast.evaluation.pair_cues import texts_of
from recast.probes.pair_verdict import check_pairs
from recast.reports.charts import behaviour_charts

GPT2 = "distilbert/distilgpt2"
SUBJECTS = FIXTURES / "subjects.txt"


def pairs_in(path):
    dataset = recast.Dataset(path)
    return [pair for split in dataset.files for pair in stored_items(dataset, split)]


def made(tmp_path, task, source, **options):
    """Every pair of some sentences, as its two texts and any label."""
    rows = [{"text": text} for text in source] if isinstance(source, list) else source
    options = {"split": "none", "balance": "none", "force": True} | options
    built = recast.build(task, rows, tmp_path / "made", pairs=True, **options)
    return {(*texts_of(pair), pair["label"]) if "label" in pair else texts_of(pair) for pair in pairs_in(built.path)}


@pytest.fixture(scope="module")
def agreement(tmp_path_factory):
    return recast.build("agreement", SUBJECTS, tmp_path_factory.mktemp("pairs") / "agreement", pairs=True).path


@pytest.fixture
def data(agreement, tmp_path):
    return shutil.copytree(agreement, tmp_path / "data")


def test_each_pair_is_tied_to_its_record_and_has_a_twin(agreement, tmp_path):
    dataset = recast.Dataset(agreement)
    pairs = {pair["id"]: pair for pair in pairs_in(agreement)}
    assert len(pairs) > 150
    for split in dataset.files:
        records = {record.id: record for record in dataset.records(split)}
        for pair in read_jsonl(agreement / f"pairs/{split}.jsonl"):
            record, twin = records[pair["record"]], pairs[pair["twin"]]
            assert pair["sentence_good"] == record.text.replace(" .", ".")
            assert [(list(target.span1), target.label) for target in record.targets] == [
                (pair["span1"], pair["target_label"])
            ]
            assert (twin["twin"], twin["split"]) == (pair["id"], split)
            assert {pair["edit"], twin["edit"]} == {"Sing-to-Plur", "Plur-to-Sing"}
    plain = recast.build("agreement", SUBJECTS, tmp_path / "plain").path
    assert all(files_of(plain)[f"{split}.jsonl"] == file.read_bytes() for split, file in dataset.files.items())


def test_a_rebuild_without_pairs_removes_them_and_spares_a_folder_of_the_users(data):
    recast.build("agreement", SUBJECTS, data, force=True)
    assert not (data / "pairs").exists()
    write(data / "pairs/notes.txt", "mine")
    with pytest.raises(recast.InputError, match="recast did not write this"):
        recast.build("agreement", SUBJECTS, data, force=True, pairs=True)


BUILT_IN = {
    "agreement": (
        ["The keys to the cabinet aren't here.", "The committee is here.", "The dog slept.", "Ann and Bo are here."],
        {("The keys to the cabinet aren't here.", "The keys to the cabinet isn't here.")},
    ),
    "npi-licensor": (
        ["She did not buy anything.", "If she did not buy anything, we leave."],
        {("She did not buy anything.", bad) for bad in ("She bought anything.", "She did in fact buy anything.")},
    ),
    "reflexive-antecedent": (
        ["She blamed herself."],
        {("She blamed herself.", f"She blamed {bad}.") for bad in ("themselves", "himself", "myself", "yourself")},
    ),
    "veridicality": (
        ["The cook failed to catch an eel."],
        {
            ("The cook failed to catch an eel.", "The cook caught an eel.", "contradiction"),
            ("The cook did not fail to catch an eel.", "The cook caught an eel.", "entailment"),
        },
    ),
    "monotonicity": (
        ["No old dog barked.", "A fake gun vanished."],
        {
            ("No old dog barked.", "No dog barked.", "not-entailed"),
            ("No dog barked.", "No old dog barked.", "entailment"),
        },
    ),
    "srl": (
        ["The doctor has praised us.", "The doctor has not praised us."],
        {
            ("The doctor has praised us.", "We have been praised by the doctor.", "entailment"),
            ("The doctor has praised us.", "We have praised the doctor.", "not-entailed"),
            ("The doctor has praised us.", "The doctor has been praised by us.", "not-entailed"),
        },
    ),
    "whgap": (
        ["I know what she accomplished."],
        {
            ("I know what she accomplished.", f"I know {bad}.")
            for bad in ("what she accomplished it", "she accomplished")
        },
    ),
}


@pytest.mark.parametrize("task", BUILT_IN)
def test_a_built_in_rewrite_makes_these_pairs_and_no_others(task, tmp_path):
    texts, expected = BUILT_IN[task]
    assert made(tmp_path, task, texts) == expected


def test_a_hypernym_comes_in_the_right_form(tmp_path, wordnet):
    assert ("She saw two poodles.", "She saw two dogs.", "entailment") in made(
        tmp_path, "monotonicity", ["She saw two poodles."], wordnet=True
    )


def german(subject, verb, lemma, number):
    features = f"Mood=Ind|Number={number}|Person=3|Tense=Pres|VerbForm=Fin"
    return (
        f"# text = {subject} {verb}.\n1\t{subject}\t{subject}\tNOUN\t_\tNumber={number}\t2\tnsubj\t_\t_\n"
        f"2\t{verb}\t{lemma}\tVERB\t_\t{features}\t0\troot\t_\tSpaceAfter=No\n3\t.\t.\tPUNCT\t_\t_\t2\tpunct\t_\t_\n\n"
    )


def test_another_language_takes_its_forms_from_the_treebank_and_from_unimorph(tmp_path):
    trees = [("Hunde", "bellen", "bellen", "Plur"), ("Oma", "schläft", "schlafen", "Sing")]
    trees.append(("Bello", "bellt", "bellen", "Sing"))
    source = write(tmp_path / "trees.conllu", "".join(german(*tree) for tree in trees))
    attested = {("Hunde bellen.", "Hunde bellt."), ("Bello bellt.", "Bello bellen.")}
    assert made(tmp_path, "agreement", source, language="de") == attested
    assert recast.Dataset(tmp_path / "made").about.items["skipped"] == {"no form is known": 1}
    forms = write(tmp_path / "deu", "schlafen\tschläft\tV;IND;PRS;3;SG\nschlafen\tschlafen\tV;IND;PRS;3;PL\n")
    listed = made(tmp_path, "agreement", source, language="de", unimorph=forms)
    assert listed == attested | {("Oma schläft.", "Oma schlafen.")}
    card = recast.export(tmp_path / "made", tmp_path / "out", to="csv", release={"name": "x"}) / "README.md"
    assert "--pairs --unimorph deu" in card.read_text()


RULE = """name = "mine"
kind = "vertex"

[[rules]]
match = "pattern { V -[nsubj]-> S; V -[obj]-> O; O -[amod]-> M }"
targets = [{ span1 = "V", label = "verb" }]
pairs = [
"""


def test_each_edit_of_a_tasks_file(tmp_path):
    edits = {
        'edit.V.Tense = "Pres"': "The cook thanks an old friend.",
        'edit.O.lemma = "enemy", edit.M.delete = true': "The cook thanked an enemy.",
        'edit.M.text = "very dear"': "The cook thanked a very dear friend.",
        "edit.V.negate = true": "The cook did not thank an old friend.",
        'edit."S:subtree".before = "then", edit.O.after = ", too"': "Then the cook thanked an old friend, too.",
        'edit."S:subtree".swap = "O:subtree"': "An old friend thanked the cook.",
        'bad = "{O:subtree} {V} {S:subtree, Number=Plur}!"': "An old friend thanked the cooks!",
    }
    task = write(tmp_path / "mine.toml", RULE + "".join(f"{{ {edit} }},\n" for edit in edits) + "]\n")
    assert {bad for _, bad in made(tmp_path, task, ["The cook thanked an old friend."])} == set(edits.values())


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ('hypothesis = "{S} {X:subtree}.", label = "neutral"', r"mine.toml:9: .*unknown word 'X'"),
        ('bad = "{V, Tense=X.Tense}"', r"mine.toml:9: .*unknown word 'X'"),
        ("edit.X.delete = true", r"mine.toml:9: .*unknown word 'X'"),
        ('bad = "{V:tree}"', r"mine.toml:9: .*subtree"),
        ('edit.V.lema = "x"', "lemma"),
        ('edit.V.negate = true, label = "contradiction"', "some pairs have a label and some have none"),
    ],
)
def test_a_mistake_in_a_rewrite_is_refused(tmp_path, pair, message):
    task = write(tmp_path / "mine.toml", f"{RULE}{{ edit.M.delete = true }},\n{{ {pair} }},\n]\n")
    with pytest.raises(recast.InputError, match=message):
        recast.load_task(task)


IN_PYTHON = """import recast

def annotate(item):
    return item.record([recast.Target((1, 2), "second")])

def rewrite(item, draft, targets):
    word = draft.word_at(targets[0].span1[0])
    yield recast.Pair.minimal(draft, draft.inflect(word, Number="other"), targets[0], size=1 // (word.form != "owl"))
"""


def test_a_task_in_python_rewrites_and_its_crash_costs_only_that_pair(tmp_path):
    write(tmp_path / "seconds.toml", 'name = "seconds"\nkind = "vertex"\nlabels = ["second"]\n')
    task = write(tmp_path / "seconds.py", IN_PYTHON)
    assert made(tmp_path, task, ["This mouse sleeps.", "This owl sleeps."]) == {
        ("This mouse sleeps.", "This mice sleeps.")
    }
    about = recast.Dataset(tmp_path / "made").about
    assert about.counts.records == 2 and "ZeroDivisionError" in next(iter(about.items["skipped"]))
    with pytest.raises(recast.InputError, match="pos has no rewrite"):
        made(tmp_path, "pos", ["Dogs bark."])


def test_check_finds_the_cue_that_balancing_removes(agreement, tmp_path):
    fair = check_pairs(recast.Dataset(agreement))
    assert fair.verdict == "fair" and {score.value for score in fair.accuracy.values()} == {50}
    lines = SUBJECTS.read_text().splitlines()
    lopsided = [line for number, line in enumerate(lines) if " is " in line or (" are " in line and number % 4 == 0)]
    made(tmp_path, "agreement", lopsided)
    found = check_pairs(recast.Dataset(tmp_path / "made"))
    singular = 100 * sum(" is " in line for line in lopsided) / len(lopsided)
    assert found.verdict == "shortcut" and found.accuracy["length only"].value == pytest.approx(singular)


def judge(body):
    """It rejects the pairs about a baker."""
    return completion({"reason": "a test", "sound": "baker" not in body["messages"][-1]["content"]})


def test_judgements_leave_pairs_out_and_the_card_states_the_sound_share(data, tmp_path):
    before = {pair["id"]: pair for pair in pairs_in(data)}
    drawn = recast.sample(data / "pairs", tmp_path / "requests.jsonl", to="openai-batch", model="tiny", size=60)
    answers = batch_answers(drawn.path, tmp_path / "answers.jsonl", judge)
    with pytest.raises(recast.DataError, match="merge pairs into DATASET/pairs"):
        recast.merge_corrections(data, answers)
    recast.merge_corrections(data / "pairs", answers)
    with serving(judge) as server:
        recast.ask(data / "pairs", model="tiny", url=server.url, size=20)
    asked = [row["body"] for row in read_jsonl(drawn.path)] + server.bodies
    goods = [re.search("Good: (.*)", body["messages"][-1]["content"])[1] for body in asked]
    rejected = {name for name, pair in before.items() if pair["sentence_good"] in goods and "baker" in str(pair)}
    assert rejected and len(set(goods)) == 80
    standing = before.keys() - rejected - {before[name]["twin"] for name in rejected}
    for _ in range(2):  # The decisions outlast a rebuild.
        assert {pair["id"] for pair in pairs_in(data)} == standing
        card = recast.export(data, tmp_path / "out", to="csv", release={"name": "x"}, force=True) / "README.md"
        share = f"80 pairs, the model tiny found {100 - 100 * len(rejected) / 80:.1f}% "
        assert share in card.read_text() and share in " ".join(cli("score", data).stdout.split())
        assert f"has {len(standing)} minimal pairs" in card.read_text() and "has changed" not in card.read_text()
        recast.build("agreement", SUBJECTS, data, pairs=True, force=True)
    assert recast.score(data).sample is None and recast.validate(data).ok


def test_the_first_pairs_of_the_files_are_no_random_sample(data):
    with serving(judge) as server:
        recast.ask(data / "pairs", model="tiny", url=server.url, size=30, queue="all")
        assert sum(found.judged for found in recast.score(data).pairs) < 3
        recast.ask(data / "pairs", model="tiny", url=server.url, size=12, split="test")
    assert [(found.judged, found.splits) for found in recast.score(data).pairs] == [(12, ["test"])]


def test_a_pair_goes_when_its_target_is_corrected(data):
    pair = pairs_in(data)[0]
    reviewer = DirectReviewer(data)
    other = "Sing" if pair["target_label"] == "Plur" else "Plur"
    edit = {"kind": "label", "spans": [tuple(pair["span1"])], "label": other}
    reviewer.act(reviewer.index.number_of_id[pair["record"]], "accept", edit)
    reviewer.close()
    assert {pair["id"], pair["twin"]}.isdisjoint(one["id"] for one in pairs_in(data))


def test_the_page_marks_the_difference_and_takes_a_rejection(data, page, monkeypatch):
    before = len(pairs_in(data))
    monkeypatch.setattr(recast, "Dataset", open_layer)
    server = Server(data / "pairs", "first")
    monkeypatch.undo()
    reviewer = Reviewer(page, f"http://127.0.0.1:{server.port}/").open("queue=random")
    assert page.locator("#accuracy").is_hidden()
    marked = set(page.locator("#record mark").all_inner_texts())
    assert marked in ({"is", "are"}, {"has", "have"}, {"was", "were"})
    reviewer.do("reject")
    reviewer.do("accept")
    server.stop()
    assert len(pairs_in(data)) == before - 2
    (found,) = recast.score(data).pairs
    assert (found.model, found.judged, found.sound.value) == (None, 2, 50)


def harness_accuracy(folder, task):
    from lm_eval import simple_evaluate
    from lm_eval.tasks import TaskManager

    tasks = TaskManager(include_path=str(folder), include_defaults=False)
    arguments = {"pretrained": GPT2, "dtype": "float32"}
    found = simple_evaluate("hf", arguments, [task], task_manager=tasks, device="cpu", batch_size=8, bootstrap_iters=0)
    samples = [sample for name, of_task in found["samples"].items() for sample in of_task]
    return 100 * found["results"][task]["acc,none"], Counter(one["doc"]["id"] for one in samples if one["acc"])


@pytest.mark.parametrize("task", ["agreement", "veridicality"])
def test_the_real_harness_gets_the_accuracy_of_behave(task, agreement, tmp_path):
    if task == "veridicality":
        made(tmp_path, task, BUILT_IN[task][0])
    data = agreement if task == "agreement" else tmp_path / "made"
    moved = recast.export(data, tmp_path / "export", to="lm-eval").rename(tmp_path / "elsewhere")
    behaved = recast.behave(data, GPT2, save=False)
    accuracy, right = harness_accuracy(moved, f"recast_{task}")
    assert 0 < accuracy == pytest.approx(behaved.result.accuracy.value)
    assert right == Counter(behaved.predictions().query("right").id)
    assert {"length only", "frequency only", "edit only"} < behaved.result.baselines.keys()


def test_checkpoints_of_one_run_make_a_curve():
    def result(**accuracies):
        scores = {name: {"value": value, "low": 0, "high": 100} for name, value in accuracies.items()}
        models = [{"model": name, "revision": "", "method": "", "accuracy": score} for name, score in scores.items()]
        empty = {"settings": {}, "slices": [], "differences": [], "left_out": {}, "warnings": []}
        sizes = {"source": "s", "kind": "sentences", "items": 20, "groups": 20, "baselines": {"chance": {"value": 50}}}
        found = BehaviourResult.model_validate(empty | sizes | {"accuracy": models[0]["accuracy"], "results": models})
        return behaviour_charts(found, {name: name for name in accuracies})

    (curve,) = result(**{"org/small-70m@step1000": 80, "org/small-70m@step0": 40})
    points = {(point.series.name, point.x): point.value for point in curve.points}
    assert curve.curve and points == {
        ("small-70m", 1000): 80,
        ("small-70m", 0): 40,
        ("chance", 0): 50,
        ("chance", 1000): 50,
    }
    assert [chart.curve for chart in result(**{"a/checkpoint-5": 1, "a/checkpoint-9": 2, "gpt2": 3})] == [False, True]
    assert [chart.curve for chart in result(**{"a/checkpoint-5": 1, "b/checkpoint-9": 2})] == [False]


def russian(subject, verb, gender):
    return (
        f"# text = {subject} {verb}.\n1\t{subject}\t{subject}\tNOUN\t_\tGender={gender}|Number=Sing\t2\tnsubj\t_\t_\n"
        f"2\t{verb}\tстоять\tVERB\t_\tGender={gender}|Mood=Ind|Number=Sing|Tense=Past|VerbForm=Fin\t0\troot\t_\tSpaceAfter=No\n"
        "3\t.\t.\tPUNCT\t_\t_\t2\tpunct\t_\t_\n\n"
    )


def test_a_verb_is_put_in_another_gender_or_person(tmp_path):
    source = write(tmp_path / "trees.conllu", russian("Дом", "стоял", "Masc") + russian("Лампа", "стояла", "Fem"))
    assert made(tmp_path, "agreement", source, language="ru", feature="Gender") == {
        ("Дом стоял.", "Дом стояла."),
        ("Лампа стояла.", "Лампа стоял."),
    }
    assert ("She is here.", "She am here.") in made(tmp_path, "agreement", ["She is here."], feature="Person")


def test_a_recipe_makes_pairs(tmp_path):
    step = f'name = "few"\ntask = "agreement"\nsources = ["{SUBJECTS.name}"]\npairs = true'
    recipe = write(tmp_path / "r.toml", f'check_encoder = "random"\n[[datasets]]\n{step}\n')
    recast.run(recipe, tmp_path / "out", data=FIXTURES)
    assert len(pairs_in(tmp_path / "out/datasets/few")) > 150
