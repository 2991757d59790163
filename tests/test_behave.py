"""What models do with test items: BLiMP's, SyntaxGym's, a generator's, and NLI pairs."""

import json
import math

import numpy as np
import pandas
import pytest
import torch
import transformers
from fake_cuda import fake_cuda
from helpers import cli, write, write_jsonl
from planted import CASES, NOUNS, OTHER, PLANTED, VERBS, model_using, pairs
from small_models import NLI_LABELS, SMALL, small_bert, word_tokenizer

import recast
from recast.behaviour.baselines import Baselines
from recast.behaviour.formulas import Region, chance_of, evaluate, read_formula
from recast.behaviour.items import PairItem
from recast.behaviour.probe_against_behaviour import probe_against_behaviour
from recast.behaviour.settings import PROMPTS
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import DeviceOptions
from recast.models.nli import NliModel

GPT2 = "distilbert/distilgpt2"
BLIMP = [
    {"sentence_good": good, "sentence_bad": bad, "UID": "ours", "field": field, "pairID": str(number)}
    for number, (good, bad, field) in enumerate(
        [
            ("Zebras graze unhurriedly.", "Zebras grazes unhurriedly.", "agreement"),
            ("She hurt herself.", "Her hurt herself.", "case"),  # Only the first word differs.
            ("No naïve cat has ever slept.", "A naïve cat has ever slept.", "polarity"),
        ]
    )
]
REGIONS = {"match": ["", "The farmers", "overcompensate", "", "today"], "other": ["Now", "the farmer", "sing", "", ""]}


def suite(*formulas, metric="sum"):
    conditions = [
        {"condition_name": name, "regions": [{"region_number": n, "content": text} for n, text in enumerate(texts, 1)]}
        for name, texts in REGIONS.items()
    ]
    return {
        "meta": {"name": "ours", "metric": metric},
        "region_meta": {},
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas],
        "items": [{"item_number": 1, "conditions": conditions}],
    }


def random_model(folder, kind, loader, tokenizer_name, chat_template=None):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_name)
    tokenizer.chat_template = chat_template
    torch.manual_seed(0)
    settings = SMALL | {"vocab_size": len(tokenizer), "initializer_range": 0.5}
    loader.from_config(transformers.AutoConfig.for_model(kind, **settings)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("causal"), "llama", transformers.AutoModelForCausalLM, GPT2)


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked")
    return random_model(folder, "roberta", transformers.AutoModelForMaskedLM, "FacebookAI/roberta-base")


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return model_using(PLANTED, tmp_path_factory.mktemp("classifier"))


def surprisals(behaved):
    return [json.loads(cell) for cell in behaved.predictions()["surprisals"]]


def in_bits(scores):
    return -scores.sum().item() / math.log(2)


def test_a_sentences_probability_is_that_of_minicons_with_the_first_word_included():
    from minicons.scorer import IncrementalLMScorer

    reference = IncrementalLMScorer(GPT2)
    behaved = recast.behave(BLIMP, GPT2)
    for row, ours in zip(BLIMP, surprisals(behaved)):
        theirs = reference.sequence_score([row["sentence_good"], row["sentence_bad"]], in_bits, bos_token=True)
        assert [ours["(1;%good%)"], ours["(1;%bad%)"]] == pytest.approx(theirs, abs=0.01)
    assert behaved.result.baselines["chance"].value == 50 and behaved.predictions()["right"][1]


def test_a_regions_probability_is_that_of_minicons_with_the_space_before_it(causal):
    from minicons.scorer import IncrementalLMScorer

    reference = IncrementalLMScorer(causal)
    (ours,) = surprisals(recast.behave([suite("(3;%match%) + (4;%match%) + (2;%match%) > (*;%other%)")], causal))
    (region,) = reference.conditional_score(["The farmers"], ["overcompensate"], reduction=in_bits, bos_token=True)
    start, whole = reference.sequence_score(["The farmers", "Now the farmer sing"], in_bits, bos_token=True)
    expected = {"(3;%match%)": region, "(4;%match%)": 0, "(2;%match%)": start, "(*;%other%)": whole}
    assert ours == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("within_word", "metric"), [(False, "original"), (True, "within_word_l2r")])
