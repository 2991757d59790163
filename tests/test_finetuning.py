import pytest
import transformers
from helpers import files_of, write, write_jsonl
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


def test_it_writes_an_ordinary_model_and_resumes_to_the_same_weights(base, tmp_path):
    whole = recast.finetune(base, PAIRS, tmp_path / "whole", **OPTIONS)
    assert whole.accuracy.value == 100 > whole.majority.value
    classify = transformers.pipeline("text-classification", str(tmp_path / "whole"))
    assert classify({"text": "w1 w2", "text_pair": "no w1"})["label"] == "contradiction"

    def interrupt(stage, done, total):
        if done == 45:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recast.finetune(base, PAIRS, tmp_path / "cut", progress=interrupt, **OPTIONS)
    assert not (tmp_path / "cut").exists()
    assert recast.finetune(base, PAIRS, tmp_path / "cut", **OPTIONS).resumed_at_step == 40
    assert files_of(tmp_path / "cut")["model.safetensors"] == files_of(tmp_path / "whole")["model.safetensors"]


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
