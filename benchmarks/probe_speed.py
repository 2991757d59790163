"""Linear and MLP probes with their controls, against one bare forward pass and against jiant 2.2.0."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from common import corpora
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


def main(scratch: Path) -> None:
    os.environ["RECAST_CACHE"] = str(scratch / "cache")
    dataset = recast.import_dataset(corpora() / "chen-gao/contradict_vertex.jsonl", scratch / "data", split="80/10/10")
    texts = list({record.text for record in recast.Dataset(dataset.path).records()})
    bare_forward(texts[:8])  # Downloads and imports are no part of either time.
    start = time.monotonic()
    bare_forward(texts)
    bare, seconds = time.monotonic() - start, []
    for run in ("first", "second"):
        start = time.monotonic()
        figures = recast.probe(dataset.path, MODEL, baselines=(), seeds=1).figures
        seconds.append(time.monotonic() - start)
        accuracy = {row["head"]: round(row["accuracy"]["value"], 1) for row in figures["results"]}
        print(f"{run} run: {seconds[-1]:.1f} s, {figures['results'][0]['encoded_texts']} texts encoded; {accuracy}")
    print(f"bare forward pass: {bare:.1f} s; the probes cost {seconds[0] / bare:.2f}x", flush=True)
    jiant = jiant_seconds(dataset.path, scratch, figures["targets"]["train"])
    print(f"jiant, one probe for {JIANT_EPOCHS} epochs: {jiant:.0f} s; {jiant / seconds[0]:.0f}x our four")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