def test_pseudo_likelihood_is_that_of_minicons(masked, within_word, metric):
    from minicons.scorer import MaskedLMScorer

    reference = MaskedLMScorer(masked, "cpu")
    # It tokenises texts through a method that transformers no longer has, but it takes them tokenised.
    texts = reference.tokenizer([row["sentence_good"] for row in BLIMP], padding=True)
    theirs = reference.sequence_score(texts, in_bits, PLL_metric=metric)
    ours = surprisals(recast.behave(BLIMP, masked, within_word=within_word))
    assert [found["(1;%good%)"] for found in ours] == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize(
    ("formula", "holds", "chance"),
    [
        ("(1;%a%) > (1;%b%)", True, 0.5),
        ("[(1;%a%) > (1;%b%) ] & [(2;%a-2%) < (1;%b%) ] ", False, 1 / 6),
        ("((1;%a%) - (1;%b%)) + 2 > 0 | (1;%b%) > 9", True, 0.92),
        ("(1;%a%) - (1;%b%) - (2;%a-2%) = -3.0005", True, 0),
        ("(1;%a%) > (1;%a%)", False, 0),
    ],
)
def test_formulas(formula, holds, chance):
    claim = read_formula(formula, claim=True)
    assert evaluate(claim, {Region(1, "a"): 3, Region(1, "b"): 1, Region(2, "a-2"): 5}) == holds
    assert chance_of(claim) == pytest.approx(chance, abs=0.006)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            suite("(1;%match%) > import os"),
            "is not a formula such as (2;%mismatch%) > (2;%match%); see line 1, column 15",
        ),
        (suite("(1;%match%) >"), "it ends too early"),
        (suite("(1;%match%) - (1;%other%)"), "must compare"),
        (suite("(1;%match%) & (1;%other%) > 0"), "& must join two comparisons"),
        (suite("(1;%match%) > (1;%mismatch%)"), "lacks the condition mismatch"),
        (suite("(9;%match%) > (1;%other%)"), "lacks region 9"),
        (suite(), "predictions"),
        (suite("(1;%match%) > 0", metric="mode"), "metric"),
        ({"sentence_good": "Cats purr."}, "sentence_bad"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, content, message):
    result = cli("behave", write(tmp_path / "s.json", json.dumps(content, indent=1)), "--model", "none", exit_code=2)
    assert "s.json" in result.stderr and message in result.stderr


HOLDS, FAILS, EQUAL = "(3;%match%) > 0", "(3;%match%) < 0", "[(3;%match%) = 0] & [(2;%match%) = (2;%other%)]"


@pytest.mark.parametrize(
    ("predictions", "accuracy"), [((HOLDS, HOLDS), 100), ((HOLDS, FAILS), 0), ((HOLDS, EQUAL), 100), ((EQUAL,), 0)]
)
def test_an_item_has_one_result_in_which_equalities_have_no_part(causal, tmp_path, caplog, predictions, accuracy):
    result = recast.behave(write(tmp_path / "s.json", json.dumps(suite(*predictions))), causal).result
    assert (result.items, result.accuracy.value) == (1, accuracy)
    assert ("are not scored" in caplog.text) == (predictions == (HOLDS, EQUAL))


def test_a_baseline_is_not_fitted_to_a_slice():
    labels = ["entailment"] * 20 + ["neutral"] * 10
    items = [
        PairItem(id="", group=str(n), premise="a", hypothesis="b", label=label, keys={"edit": "wider"})
        for n, label in enumerate(labels)
    ]
    baselines = Baselines(items)
    for label, accuracy in (("entailment", 100), ("neutral", 0)):
        scores = baselines.on(np.array(labels) == label)
        assert scores["commonest label"].value == scores["edit only"].value == accuracy


@pytest.mark.parametrize(
    ("kind", "settings", "pads"),
    [
        ("xlnet", {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 16}, False),
        ("convbert", SMALL | {"embedding_size": 16}, False),
        ("bert", SMALL, True),
    ],
)
def test_a_classifiers_answer_does_not_depend_on_its_batch(tmp_path, kind, settings, pads):
    tokenizer = word_tokenizer(NOUNS)
    torch.manual_seed(0)
    own = {"vocab_size": len(tokenizer), "id2label": NLI_LABELS, "initializer_range": 0.5, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, **settings | own)
    for part in (tokenizer, transformers.AutoModelForSequenceClassification.from_config(config)):
        part.save_pretrained(tmp_path)
    nli = NliModel(Checkpoint(str(tmp_path)), DeviceOptions())
    encoded = nli.encode([[NOUNS[:length], NOUNS[:1]] for length in (1, 3, 6)])
    alone = np.concatenate([nli.probabilities([pair]) for pair in encoded])
    assert nli.probabilities(encoded) == pytest.approx(alone, abs=1e-4)
    assert len(list(nli.batches(encoded))) == (1 if pads else 3)


