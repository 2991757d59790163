"""Probes against one bare forward pass, and `check` against its own encoding. With `jiant`, against jiant 2.2.0 too."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
from common import RECAST, corpora, measure, seconds
from jiant_environment import ENVIRONMENT, jiant_python, local_model
from transformers import AutoModel, AutoTokenizer

import recast

MODEL = "google-bert/bert-base-uncased"
JIANT_BATCH, JIANT_EPOCHS, JIANT_LENGTH = 4, 3, 128


def bare_forward(texts: list[str]) -> None:
    """The best that plain transformers does: no gradients, and batches sorted by length."""
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL).eval()
    texts = sorted(texts, key=len)
    with torch.inference_mode():
        for start in range(0, len(texts), 32):
            model(**tokenizer(texts[start : start + 32], padding=True, return_tensors="pt"))


def jiant_seconds(dataset: Path, scratch: Path, training_targets: int) -> float:
    """For one probe and no control, scaled up from a few steps on a part of the data."""
    small = scratch / "small.jsonl"
    small.write_text("".join((dataset / "train.jsonl").read_text().splitlines(keepends=True)[:60]))
    recast.import_dataset(small, scratch / "small", split="80/10/10")
    (module,) = recast.export(scratch / "small", scratch / "jiant", to="jiant").glob("*.py")
    command = [jiant_python(), Path(__file__).with_name("jiant_step.py"), module, "--no_cuda", "--run_name=timed"]
    command += [f"--hf_pretrained_model_name_or_path={local_model(MODEL)}", f"--exp_dir={scratch / 'exp'}"]
    command += [f"--train_batch_size={JIANT_BATCH}", f"--max_seq_length={JIANT_LENGTH}"]
    done = subprocess.run(list(map(str, command)), env=os.environ | ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    step = float(done.stdout.split()[-1])
    print(f"jiant: {step:.2f} s for a step of {JIANT_BATCH} targets")
    return step * training_targets / JIANT_BATCH * JIANT_EPOCHS


def check_against_its_encoding(dataset: Path) -> None:
    recast.clear_cache(["features"])
    cold, warm = (seconds(lambda: recast.check(dataset, save=False)) for _ in range(2))
    print(
        f"check {dataset.name}: {cold:.1f} s, {warm:.1f} s without encoding; {cold / (cold - warm):.2f}x its encoding"
    )


def with_a_busy_core(dataset: Path) -> None:
    """On cached features, so that only the heads are timed."""
    command = (*RECAST, "probe", dataset, "--baseline", "none", "--seeds", 1)
    measure(*command)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        usual, single = measure(*command)[0], measure(*command, OMP_NUM_THREADS="1")[0]
        busy.kill()
    print(f"one core busy: {usual:.1f} s; on one thread {single:.1f} s")


def main(scratch: Path) -> None:
    marks = recast.build("monotonicity", corpora() / "med/MED.tsv", scratch / "monotonicity").path
    os.environ["RECAST_CACHE"] = str(scratch / "cache")
    released = corpora() / "chen-gao/contradict_vertex.jsonl"
    dataset = recast.import_dataset(released, scratch / "contrasig", split="80/10/10").path
    texts = list({record.text for record in recast.Dataset(dataset).records()})
    bare_forward(texts[:8])  # Downloads and imports are no part of either time.
    bare = seconds(lambda: bare_forward(texts))
    print(f"bare forward pass over {len(texts)} texts: {bare:.1f} s")
    for name, options in (("13 linear probes", {"heads": "linear", "layers": "all"}), ("linear and MLP probes", {})):
        recast.clear_cache(["features"])
        work = partial(recast.probe, dataset, MODEL, baselines=(), seeds=1, **options)
        cold, warm = seconds(work), seconds(work)
        print(f"{name}: {cold:.1f} s ({cold / bare:.2f}x); again {warm:.1f} s", flush=True)
    for path in (dataset, marks):
        check_against_its_encoding(path)
    with_a_busy_core(dataset)
    if sys.argv[1:] == ["jiant"]:
        targets = sum(len(record.targets) for record in recast.Dataset(dataset).records("train"))
        jiant = jiant_seconds(dataset, scratch, targets)
        print(f"jiant, one probe for {JIANT_EPOCHS} epochs: {jiant:.0f} s; {jiant / cold:.0f}x our linear and MLP")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
