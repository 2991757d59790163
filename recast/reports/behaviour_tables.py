"""The tables of `behave` and `erase`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from recast.behaviour.baselines import CHANCE
from recast.behaviour.results import ERASURE_CONTROLS, BehaviourResult, Erasure, ErasureSlice
from recast.evaluation.intervals import Interval
from recast.reports.gathering import ModelNames
from recast.reports.pairing import star_note
from recast.reports.table import BIT_DIGITS, Number, ResultTable, with_rows

_STATES = ("intact", "erased", *ERASURE_CONTROLS)


def _baseline_cell(name: str, score: Interval | None) -> Number | str:
    """Chance is known exactly, so it is shown without an interval."""
    return Number(score.value) if score and name == CHANCE else Number.of(score)


def describe_items(result: BehaviourResult) -> str:
    """The scored items in words, such as "200 NLI pairs of dev.jsonl (split=test)"."""
    kind = "NLI pairs" if result.kind == "pairs" else "items"
    only = f" ({', '.join(result.settings['only'])})" if result.settings.get("only") else ""
    return f"{result.items:,} {kind} of {result.source}{only}"


def _overall_table(result: BehaviourResult, names: ModelNames) -> ResultTable:
    rows: list[list[Any]] = [
        [f"({name})", "", _baseline_cell(name, score), "", ""] for name, score in result.baselines.items()
    ]
    for model in result.results:
        effect = Number.of(model.effect, digits=BIT_DIGITS)
        answers = ", ".join(f"{label} {share:.0f}%" for label, share in model.answers.items())
        rows.append([names[model.model], model.method, Number.of(model.accuracy), effect, answers])
    caption = f"Accuracy on {describe_items(result)}, in {result.groups:,} groups; in percent with 95% intervals."
    header = ["model", "scored by", "accuracy", "effect, bits", "its answers"]
    return ResultTable(f"behaviour-{result.source}", caption, header, rows, keys=2).without_empty_columns()


def _slice_table(result: BehaviourResult, names: ModelNames) -> ResultTable:
    models = [model.model for model in result.results]
    rows = []
    for part in result.slices:
        baselines = [Number(part.baselines[name].value) for name in result.baselines]
        accuracies = [Number.of(part.accuracy[model]) for model in models]
        rows.append([f"{part.key} = {part.value}", part.items, *baselines, *accuracies])
    header = ["slice", "items", *result.baselines, *(names[model] for model in models)]
    caption = f"Accuracy by slice, on {describe_items(result)}; in percent with 95% intervals."
    return ResultTable(f"behaviour-slices-{result.source}", caption, header, rows, keys=2)


def _effect_table(result: BehaviourResult, names: ModelNames) -> ResultTable:
    models = [model.model for model in result.results]
    rows = []
    for part in result.slices:
        if part.effect:
            effects = [Number.of(part.effect.get(model), digits=BIT_DIGITS) for model in models]
            rows.append([f"{part.key} = {part.value}", part.items, *effects])
    header = ["slice", "items", *(names[model] for model in models)]
    caption = f"The mean of the predicted difference in surprisal, on {result.source}; in bits with 95% intervals."
    return ResultTable(f"behaviour-effects-{result.source}", caption, header, rows, keys=2)


def _prompt_table(result: BehaviourResult, names: ModelNames) -> ResultTable:
    rows = []
    wordings: dict[str, int] = {}
    for model in result.results:
        for prompt in model.prompts:
            number = wordings.setdefault(prompt.prompt, len(wordings) + 1)
            accuracy = Number.of(prompt.accuracy)
            rows.append([names[model.model], number, accuracy, Number(prompt.on_answers)])
    caption = f"Accuracy under each prompt on {result.source}, and the share of probability on the allowed answers."
    remarks = [f"Prompt {number}: {' / '.join(wording.splitlines())}" for wording, number in wordings.items()]
    header = ["model", "prompt", "accuracy", "on the answers"]
    return ResultTable(f"behaviour-prompts-{result.source}", caption, header, rows, keys=2, remarks=remarks)


def _difference_table(result: BehaviourResult, names: ModelNames) -> ResultTable:
    rows = [
        [
            f"{one.key} = {one.value}" if one.key else "all",
            names[one.second],
            names[one.first],
            Number.of(one.contrast.difference, significant=one.contrast.significant),
            Number.p_of(one.contrast),
        ]
        for one in result.differences
    ]
    caption = f"Paired differences in accuracy between models on {result.source}, with 95% intervals."
    remarks = [star_note(f"the {len(rows)} test(s) of this table")]
    header = ["items", "model", "minus", "accuracy", "p"]
    return ResultTable(f"behaviour-differences-{result.source}", caption, header, rows, keys=3, remarks=remarks)


def behaviour_tables(result: BehaviourResult, names: ModelNames) -> list[ResultTable]:
    """The tables of all that one run of `behave` found."""
    makers = (_overall_table, _slice_table, _effect_table, _prompt_table, _difference_table)
    return with_rows(make(result, names) for make in makers)


class _Run(NamedTuple):
    """An erasure, and the cells that name it in every table."""

    naming: list[str]
    erasure: Erasure


_RUN_KEYS = ["dataset", "model", "scored on", "layers"]


def _finding_cells(finding: Erasure | ErasureSlice) -> list[Any]:
    from_controls = [finding.erased_minus[kind] for kind in ERASURE_CONTROLS if kind in finding.erased_minus]
    from_costlier = max(from_controls, key=lambda gap: gap.value, default=None)
    return [
        finding.verdict,
        Number(finding.majority.value),
        *(Number.of(finding.accuracy.get(state)) for state in _STATES),
        Number.of(from_costlier),
    ]


def _findings_table(
    name: str, caption: str, keys: list[str], rows: list[list[Any]], measures: list[str]
) -> ResultTable:
    """A table of erasures' findings. The measure has a column only if it is not accuracy throughout."""
    header = [*keys, "finding", "baseline", *_STATES, "difference"]
    if set(measures) - {"accuracy"}:
        header.append("measure")
        rows = [[*row, measure] for row, measure in zip(rows, measures)]
    return ResultTable(name, caption, header, rows, keys=len(keys)).without_empty_columns()


