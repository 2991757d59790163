"""The dataset card of a Hugging Face export."""

import re
from collections import Counter
from collections.abc import Sequence

from recast.schemas.agreement import describe_accuracy
from recast.schemas.dataset import Dataset
from recast.schemas.records import Json
from recast.storage.results import load_result


def _table(header: list[str], rows: list[list[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return (
            "| " + " | ".join(re.sub(r"([\\|<>\[\]`*])", r"\\\1", " ".join(str(cell).split())) for cell in cells) + " |"
        )

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])


def _verdict(dataset: Dataset) -> str:
    if not (check := load_result(dataset, "check")):
        return "`recast check` has not been run on these records."
    summary = f"**{check['verdict']}**: {check['reason']} (encoder `{check['encoder']}`)."
    rows = [
        [name, f"{a['value']:.1f}", f"{a['low']:.1f} to {a['high']:.1f}"]
        for name, a in check.get("accuracy", {}).items()
    ]
    return f"{summary}\n\n{_table(['system', 'accuracy', '95% interval'], rows)}" if rows else summary


def dataset_card(dataset: Dataset, configs: list[Json], sizes: Counter[str], labels: Counter[str]) -> str:
    import yaml

    schema, manifest = dataset.schema, dataset.manifest
    imported = "imported" in manifest
    front = {"pretty_name": schema.name, "language": ["en"], "tags": ["probing", "recast"], "configs": configs}
    front |= {} if imported else {"annotations_creators": ["machine-generated"]}
    parser = (
        f", over parses by {manifest['parser']['name']} {manifest['parser']['version']}"
        if manifest.get("parser")
        else ""
    )
    version = manifest.get("recast_version", "")
    origin = f"**The labels are automatic.** They were derived by rules in recast {version}{parser}."
    unstated = "not known to recast: see the source"
    sources = [[s["name"], s.get("credit") or "", s.get("licence") or unstated] for s in manifest.get("sources", [])]
    sections = [
        f"---\n{yaml.safe_dump(front, sort_keys=False)}---",
        f"# {schema.name}",
        schema.description,
        "The labels were imported from the files below, which say how they were made." if imported else origin,
        describe_accuracy(dataset.corrections),
        "## Sources\n\nThe texts remain under their sources' terms.",
        _table(["source", "credit", "licence"], sources),
        "## Counts",
        _table(["split", "records"], [list(item) for item in sizes.items()]),
        _table(
            ["label", "targets", "meaning"],
            [[n, labels[n], own.description] for n, own in schema.labels.items() if labels[n]],
        ),
        "## Can it be learned?",
        _verdict(dataset),
        "## Fields",
        "`text` is tokens joined by single spaces. Spans count tokens and are end-exclusive. In a pair, `boundary` is "
        "the first token of the hypothesis. Each `info` is a JSON string.",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
