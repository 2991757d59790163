"""`finetune`: train an encoder to classify NLI pairs."""

import logging
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from recast.annotation.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILED
from recast.behaviour import FINETUNING
from recast.behaviour.settings import FinetuneOptions
from recast.core.config import Results, refuse_unknown, takes
from recast.core.errors import DataError, InputError
from recast.core.identity import fraction, identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.core.split_names import UNSPLIT
from recast.core.text import listed_counts
from recast.evaluation.intervals import Interval
from recast.evaluation.scores import grouped_accuracy
from recast.models.checkpoints import Checkpoint, quiet_transformers
from recast.models.devices import DevicePlan, place
from recast.models.nli import nli_labels
from recast.models.stack import longest_input
from recast.sources.nli_pairs import NliPair, agrees, pair_groups, read_nli_pairs, sample_pairs
from recast.sources.options import ReadOptions
from recast.storage.files import whole_folder, write_json
from recast.storage.reading import read_settings

logger = logging.getLogger(__name__)

FINETUNE_VERSION = 1
RECORD_FILE = "recast-finetune.json"
HELD_OUT_SHARE = 0.05
WARM_UP_SHARE = 0.06
KEPT_CHECKPOINTS = 2  # so that a damaged one has another before it
_TRAINED_SPLITS = (None, "train", UNSPLIT)
_USUAL_ORDER = (ENTAILMENT, NEUTRAL, CONTRADICTION, NOT_ENTAILED)


class Finetuned(Results):
    """The result of `finetune`: what the model was trained on, and how well it does.

    Attributes:
        identity: a hash of the encoder, the pairs and the options.
        encoder, revision: the model that training started from.
        sources, options: as they are recorded in the model's folder.
        labels: those of the model's head, in its order.
        trained_pairs, held_out_pairs: the number of each.
        not_trained_on: for each source, its pairs that were taken for a validation or test part.
        truncated_pairs: how many were too long, and were cut.
        resumed_at_step: the step from which an interrupted run went on, or 0.
        accuracy: on the held-out pairs, in percent.
        majority: the held-out accuracy of always giving the commonest training label.
    """

    format_version: int = FINETUNE_VERSION
    identity: str
    encoder: str
    revision: str
    sources: list[Json]
    options: Json
    labels: list[str]
    trained_pairs: int
    held_out_pairs: int
    not_trained_on: dict[str, int] = {}
    truncated_pairs: int
    resumed_at_step: int
    accuracy: Interval
    majority: Interval

    def summary(self) -> str:
        """The held-out accuracy and its baseline, in one line."""
        return (
            f"accuracy {self.accuracy.text()} on {self.held_out_pairs:,} held-out pairs, "
            f"against {self.majority.value:.1f} for the commonest label; trained on {self.trained_pairs:,}"
        )


def _set_aside(pairs: list[NliPair], options: FinetuneOptions) -> tuple[list[NliPair], list[NliPair]]:
    """The pairs that may be trained on, and those of the sources' own validation and test parts."""
    trainable = [pair for pair in pairs if pair.split in _TRAINED_SPLITS]
    if options.all_splits or not trainable:
        return pairs, []
    return trainable, [pair for pair in pairs if pair.split not in _TRAINED_SPLITS]


def _label_order(pairs: Sequence[NliPair], checkpoint: Checkpoint) -> list[str]:
    """The labels of the model's head. An NLI model keeps its order, so that its head stays good."""
    present = {pair.label for pair in pairs}
    mixes_label_sets = NOT_ENTAILED in present and bool(present & {NEUTRAL, CONTRADICTION})
    if len(present) == 1 or mixes_label_sets:
        names = ", ".join(sorted(present))
        raise DataError(f"the pairs are labelled {names}; training needs one set of two or three labels")
    with suppress(InputError):
        earlier_labels = nli_labels(checkpoint.config, checkpoint.name)
        if set(earlier_labels) == present:
            return earlier_labels
    return [label for label in _USUAL_ORDER if label in present]


def _stored_record(out: Path) -> Json:
    """What an earlier run wrote into the folder, or nothing."""
    try:
        return read_settings(out / RECORD_FILE)
    except InputError:
        return {}


