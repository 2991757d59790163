"""Train and evaluate the real jiant 2.2.0 on an exported one-span and an exported two-span dataset."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from common import corpora
from jiant_environment import ENVIRONMENT, jiant_python, local_model

import recast

# Small enough for minutes on a CPU: jiant encodes a text again for each of its targets.
DATASETS = {"contrasig": ("sick", 150), "sa-lex": ("breaking-nli/dataset.jsonl", 600)}


def main(scratch: Path) -> None:
    python, model = jiant_python(), local_model("sentence-transformers/all-MiniLM-L6-v2")
    for task, (source, limit) in DATASETS.items():
        design = {"design": "released"} if task == "sa-lex" else {}
        recast.build(task, corpora() / source, scratch / task, limit=limit, split="70/20/10", **design)
        folder = recast.export(scratch / task, scratch / f"{task}-jiant", to="jiant")
        (module,) = folder.glob("*.py")
        options = {
            "hf_pretrained_model_name_or_path": model,
            "run_name": task,
            "exp_dir": scratch / "exp",
            "max_seq_length": 64 if task == "contrasig" else 96,
            "train_batch_size": 16,
            "num_train_epochs": 1,
            "learning_rate": 3e-4,
        }
        arguments = [f"--{name}={value}" for name, value in options.items()]
        subprocess.run([python, module, *arguments, "--no_cuda"], env=os.environ | ENVIRONMENT, check=True)
        metrics = json.loads((scratch / "exp/runs" / task / "val_metrics.json").read_text())[module.stem]
        print(f"{task}: jiant's validation metrics: {metrics['metrics']['minor']}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