def test_the_real_files_are_read_as_they_come(corpora, causal):
    result = recast.behave([corpora / "syntaxgym", corpora / "blimp"], causal, max_items=300).result
    chances = {part.value: part.baselines["chance"].value for part in result.slices}
    assert (chances["fgd_object"], chances["npi_present_1"], len(chances)) == (25, 50, 5)


@pytest.mark.parametrize("chat_template", [None, "<u>{{ messages[0].content }}</u>{{ '\n<a>\n' }}"])
def test_a_causal_model_answers_pairs_by_the_probability_of_each_answer(tmp_path, chat_template):
    folder = random_model(tmp_path, "llama", transformers.AutoModelForCausalLM, GPT2, chat_template)
    rows = [{"premise": f"A {{dog}} no. {n}.", "hypothesis": "It ran.", "label": "neutral"} for n in range(12)]
    behaved = recast.behave(rows, folder)
    (result,) = behaved.result.results
    assert len(result.prompts) == len(PROMPTS) and "would mostly say something else" in " ".join(
        behaved.result.warnings
    )
    assert result.accuracy.value == pytest.approx(np.mean([prompt.accuracy.value for prompt in result.prompts]))

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    question = result.prompts[0].prompt.replace("{premise}", rows[0]["premise"]).replace("{hypothesis}", "It ran.")
    text, space = (f"<u>{question}</u>\n<a>\n", "") if chat_template else (f"<|endoftext|>{question}\nAnswer:", " ")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    following = model(**tokenizer(text, return_tensors="pt")).logits[0, -1].softmax(0)
    chances = following[[tokenizer.encode(space + word)[0] for word in ("Yes", "No", "Maybe")]]
    first = behaved.predictions().iloc[0]
    assert first["predicted"] == ["entailment", "contradiction", "neutral"][chances.argmax()]
    assert first["on_answers"] == pytest.approx(chances.sum().item(), rel=0.01)


def test_classifiers_get_baselines_slices_differences_predictions_and_a_report(classifier, tmp_path):
    rows = [row | {"parity": int(row["premise"].split()[0][1:]) % 2} for row in pairs(CASES[600:], PLANTED)]
    source = write_jsonl(tmp_path / "pairs.jsonl", rows)
    models = ("--model", classifier, "--model", model_using(OTHER, tmp_path / "other"))
    files = ("--predictions", tmp_path / "p.csv", "--report", tmp_path / "r.html")
    figures = json.loads(cli("behave", source, *models, "--by", "parity", *files, "--json").stdout)
    ours, other = (result["accuracy"]["value"] for result in figures["results"])
    assert figures["accuracy"]["value"] == ours > 99 and 40 < other < 60
    assert all(40 < baseline["value"] < 60 for baseline in figures["baselines"].values())
    overall, *by_parity = (difference["contrast"] for difference in figures["differences"])
    assert (
        overall["difference"]["value"] == pytest.approx(other - ours) and overall["p"] < 1e-4 and overall["tests"] == 3
    )
    assert len(by_parity) == 2 and sum(part["items"] for part in figures["slices"]) == len(rows)
    assert pandas.read_csv(tmp_path / "p.csv").groupby("model", sort=False).right.mean().tolist() == pytest.approx(
        [ours / 100, other / 100]
    )
    assert " beats other by " in (tmp_path / "r.html").read_text()
    assert (tmp_path / "r-figures/behaviour-by-parity-pairs.jsonl.pdf").exists()


def test_a_hypothesis_that_gives_its_label_away_shows_in_the_baseline(classifier):
    rows = [row | {"hypothesis": f"{row['premise']} v0"} for row in pairs(CASES[600:], PLANTED)]
    assert recast.behave(rows, classifier).result.baselines["hypothesis only"].value > 95


