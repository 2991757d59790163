"""`report`: one HTML file that works offline."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from recast.pipeline.validate import require_valid
from recast.reports.tables import result_tables
from recast.reports.terminal import interval
from recast.reports.views import record_view
from recast.schemas.agreement import describe_accuracy
from recast.schemas.dataset import Dataset, open_dataset
from recast.schemas.records import Json
from recast.storage.files import write_text
from recast.storage.results import load_result

ASSETS = Path(__file__).with_name("assets")
EXAMPLES = 2


def _section(name: str, dataset: Dataset) -> Json:
    require_valid(dataset)
    study = load_result(dataset, "probe")
    probed = [row for row in study["results"] if not row["baseline"]] if study else []
    best = max(probed, key=lambda row: max(row["layer_curve"].values()), default=None)
    errors = {error["id"]: error for error in best["confident_errors"][:3]} if best else {}
    labels: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    examples: list[Json] = []
    mistakes: list[Json] = []
    for split in dataset.files:
        for record in dataset.records(split):
            sizes[split] += 1
            labels.update(target.label for target in record.targets)
            if record.id in errors:
                words = " → ".join(" ".join(record.tokens[slice(*span)]) for span in errors[record.id]["spans"])
                mistakes.append(errors[record.id] | {"words": words, "view": record_view(record, dataset.schema)})
            elif len(examples) < EXAMPLES and len({target.label for target in record.targets}) > 1:
                examples.append(record_view(record, dataset.schema))
    return {
        "name": name,
        "schema": dataset.schema,
        "sizes": sizes,
        "labels": labels.most_common(),
        "rejections": dataset.manifest.get("counts", {}).get("rejections", {}),
        "check": load_result(dataset, "check"),
        "study": study,
        "curves": [row for row in probed if len(row["layer_curve"]) > 1],
        "accuracy": describe_accuracy(dataset.corrections),
        "best": best,
        "examples": examples,
        "mistakes": sorted(mistakes, key=lambda mistake: -mistake["confidence"]),
    }


def report(
    datasets: str | Path | Dataset | Iterable[str | Path | Dataset],
    out: str | Path,
    *,
    title: str = "Probing report",
    gap_scores: Mapping[str, Json] | None = None,
) -> Path:
    """Show what `check` and `probe` saved with each dataset. The tables go to `<out>-tables/` as CSV and LaTeX."""
    from jinja2 import Environment, FileSystemLoader

    opened = [open_dataset(d) for d in ([datasets] if isinstance(datasets, str | Path | Dataset) else datasets)]
    names = [dataset.path.resolve().name for dataset in opened]
    names = [name if names.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(names, 1)]
    sections = [_section(name, dataset) for name, dataset in zip(names, opened)]
    checks, studies = {s["name"]: s["check"] for s in sections}, {s["name"]: s["study"] for s in sections if s["study"]}
    tables, out = result_tables(checks, studies, gap_scores or {}), Path(out)
    environment = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    inline = {name: (ASSETS / f"draw.{name}").read_text(encoding="utf-8") for name in ("css", "js")}
    write_text(
        out,
        environment.get_template("report.html").render(
            title=title, sections=sections, tables=tables, interval=interval, **inline
        ),
    )
    for table in tables:
        table.save(out.with_name(f"{out.stem}-tables"))
    return out
