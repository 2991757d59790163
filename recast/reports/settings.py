"""A study's settings in words, for captions and for the methods. Studies that differ get different words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from recast.probes.settings import ProbeOptions
from recast.reports.gathering import Column, ModelNames, shared_settings

# These are put in words below. Any other option is named, with its value, where it is not the default.
_WORDED = {
    "seeds", "seed", "preset", "control", "pooling", "layers", "max_records", "drop_flagged", "min_confidence",
    "mdl_blocks",
}  # fmt: skip
_REVISION_LETTERS = 8


def _training(column: Column) -> Iterator[str]:
    settings = column.studies[0].settings
    seeds = settings.get("seeds")
    first_seed = f" from seed {settings['seed']}" if settings.get("seed") else ""
    yield f"one seed{first_seed}" if seeds == 1 else f"{seeds} seeds{first_seed}"
    yield f"the {settings['preset']} preset"
    yield "no control" if settings.get("control") == "none" else f"the {settings.get('control')} control"
    yield f"{settings.get('pooling', 'attention')} pooling"
    layers = settings.get("layers", "last")
    if layers == "last":
        yield "the last layer"
    else:
        listed = layers if isinstance(layers, str) else ",".join(map(str, layers))
        among = "all layers" if listed == "all" else f"layers {listed}"
        yield f"layer {listed}" if listed.isdecimal() else f"the best of {among} on validation data"


def _records(column: Column) -> Iterator[str]:
    study = column.studies[0]
    if study.settings.get("max_records"):
        yield f"a sample of {study.records_used:,} of {study.records:,} records"
    if study.settings.get("drop_flagged"):
        yield "flagged records left out"
    if least := study.settings.get("min_confidence"):
        yield f"records of a confidence under {least} left out"


def _encoders(column: Column, names: ModelNames) -> Iterator[str]:
    described = {names[row.encoder]: row.identity for row in column.rows}
    if twice := [name for name, identity in described.items() if identity.get("twice")]:
        yield f"the text fed twice to {' and '.join(twice)}"
    for name, identity in described.items():
        if identity.get("dtype", "float32") != "float32":
            yield f"{name} in {identity['dtype']}"


def _other_options(column: Column) -> Iterator[str]:
    defaults = ProbeOptions().recorded()
    for name, value in shared_settings(column.studies[0]).items():
        if name not in _WORDED and name in defaults and value != defaults[name]:
            yield f"{name} = {value}"


def column_settings(column: Column, names: ModelNames) -> str:
    """A column's settings in words, such as "3 seeds, the default preset, the type control, the last layer"."""
    return ", ".join([*_training(column), *_records(column), *_encoders(column, names), *_other_options(column)])


def revisions(column: Column, names: ModelNames) -> dict[str, str]:
    """For each of the column's encoders that is no baseline, its name with its revision where it has one."""
    rows = (row for row in column.rows if not row.baseline)
    return {row.encoder: with_revision(names[row.encoder], row.identity.get("revision")) for row in rows}


def with_revision(name: str, revision: str | None) -> str:
    """A model's name, and the beginning of its revision."""
    return f"{name} (revision {revision[:_REVISION_LETTERS]})" if revision else name


def settings_sentence(columns: Sequence[Column], names: ModelNames) -> str:
    """The settings of several columns. Where they differ, each says whose it is."""
    by_settings = defaultdict(list)
    for column in columns:
        by_settings[column_settings(column, names)].append(column.name)
    if len(by_settings) == 1:
        return f"With {next(iter(by_settings))}."
    return " ".join(f"{', '.join(whose)}: with {settings}." for settings, whose in by_settings.items())