def test_what_a_model_cannot_take_is_left_out_and_counted(classifier):
    rows = pairs(CASES[:20], PLANTED)
    rows += [rows[0] | {"premise": "n1 " * 600}, rows[1] | {"label": "neutral"}]
    result = recast.behave(rows, classifier).result
    assert (result.items, result.left_out) == (20, {"too-long": 1, "label-unknown-to-model": 1})


def test_a_model_of_the_wrong_kind_is_refused(classifier, masked, tmp_path):
    bare = small_bert(tmp_path, NOUNS + VERBS)
    cases = [
        (BLIMP, classifier, "is a classifier"),
        (BLIMP, bare, "without a head"),
        (pairs(CASES[:9], 0), masked, "masked"),
    ]
    for rows, model, message in cases:
        with pytest.raises(recast.InputError, match=message):
            recast.behave(rows, model)
    with pytest.raises(recast.InputError, match="unknown key for --by 'feild' \\(did you mean 'field'"):
        recast.behave(BLIMP, masked, by="feild")


def test_a_model_that_gives_no_numbers_is_refused(tmp_path, causal):
    model = transformers.AutoModelForCausalLM.from_pretrained(causal)
    model.model.norm.weight.data.fill_(math.nan)
    model.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(causal).save_pretrained(tmp_path)
    with pytest.raises(recast.InputError, match="no numbers"):
        recast.behave(BLIMP, tmp_path)


def test_every_method_runs_on_a_gpu(causal, masked, classifier):
    few_pairs = pairs(CASES[:4], PLANTED)
    for rows, model in ((BLIMP, causal), (BLIMP, masked), (few_pairs, causal), (few_pairs, classifier)):
        with fake_cuda() as mode:
            on_gpu = recast.behave(rows, model, device="cuda", dtype="float32")
        assert {device for device, _ in mode.layers} == {"cuda"}
        assert on_gpu.result.accuracy == recast.behave(rows, model).result.accuracy


def test_crossing_finds_a_model_that_fails_where_its_probe_fails():
    rng = np.random.default_rng(0)
    probe_right = rng.random(600) < 0.7
    groups = np.arange(600) // 3
    together = probe_against_behaviour(rng.random(600) < np.where(probe_right, 0.9, 0.5), probe_right, groups, "it")
    apart = probe_against_behaviour(rng.random(600) < 0.7, probe_right, groups, "it")
    assert together.difference.low < 40 < together.difference.high and together.p < 1e-4 and apart.p > 0.05


@pytest.mark.parametrize("task", ["monotonicity", "whgap"])
def test_a_recipe_crosses_a_models_answers_with_its_probes(causal, tmp_path, task):
    recipe = f"""
    check_encoder = "random"
    probe = {{ encoders = ["{causal}"], heads = ["linear"], baselines = [], seeds = 1, control = "none" }}
    datasets = [{{ name = "made", task = "{task}", generate = true, sets = 16, depth = 1 }}]
    [[behave]]
    name = "acts"
    sources = ["made"]
    models = ["{causal}"]
    by = ["depth"]
    max_items = 60
    prompts = ["{{premise}} {{hypothesis}}"]
    predictions = "parquet"
    """
    recipe = write(tmp_path / "r.toml", recipe.replace("control = ", "predictions = true, control = "))
    done = recast.run(recipe, tmp_path / "out")
    ours = pandas.read_parquet(tmp_path / "out/predictions/behave-acts.parquet")
    probes = pandas.read_parquet(tmp_path / "out/predictions/made.parquet")
    assert not {"train", "val"} & set(ours.split)
    for item in ours.itertuples():
        on_record = probes[probes.id == item.record]
        if task == "monotonicity":
            on_record = on_record[on_record.span1.str[0] == int(item.id.split("-")[-2])]
        assert item.probe_right == (on_record.label == on_record.predicted).all()
    crossing = done.behaviours["acts"].results[0].crossing
    assert crossing.probe_right == ours.probe_right.sum()
    assert crossing.model_when_wrong.value == pytest.approx(100 * ours.right[~ours.probe_right].mean())
    assert "its linear probe of layer 2" in done.report.read_text()
    assert recast.run(recipe, tmp_path / "out").ran == []