class FinetunePlan:
    """A fine-tuning before it is run: an encoder, its pairs and its options, whose identity is already known."""

    def __init__(self, encoder: str | Path, sources: Any, options: Mapping[str, Any]) -> None:
        refuse_unknown(options, FinetuneOptions, ReadOptions)
        self.options = FinetuneOptions.pick(options)
        self.checkpoint = Checkpoint(str(encoder), "ENCODER")
        self.placement = place(self.options)

        reading = ReadOptions.pick(options)
        pairs, self.sources = read_nli_pairs(sources, reading)
        trainable, self.set_aside = _set_aside(pairs, self.options)
        self.held = self._held_out(trainable, reading)
        held_keys = {pair.key for pair in self.held}
        trainable = [pair for pair in trainable if pair.key not in held_keys]
        if not trainable or not self.held:
            advice = "give more, or name held-out pairs with --held-out"
            raise DataError(f"too few pairs to train on and to hold out; {advice}")
        self.training = sample_pairs(trainable, self.options.max_pairs, self.options.seed)
        self.labels = _label_order(self.training, self.checkpoint)

        data = [[(pair.premise, pair.hypothesis, pair.label) for pair in part] for part in (self.training, self.held)]
        self.recorded = self.options.recorded() | {"held_out": [Path(name).name for name in self.options.held_out]}
        self.identity = identity_of(self.checkpoint.identity(), self.recorded, data, FINETUNING)

    def _held_out(self, trainable: list[NliPair], reading: ReadOptions) -> list[NliPair]:
        if self.options.held_out:
            return read_nli_pairs(self.options.held_out, reading)[0]
        validation = [pair for pair in self.set_aside if pair.split == "val"]
        return validation or [pair for pair in trainable if fraction(self.options.seed, pair.family) < HELD_OUT_SHARE]

    def is_done(self, out: Path) -> bool:
        """Whether the folder holds the very model that this plan would train."""
        stored = _stored_record(out)
        if stored.get("identity") != self.identity:
            return False
        with suppress(InputError):
            return stored.get("weights") == Checkpoint(str(out)).revision
        return False

    def _model(self, resumed: Path | None) -> Any:
        import transformers

        head = {
            "id2label": dict(enumerate(self.labels)),
            "label2id": {label: number for number, label in enumerate(self.labels)},
            "problem_type": "single_label_classification",
            "ignore_mismatched_sizes": True,
        }
        transformers.set_seed(self.options.seed)
        # Left to Trainer, a checkpoint loses the weights that transformers renames on loading, such as LayerNorm.gamma.
        start = Checkpoint(str(resumed)) if resumed else self.checkpoint
        # The weights stay in full precision; a narrower dtype applies to the arithmetic.
        return start.model("AutoModelForSequenceClassification", DevicePlan("cpu", "float32"), new_head=head)

    def _trainer(self, checkpoints: Path, resumed: Path | None, progress: Progress) -> Any:
        import transformers

        from recast.behaviour.trainer import OneDeviceArguments, Resuming

        tokenizer = self.checkpoint.tokenizer
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        model = self._model(resumed)
        model.config.pad_token_id = tokenizer.pad_token_id
        options = self.options
        arguments = OneDeviceArguments(
            output_dir=str(checkpoints),
            num_train_epochs=options.epochs,
            learning_rate=options.learning_rate,
            per_device_train_batch_size=options.batch_size,
            per_device_eval_batch_size=options.batch_size,
            warmup_steps=WARM_UP_SHARE,
            save_steps=options.save_steps,
            save_total_limit=None if options.keep_checkpoints else KEPT_CHECKPOINTS,
            save_only_model=True,
            seed=options.seed,
            use_cpu=self.placement.device == "cpu",
            bf16=self.placement.dtype == "bfloat16",
            fp16=self.placement.dtype == "float16",
            dataloader_pin_memory=self.placement.device.startswith("cuda"),
            logging_strategy="no",
            disable_tqdm=True,
            report_to="none",
        )
        callbacks = [Resuming(resumed, progress)]
        trainer = transformers.Trainer(model, arguments, processing_class=tokenizer, callbacks=callbacks)
        trainer.remove_callback(transformers.PrinterCallback)
        return trainer

    def _tokenised(self, pairs: Sequence[NliPair], longest: int) -> list[Json]:
        premises = [pair.premise for pair in pairs]
        hypotheses = [pair.hypothesis for pair in pairs]
        columns = self.checkpoint.tokenizer(premises, hypotheses, truncation=True, max_length=longest)
        return [dict(zip(columns, values)) for values in zip(*columns.values())]

    def _held_out_accuracy(self, answers: Sequence[str]) -> Interval:
        hits = [agrees(answer, pair.label) for answer, pair in zip(answers, self.held)]
        return grouped_accuracy(np.array(hits), np.array(pair_groups(self.held)))

    def _train(self, checkpoints: Path, folder: Path, progress: Progress) -> Finetuned:
        """Train the model, score it, and save it in `folder`."""
        import torch

        from recast.behaviour.trainer import last_checkpoint, require_finite, step_of

        not_trained_on = Counter(pair.source for pair in self.set_aside)
        if not_trained_on:
            logger.warning(
                "taken for validation or test pairs, and not trained on: %s; --all-splits trains on them too",
                listed_counts(not_trained_on),
            )
        resumed = last_checkpoint(checkpoints)
        trainer = self._trainer(checkpoints, resumed, progress)
        longest = longest_input(trainer.model)
        longest = min(longest, self.options.max_subwords or longest)
        training_rows = self._tokenised(self.training, longest)
        held_rows = self._tokenised(self.held, longest)
        truncated = sum(len(row["input_ids"]) == longest for row in (*training_rows, *held_rows))
        if truncated:
            logger.warning("%d pair(s) reached the limit of %d subwords, and were cut there", truncated, longest)

        trainer.train_dataset = [
            row | {"label": self.labels.index(pair.label)} for row, pair in zip(training_rows, self.training)
        ]
        trainer.train(resume_from_checkpoint=str(resumed) if resumed else None)
        outputs = trainer.predict(held_rows).predictions
        scores = outputs[0] if isinstance(outputs, tuple) else outputs
        require_finite(torch.from_numpy(scores), *trainer.model.parameters())

        trainer.model.save_pretrained(folder)
        self.checkpoint.tokenizer.backend_tokenizer.no_truncation()
        self.checkpoint.tokenizer.save_pretrained(folder)
        commonest = Counter(pair.label for pair in self.training).most_common(1)[0][0]
        return Finetuned(
            identity=self.identity,
            encoder=self.checkpoint.name,
            revision=self.checkpoint.revision,
            sources=self.sources,
            options=self.recorded,
            labels=self.labels,
            trained_pairs=len(self.training),
            held_out_pairs=len(self.held),
            not_trained_on=not_trained_on,
            truncated_pairs=truncated,
            resumed_at_step=step_of(resumed) if resumed else 0,
            accuracy=self._held_out_accuracy([self.labels[number] for number in scores.argmax(1)]),
            majority=self._held_out_accuracy([commonest] * len(self.held)),
        )

    def run(self, out: Path, *, force: bool, progress: Progress) -> Finetuned:
        """Train the model, or go on from its last checkpoint, and write it to the folder `out`."""
        if ":" in self.placement.device:
            raise InputError(
                "training runs on the first GPU; use --device cuda, and choose it with CUDA_VISIBLE_DEVICES"
            )
        checkpoints = out.resolve().with_name(f"{out.resolve().name}-checkpoints") / self.identity[:12]
        earlier_files = _stored_record(out).get("files", [])
        with whole_folder(out, force=force, marker=RECORD_FILE, owns=earlier_files.__contains__) as folder:
            with quiet_transformers():
                result = self._train(checkpoints, folder, progress)
            written = {
                "weights": Checkpoint(str(folder)).revision,
                "files": sorted(file.name for file in folder.iterdir()),
            }
            write_json(folder / RECORD_FILE, result.to_json() | written)
        if not self.options.keep_checkpoints:
            shutil.rmtree(checkpoints, ignore_errors=True)
            with suppress(OSError):  # It may hold the checkpoints of a run with other options.
                checkpoints.parent.rmdir()
        return result


@takes(FinetuneOptions, ReadOptions)
def finetune(
    encoder: str | Path,
    sources: Any,
    out: str | Path,
    *,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Finetuned:
    """Train an encoder to classify NLI pairs, and write it as an ordinary model folder.

    An interrupted run, called again, resumes from its last checkpoint in `<out>-checkpoints/`.

    Args:
        encoder: a Hugging Face model, as NAME[@REVISION] or a folder.
        sources: the labelled pairs: any source that `build` reads, or a generated dataset that has pairs.
        out: the folder to write.
        force: replace a model that is already there.
        progress: is told of each training step.

    Returns:
        The held-out accuracy, and what was trained on.

    Example:
        >>> encoder = "sentence-transformers/all-MiniLM-L6-v2"
        >>> tuned = recast.finetune(encoder, "fixtures/opinions.jsonl", "tuned", epochs=1, max_pairs=32)
        >>> tuned.trained_pairs, tuned.labels
        (32, ['entailment', 'not-entailed'])
    """
    return FinetunePlan(encoder, sources, options).run(Path(out), force=force, progress=progress)
