"""Path records: writing them, replaying them, and drawing them."""

import json
from collections import defaultdict
from collections.abc import Iterator

from recast.annotation.records import Record
from recast.annotators.whgap.dependencies import Dependency, find_dependencies, path_rows, replay
from recast.annotators.whgap.phrases import Phrase
from recast.core.errors import InputError
from recast.core.findings import Finding
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.formats.trees.tree import parse_tree
from recast.schemas.rules import shape_problem
from recast.storage.reading import numbered_lines

_MOST_SHOWN_WORDS = 4  # of a folded phrase


def _dependencies(record_id: str, tree: str) -> dict[str, Dependency]:
    return {f"{record_id}#{n}": dependency for n, dependency in enumerate(find_dependencies(parse_tree(tree))[0], 1)}


def paths(record: Record) -> Iterator[Json]:
    """The path records of a record. One from plain text has none."""
    for name, dependency in _dependencies(record.id, record.info["tree"]).items() if "tree" in record.info else ():
        yield from path_rows(name, dependency)


def _path_problem(name: str, dependency: Dependency, steps: list[Json]) -> str | None:
    if not steps:
        return "has no path records"
    if replay(dependency.join, [str(step.get("action")) for step in steps]) != (dependency.host, dependency.offset):
        return "does not end at the gap"
    return None if steps == list(path_rows(name, dependency)) else "describes other nodes than its tree has"


def replay_paths(dataset: Dataset) -> Iterator[Finding]:
    """A finding for each path record that is missing, stray, or at odds with its tree."""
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
                problem = _path_problem(name, dependency, steps.pop(name, []))
                if problem:
                    yield Finding("path-replay", str(path_file), lines.get(name, 0), f"the path {name} {problem}")
        for name in steps:
            yield Finding("path-replay", str(path_file), lines[name], f"the path {name} belongs to no record")


def path_trees(record: Record) -> list[Json]:
    """For each WH dependency, the tree under its join node. Phrases off the path are folded into their words."""
    trees = []
    for dependency in find_dependencies(parse_tree(record.info["tree"]))[0] if "tree" in record.info else ():
        actions = dict(zip(dependency.nodes, dependency.actions))

        def node(phrase: Phrase, actions: dict[Phrase, str] = actions, offset: int = dependency.offset) -> Json:
            if phrase not in actions:
                words = record.tokens[phrase.start : phrase.end]
                return {
                    "cat": phrase.cat,
                    "words": " ".join(words if len(words) <= _MOST_SHOWN_WORDS else [*words[:3], "…"]),
                }
            children = [node(child) for child in phrase.children]
            if actions[phrase].startswith("GAP"):
                children.insert(offset, {"cat": "GAP", "words": "*T*", "gap": True})
            return {"cat": phrase.cat, "action": actions[phrase], "children": children}

        trees.append(node(dependency.join))
    return trees
