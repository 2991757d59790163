"""Can polarity and gaps be read from a model, does it act on them, and does erasing them matter?

    read_act_use.py OUT monotonicity|whgap [MODEL...]

Generates the dataset in OUT, and prints a row of the manual's table for each model and depth. The dataset keeps every
result, so `recast report OUT/whgap` shows the rest.
"""

import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas

import recast
from recast.evaluation.intervals import Interval
from recast.evaluation.scores import grouped_accuracy
from recast.models.encoder import DEFAULT_ENCODER, load_encoder
from recast.probes.lookups import Cues, LookupTables
from recast.probes.table import Table, load_table


class Model(NamedTuple):
    """A model, and how many items of each depth it is scored on. None where it cannot be scored."""

    name: str
    items_a_depth: int | None


GPT2 = "openai-community/gpt2"
DEBERTA = "cross-encoder/nli-deberta-v3-small"
MINILM = "cross-encoder/nli-MiniLM2-L6-H768"
TAUGHT = "minilm-taught"  # all-MiniLM-L6-v2, fine-tuned on the generated pairs
MODELS = {
    "monotonicity": [
        Model(DEBERTA, 400),
        Model(MINILM, 400),
        Model(GPT2, 100),
        Model("HuggingFaceTB/SmolLM2-135M-Instruct", 100),
        Model(TAUGHT, 400),
    ],
    "whgap": [Model(GPT2, 120), Model("HuggingFaceTB/SmolLM2-135M", 120), Model(DEBERTA, None), Model(MINILM, None)],
}
DEPTHS = range(4)
ERASURE = {"draws": 4, "max_records": 1000, "curve": False, "by": "depth"}
ERASED_ITEMS = {"monotonicity": 600, "whgap": 360}
ISLAND_ITEMS = 150


def shown(score: Interval) -> str:
    """As the manual writes an interval."""
    return f"{score.value:.0f} ({score.low:.0f}–{score.high:.0f})"


def by_depth(table: Table, targets: np.ndarray, hits: np.ndarray, *, whole_records: bool) -> list[Interval]:
    """Accuracy at each depth. Most of a gap's candidates are easy, so there a record counts only if all are right."""
    frame = pandas.DataFrame({"hit": hits, "record": table.record[targets], "group": table.group[targets]})
    scores = []
    for depth in DEPTHS:
        part = frame[np.isin(targets, table.slices["depth"][str(depth)])]
        part = part.groupby("record").min() if whole_records else part
        scores.append(grouped_accuracy(part.hit.to_numpy(), part.group.to_numpy()))
    return scores


def reading(dataset: Path, model: str, layers: list[int]) -> list[str]:
    """An MLP probe on all held-out splits, and after a stroke the best lookup or constant label there."""
    is_gaps = dataset.name == "whgap"
    # A host comes before its gap, so a decoder must see the sentence twice.
    twice = is_gaps and not load_encoder(model).reads_ahead
    options = {"heads": "mlp", "baselines": (), "control": "none", "seeds": 1, "by": "depth"}
    predictions = recast.probe(dataset, model, layers=layers, twice=twice, **options).predictions()
    table = load_table(recast.Dataset(dataset), by=["depth"])
    train, _, test = table.parts(0)
    targets = np.concatenate(list(table.tested(test).values()))
    assert predictions.id.tolist() == [table.ids[record] for record in table.record[targets]]
    probe = by_depth(table, targets, (predictions.label == predictions.predicted).to_numpy(), whole_records=is_gaps)
    # The labels' shares change with depth, so always giving one label may beat every lookup there.
    lookups = LookupTables(Cues(table), train).probabilities(targets)
    guesses = [probabilities.argmax(1) for probabilities in lookups.values()]
    guesses += [np.full(len(targets), label) for label in range(table.classes)]
    baselines = [by_depth(table, targets, guess == table.label[targets], whole_records=is_gaps) for guess in guesses]
    return [f"{shown(probe[depth])} / {max(scores[depth].value for scores in baselines):.0f}" for depth in DEPTHS]


def acting(dataset: Path, model: Model, only: list[str]) -> list[recast.Behaved]:
    """Each depth is sampled by itself, because the deep items are rare."""
    by = "position" if only else "inference"
    return [
        recast.behave(dataset, model.name, only=[*only, f"depth={depth}"], max_items=model.items_a_depth, by=by)
        for depth in DEPTHS
    ]


def erasing(dataset: Path, model: str, layers: list[int], only: list[str]) -> list[str]:
    """The change in accuracy at each depth, and the finding there."""
    options = {"reduce": "span2" if only else None, "max_pairs": ERASED_ITEMS[dataset.name], **ERASURE}
    result = recast.erase(dataset, model=model, layers=layers, only=only, **options).result
    print(f"  all depths: {result.verdict}: {result.reason}")
    cells = {part.value: f"{part.erased_minus['intact'].text(0)}, {part.verdict}" for part in result.slices}
    return [cells.get(str(depth), result.verdict) for depth in DEPTHS]


def taught_model(dataset: Path) -> str:
    """A model that has been trained on the dataset's own pairs."""
    folder = dataset.parent / "models" / TAUGHT
    if not folder.exists():
        print(" ", recast.finetune(DEFAULT_ENCODER, dataset, folder, epochs=3, learning_rate=1e-4).summary())
    return str(folder)


def rows(dataset: Path, model: Model) -> None:
    """Print one model's rows."""
    last = load_encoder(model.name).last_layer
    layers = [last // 4, last // 2, 3 * last // 4]
    columns = [reading(dataset, model.name, layers)]
    if model.items_a_depth:
        only = ["suite=gaps"] if dataset.name == "whgap" else []
        results = [behaved.result for behaved in acting(dataset, model, only)]
        columns.append([shown(result.accuracy) for result in results])
        # Erasure is costly, and a model that is at its baseline has nothing to lose.
        if any(result.accuracy.low > max(score.value for score in result.baselines.values()) for result in results):
            columns.append(erasing(dataset, model.name, layers, only))
        if only:
            islands = recast.behave(dataset, model.name, only="suite=islands", max_items=ISLAND_ITEMS, by="island")
            print(f"  islands: {shown(islands.result.accuracy)}")
    for depth, cells in enumerate(zip(*columns)):
        print(f"| {dataset.name} | {model.name} | {depth} | {' | '.join(cells)} |")
    print(f"  {time.process_time() / 60:.1f} CPU-minutes so far", flush=True)


out, task, *chosen = sys.argv[1:]
folder = Path(out) / task
if not folder.exists():
    recast.generate(task, folder)
for one in MODELS[task]:
    if one.name in chosen or not chosen:
        rows(folder, one._replace(name=taught_model(folder)) if one.name == TAUGHT else one)
