"""A record as the pages and the terminal draw it."""

from recast.gaps.dependencies import find_dependencies
from recast.gaps.phrases import Phrase
from recast.schemas.records import Json, Record
from recast.schemas.task_schema import TaskSchema
from recast.sources.trees import parse_tree

ARROWS = {"monotone": "↑", "antitone": "↓", "none": "="}
BACKGROUND_LABELS = ("none", "unaligned", "no-relation", "not-host")


def path_trees(record: Record) -> list[Json]:
    """For each WH dependency, the tree under its join node. Phrases off the path are folded into their words."""
    trees = []
    for dependency in find_dependencies(parse_tree(record.info["tree"]))[0] if "tree" in record.info else ():
        actions = dict(zip(dependency.nodes, dependency.actions))

        def node(phrase: Phrase, actions: dict[Phrase, str] = actions, offset: int = dependency.offset) -> Json:
            if phrase not in actions:
                words = record.tokens[phrase.start : phrase.end]
                return {"cat": phrase.cat, "words": " ".join(words if len(words) < 5 else [*words[:3], "…"])}
            children = [node(child) for child in phrase.children]
            if actions[phrase].startswith("GAP"):
                children.insert(offset, {"cat": "GAP", "words": "*T*", "gap": True})
            return {"cat": phrase.cat, "action": actions[phrase], "children": children}

        trees.append(node(dependency.join))
    return trees


def record_view(record: Record, schema: TaskSchema) -> Json:
    polarity = schema.name == "monotonicity"
    return {
        "id": record.id,
        "tokens": record.tokens,
        "boundary": record.boundary,
        "kind": schema.kind,
        "labels": list(schema.labels),
        "background": ["monotone"] if polarity else BACKGROUND_LABELS,
        "arrows": ARROWS if polarity else {},
        "inverses": {name: label.inverse for name, label in schema.labels.items() if label.inverse},
        "targets": [{"spans": t.spans, "label": t.label, "rule": str(t.info.get("rule", ""))} for t in record.targets],
        "flags": record.info.get("flags", []),
        "reviewed": record.info.get("reviewed"),
        "trees": path_trees(record),
    }
