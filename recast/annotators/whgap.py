"""WH dependencies (Higgins 2003) as path records, and as an edge task over candidate host words."""

import json
from collections import defaultdict
from collections.abc import Iterator

from recast.annotators.task import Item, Task
from recast.gaps.dependencies import Dependency, Site, find_dependencies, path_rows, replay
from recast.schemas.dataset import Dataset
from recast.schemas.errors import InputError
from recast.schemas.findings import Finding
from recast.schemas.records import Json, Record, Rejection, Span, Target, numbered_lines
from recast.schemas.rules import shape_problem
from recast.schemas.task_schema import load_schema
from recast.sources.trees import parse_tree


def _wh_span(site: Site) -> Span:
    """A null operator has no words. "That" or "for" stands in for it, or else the word before its clause."""
    if site.phrase:
        return site.phrase.start, site.phrase.end
    first = site.clause.leaves()[0]
    index = first.start if first.lower in ("that", "for") or first.start == 0 else first.start - 1
    return index, index + 1


def annotate(item: Item) -> Record | Rejection:
    tree = parse_tree(item.example.tree or "")
    dependencies, untraced = find_dependencies(tree)
    if not dependencies:
        return Rejection("wh-without-trace", "a WH phrase has no trace") if untraced else Rejection("no-wh-phrase")
    labels: dict[tuple[Span, int], tuple[str, str]] = {}
    for dependency in dependencies:
        span = _wh_span(dependency.site)
        for leaf in dependency.join.leaves():
            if leaf.cat.startswith("VB") or (leaf.cat in ("IN", "TO") and leaf.parent and leaf.parent.cat == "PP"):
                labels.setdefault((span, leaf.start), ("not-host", "in-reach"))
        labels[span, dependency.host.head.start] = "gap-host", "trace" if dependency.site.phrase else "null-operator"
    targets = [
        Target(span, label, (word, word + 1), {"rule": rule})
        for (span, word), (label, rule) in sorted(labels.items())
        if not span[0] <= word < span[1]
    ]
    gaps = [
        {"actions": dependency.actions, "join": dependency.join.address, "at": dependency.position}
        for dependency in dependencies
    ]
    counted = {"untraced_wh_phrases": untraced} if untraced else {}
    return item.record(
        targets, flags=["wh-without-trace"] * bool(untraced), sides=[tree.words()], tree=str(tree), gaps=gaps, **counted
    )


def _dependencies(record_id: str, tree: str) -> dict[str, Dependency]:
    return {f"{record_id}#{n}": dependency for n, dependency in enumerate(find_dependencies(parse_tree(tree))[0], 1)}


def paths(record: Record) -> Iterator[Json]:
    for name, dependency in _dependencies(record.id, record.info["tree"]).items() if "tree" in record.info else ():
        yield from path_rows(name, dependency)


def _path_problem(name: str, dependency: Dependency, steps: list[Json]) -> str | None:
    if not steps:
        return "has no path records"
    if replay(dependency.join, [str(step.get("action")) for step in steps]) != (dependency.host, dependency.offset):
        return "does not end at the gap"
    return None if steps == list(path_rows(name, dependency)) else "describes other nodes than its tree has"


def replay_paths(dataset: Dataset) -> Iterator[Finding]:
    for split, file in dataset.files.items():
        path_file = dataset.folder / "paths" / f"{split}.jsonl"
        steps: dict[str, list[Json]] = defaultdict(list)
        lines: dict[str, int] = {}
        for number, line in numbered_lines(path_file) if path_file.exists() else ():
            try:
                step = json.loads(line)
                steps[step["id"]].append(step)
                lines.setdefault(step["id"], number)
            except (ValueError, KeyError, TypeError):
                yield Finding("path-replay", str(path_file), number, "the line is not a path record")
        for number, line in numbered_lines(file):
            try:
                row = json.loads(line)
                has_tree = not shape_problem(row) and "tree" in row.get("info", {})
                found = _dependencies(row["id"], str(row["info"]["tree"])) if has_tree else {}
            except ValueError:
                continue  # Reported already, as json-invalid.
            except InputError as error:
                yield Finding("path-replay", str(file), number, str(error))
                continue
            for name, dependency in found.items():
                if problem := _path_problem(name, dependency, steps.pop(name, [])):
                    yield Finding("path-replay", str(path_file), lines.get(name, 0), f"the path {name} {problem}")
        for name in steps:
            yield Finding("path-replay", str(path_file), lines[name], f"the path {name} belongs to no record")


TASK = Task(
    load_schema("whgap"),
    annotate,
    reads="tree",
    sidecars={"paths": paths},
    check=replay_paths,
    tallies=("untraced_wh_phrases",),
)