def _erasure_table(runs: Sequence[_Run]) -> ResultTable:
    rows = [[*naming, *_finding_cells(erasure)] for naming, erasure in runs]
    caption = (
        "The model's own score in percent, with 95% intervals: intact, with the dataset's labels erased, and under two "
        "controls of the same rank. The baseline is the commonest label, or chance. The difference is erased minus the "
        "costlier control."
    )
    if any("erased" not in erasure.accuracy for _, erasure in runs):
        caption += " A run that failed a gate has no erased scores."
    return _findings_table("erasure", caption, _RUN_KEYS, rows, [erasure.measure for _, erasure in runs])


def _erasure_slice_table(runs: Sequence[_Run]) -> ResultTable:
    rows = []
    measures = []
    for naming, erasure in runs:
        for part in erasure.slices:
            rows.append([*naming, f"{part.key} = {part.value}", *_finding_cells(part)])
            measures.append(part.measure)
    caption = "Erasure by slice. Each finding stands by itself, with no correction for their number."
    return _findings_table("erasure-slices", caption, [*_RUN_KEYS, "slice"], rows, measures)


def _erasure_label_table(runs: Sequence[_Run]) -> ResultTable:
    rows = []
    for naming, erasure in runs:
        for label, change in erasure.labels.items():
            figures = (change.intact, change.erased, change.control, change.erased_minus_intact)
            rows.append([*naming, label, change.pairs, *(Number.of(figure) for figure in figures)])
    keys = [*_RUN_KEYS, "label"]
    header = [*keys, "pairs", "intact", "erased", "control", "erased - intact"]
    caption = "Erasure for each NLI label: accuracy, with the mean of the two controls."
    return ResultTable("erasure-labels", caption, header, rows, keys=len(keys))


def _erasure_probe_table(runs: Sequence[_Run]) -> ResultTable:
    rows = []
    for naming, erasure in runs:
        for left in erasure.remainders:
            figures = map(Number.of, (left.prior, left.before, left.linear, left.mlp))
            rows.append([*naming, left.layer, *figures, erasure.probe_measure])
    keys = [*_RUN_KEYS, "layer"]
    header = [*keys, "prior", "before", "linear, after", "MLP, after", "measure"]
    caption = "Probes of the erased labels on held-out records: a linear one before erasure, and fresh ones after it."
    return ResultTable("erasure-probes", caption, header, rows, keys=len(keys)).without_empty_columns()


def _layer_list(layers: Sequence[int]) -> str:
    is_range = len(layers) > 1 and list(layers) == list(range(layers[0], layers[-1] + 1))
    return f"{layers[0]} to {layers[-1]}" if is_range else ", ".join(map(str, layers))


def erasure_tables(erasures: Mapping[str, Sequence[Erasure]], names: ModelNames) -> list[ResultTable]:
    """The tables of several datasets' erasures. `erasures` has them under each dataset's name."""
    runs = [
        _Run([dataset, names[erasure.model], erasure.source, _layer_list(erasure.layers)], erasure)
        for dataset, results in erasures.items()
        for erasure in results
    ]
    makers = (_erasure_table, _erasure_slice_table, _erasure_label_table, _erasure_probe_table)
    return with_rows(make(runs) for make in makers)


def single_erasure_tables(erasure: Erasure, names: ModelNames) -> list[ResultTable]:
    """The tables of one erasure, for the terminal and for notebooks, without the columns that name it."""
    tables = [table.without_keys(len(_RUN_KEYS)) for table in erasure_tables({erasure.task: [erasure]}, names)]
    if len(erasure.curve) > 1:
        rows = [[point.layer, Number.of(point.erased), Number.of(point.control)] for point in erasure.curve]
        tables.append(ResultTable("curve", "Each layer erased by itself.", ["layer", "erased", "control"], rows))
    return tables


def describe_erasure(erasure: Erasure, names: ModelNames) -> str:
    """What was erased from what, and how the model was scored."""
    layers = f"layer{'s' if len(erasure.layers) > 1 else ''} {_layer_list(erasure.layers)}"
    scored = f"scored by {erasure.method} on {erasure.pairs:,} items of {erasure.source}"
    return f"{erasure.task} erased from {layers} of {names[erasure.model]}; {scored}"
