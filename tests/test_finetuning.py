from pathlib import Path

import pytest
import transformers
from helpers import files_of, write, write_jsonl
from safetensors.torch import load_file, save_file
from small_models import small_bert

import recast

WORDS = ["yes", "no", *(f"w{n}" for n in range(20))]
PAIRS = [
    {"premise": f"w{a} w{b}", "hypothesis": f"{cue} w{a}", "label": label}
    for a in range(20)
    for b in range(20)
    for cue, label in [("yes", "entailment") if (a * 7 + b) % 3 else ("no", "contradiction")]
]
OPTIONS = {"epochs": 3, "learning_rate": 5e-3, "save_steps": 20}
RECIPE = """
check_encoder = "random"
names = { base = "before", tuned = "after" }
finetune = [{ name = "tuned", encoder = "base", sources = ["pairs.jsonl"], epochs = 3, learning_rate = 5e-3 }]
probe = { encoders = ["base", "tuned"], heads = ["linear"], baselines = [], seeds = 1, control = "none" }
datasets = [{ name = "marks", task = "monotonicity", sources = ["texts.txt"] }]
erase = [{ dataset = "marks", model = "tuned", on = ["pairs.jsonl"], layers = "middle", max_pairs = 50 }]
"""


@pytest.fixture
def base(tmp_path):
    return small_bert(tmp_path / "base", WORDS, initializer_range=0.1)


def interrupt(base, out):
    """Stop a run just after its second checkpoint."""

    def progress(stage, done, total):
        if done == 45:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recast.finetune(base, PAIRS, out, progress=progress, **OPTIONS)


def weights_in(folder):
    return files_of(folder)["model.safetensors"]


def test_it_writes_an_ordinary_model_and_resumes_to_the_same_weights(base, tmp_path):
    whole = recast.finetune(base, PAIRS, tmp_path / "whole", **OPTIONS)
    assert whole.accuracy.value == 100 > whole.majority.value
    classify = transformers.pipeline("text-classification", str(tmp_path / "whole"))
    assert classify({"text": "w1 w2", "text_pair": "no w1"})["label"] == "contradiction"

    interrupt(base, tmp_path / "cut")
    assert not (tmp_path / "cut").exists()
    assert recast.finetune(base, PAIRS, tmp_path / "cut", **OPTIONS).resumed_at_step == 40
    assert weights_in(tmp_path / "cut") == weights_in(tmp_path / "whole")


def test_resuming_keeps_the_weights_that_transformers_renames(base, tmp_path):
    file = Path(base) / "model.safetensors"
    old_names = {
        name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): weight
        for name, weight in load_file(file).items()
    }
    save_file(old_names, file, {"format": "pt"})
    recast.finetune(base, PAIRS, tmp_path / "whole", **OPTIONS)
    interrupt(base, tmp_path / "cut")
    recast.finetune(base, PAIRS, tmp_path / "cut", **OPTIONS)
    assert weights_in(tmp_path / "cut") == weights_in(tmp_path / "whole")


@pytest.mark.parametrize("name", ["optimizer.safetensors", "model.safetensors", "trainer_state.json"])
def test_a_cut_checkpoint_gives_way_to_the_one_before(base, tmp_path, caplog, name):
    interrupt(base, tmp_path / "cut")
    (file,) = tmp_path.glob(f"cut-checkpoints/*/checkpoint-40/{name}")
    file.write_bytes(file.read_bytes()[:-100])
    assert recast.finetune(base, PAIRS, tmp_path / "cut", **OPTIONS).resumed_at_step == 20
    assert "checkpoint-40 is damaged" in caplog.text


def test_weights_that_are_no_numbers_are_not_saved(base, tmp_path):
    with pytest.raises(recast.DataError, match=r"diverged.*--learning-rate"):
        recast.finetune(base, PAIRS, tmp_path / "out", epochs=1, learning_rate=1e30)
    assert not (tmp_path / "out").exists()


def test_a_file_that_is_not_trained_on_is_named(base, tmp_path, caplog):
    files = [
        write_jsonl(tmp_path / "corpus/main.jsonl", PAIRS[:300]),
        write_jsonl(tmp_path / "corpus/blood_test.jsonl", PAIRS[300:]),
    ]
    tuned = recast.finetune(base, files, tmp_path / "some", epochs=0.1)
    assert tuned.not_trained_on == {"blood_test.jsonl": 100}
    assert "blood_test.jsonl" in caplog.text and "--all-splits" in caplog.text
    tuned = recast.finetune(base, files, tmp_path / "all", epochs=0.1, all_splits=True)
    assert tuned.trained_pairs + tuned.held_out_pairs == len(PAIRS) and not tuned.not_trained_on


def test_several_gpus_do_not_multiply_the_batch(tmp_path):
    from recast.behaviour.trainer import OneDeviceArguments

    for kind, pairs_a_step in ((transformers.TrainingArguments, 64), (OneDeviceArguments, 16)):
        arguments = kind(output_dir=str(tmp_path), per_device_train_batch_size=16, use_cpu=True)
        arguments._n_gpu = 4  # What transformers notes on a machine with four.
        assert arguments.train_batch_size == pairs_a_step


def test_one_label_is_refused(base, tmp_path):
    with pytest.raises(recast.DataError, match="two or three labels"):
        recast.finetune(base, [pair | {"label": "neutral"} for pair in PAIRS], tmp_path / "out")


def test_a_recipe_compares_before_and_after_and_erases(base, tmp_path):
    write_jsonl(tmp_path / "pairs.jsonl", PAIRS)
    write(tmp_path / "texts.txt", "".join(f"{'No' if n % 3 else 'A'} dog saw w{n // 9} w{n % 9}\n" for n in range(150)))
    recipe = write(tmp_path / "recipe.toml", RECIPE)
    result = recast.run(recipe, tmp_path / "out")
    assert {"finetune tuned", "probe marks", "erase marks"} <= set(result.ran) and len(result.erasures) == 1
    assert "marks,test,after,before,linear" in (tmp_path / "out/report-tables/differences.csv").read_text()
    assert (tmp_path / "out/report-figures/change-marks.svg").exists()
    assert recast.run(recipe, tmp_path / "out").ran == []


@pytest.mark.parametrize(("most", "cut"), [(None, 0), (256, 1)])
def test_a_pair_that_the_model_can_take_is_cut_only_on_request(base, tmp_path, most, cut):
    rows = [*PAIRS[:60], PAIRS[0] | {"premise": "w1 " * 300}]
    assert recast.finetune(base, rows, tmp_path / "out", epochs=0.1, max_subwords=most).truncated_pairs == cut
