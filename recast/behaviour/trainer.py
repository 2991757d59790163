"""What recast changes in transformers' `Trainer`: one device, and exact resuming without a pickle."""

import logging
import shutil
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from transformers import TrainerCallback, TrainingArguments

from recast.core.errors import DataError, InputError
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.core.progress import Progress
from recast.storage.files import whole_file
from recast.storage.reading import read_settings

logger = logging.getLogger(__name__)

OPTIMIZER_FILE = "optimizer.safetensors"
_JSON_FILES = ("trainer_state.json", "config.json")


class OneDeviceArguments(TrainingArguments):
    """Arguments that keep training on one GPU. `Trainer` would give a whole batch to each GPU that it sees."""

    @property
    def n_gpu(self) -> int:
        """The number of GPUs to train on."""
        return min(1, super().n_gpu)


def step_of(checkpoint: Path) -> int:
    """The training step after which a folder such as `checkpoint-500` was written."""
    return int(checkpoint.name.rpartition("-")[2])


def _is_readable(checkpoint: Path) -> bool:
    weight_files = list(checkpoint.glob("model*.safetensors"))
    try:
        for name in _JSON_FILES:
            read_settings(checkpoint / name)
        for file in (*weight_files, checkpoint / OPTIMIZER_FILE):
            with safe_open(file, "pt"):  # Opening checks the file's length against its header.
                pass
    except (InputError, SafetensorError, OSError):
        return False
    return bool(weight_files)


def last_checkpoint(folder: Path) -> Path | None:
    """The latest checkpoint in the folder from which training can resume. Damaged ones are deleted."""
    # The optimizer's file is written last, so a checkpoint without it was never finished.
    finished = [file.parent for file in folder.glob(f"checkpoint-*/{OPTIMIZER_FILE}")]
    for checkpoint in sorted(finished, key=step_of, reverse=True):
        if _is_readable(checkpoint):
            return checkpoint
        logger.warning("%s is damaged, so its steps are trained again", checkpoint)
        shutil.rmtree(checkpoint)
    return None


def require_finite(*tensors: torch.Tensor) -> None:
    """Refuse weights or scores that hold NaN or infinity."""
    if not all(tensor.isfinite().all() for tensor in tensors):
        advice = "lower --learning-rate, or use --dtype float32 or bfloat16"
        raise DataError(f"training diverged, and the model holds values that are no numbers; {advice}")


class Resuming(TrainerCallback):
    """A callback that keeps the optimizer as safetensors, where `Trainer` would use a pickle, and reports progress."""

    def __init__(self, checkpoint: Path | None, progress: Progress) -> None:
        self._checkpoint = checkpoint
        self._progress = progress

    def on_train_begin(
        self, args: Any, state: Any, control: Any, *, optimizer: Any, lr_scheduler: Any, **_: Any
    ) -> None:
        """Bring the optimizer and the learning rate to where they were at the checkpoint."""
        if not self._checkpoint:
            return
        moments: dict[int, Json] = defaultdict(dict)
        for key, value in load_file(self._checkpoint / OPTIMIZER_FILE).items():
            parameter, _dot, name = key.partition(".")
            moments[int(parameter)][name] = value
        optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(moments)})
        # Torch warns that the schedule steps before the optimizer does, which is meant here.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            while lr_scheduler.last_epoch < state.global_step:
                lr_scheduler.step()

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """Seed dropout by the step, so that a resumed run draws what an unbroken one would."""
        self._progress("Fine-tuning", state.global_step, state.max_steps)
        torch.manual_seed(int.from_bytes(digest(args.seed, state.global_step)[:4]))

    def on_save(self, args: Any, state: Any, control: Any, *, model: Any, optimizer: Any, **_: Any) -> None:
        """Finish a checkpoint with the optimizer's file. A run that has diverged ends here."""
        require_finite(*model.parameters())
        tensors = {
            f"{parameter}.{name}": value
            for parameter, moments in optimizer.state_dict()["state"].items()
            for name, value in moments.items()
        }
        with whole_file(Path(args.output_dir) / f"checkpoint-{state.global_step}" / OPTIMIZER_FILE) as draft:
            save_file(tensors, draft)
