"""The records of a tree with traces."""

from collections.abc import Iterable, Iterator

from recast.annotation.records import Record, Rejection
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.annotators.whgap.dependencies import Dependency, Site, find_dependencies
from recast.core.json_rows import Json
from recast.formats.trees.tree import Tree, parse_tree
from recast.tasks.negatives import Negatives
from recast.tasks.task import Item, raised


def wh_span(site: Site) -> Span:
    """A null operator has no words. "That" or "for" stands in for it, or else the word before its clause."""
    if site.phrase:
        return site.phrase.start, site.phrase.end
    first = site.clause.leaves()[0]
    index = first.start if first.lower in ("that", "for") or first.start == 0 else first.start - 1
    return index, index + 1


def filler_of(site: Site) -> int:
    """The noun that a relative clause modifies, or else the head of the WH phrase."""
    clause = site.clause
    while clause.parent and clause.parent.cat == "SBAR":  # Coordinated clauses.
        clause = clause.parent
    above = clause.parent
    nouns = (
        [c for c in above.children if c.end <= clause.start and c.cat.startswith(("NP", "NML", "NN"))] if above else []
    )
    if above and nouns and above.cat in ("NP", "NML") and "NOM" not in clause.source.label:
        return (nouns[0] if nouns[0].children else nouns[-1]).head.start
    phrase = site.phrase and (site.phrase.children[-1] if site.cat == "WHPP" and site.phrase.children else site.phrase)
    return phrase.head.start if phrase else wh_span(site)[0]


def described_gaps(dependencies: Iterable[Dependency]) -> list[Json]:
    """As a record's info holds them."""
    return [{"actions": gap.actions, "join": gap.join.address, "at": gap.position} for gap in dependencies]


def _possible_hosts(dependency: Dependency) -> Iterator[int]:
    for leaf in dependency.join.leaves():
        if leaf.cat.startswith("VB") or (leaf.cat in ("IN", "TO") and leaf.parent and leaf.parent.cat == "PP"):
            yield leaf.start


def _without_gaps(tree: Tree, untraced: int) -> Rejection:
    if not untraced:
        return Rejection("no-wh-phrase")
    if any(leaf.label == "-NONE-" for leaf in tree.leaves()):
        return Rejection("wh-without-trace", "a WH phrase has no trace")
    advice = "add them with `recast whgap restore`, or give the sentences as plain text"
    return Rejection("wh-without-trace", f"the trees have no traces; {advice}")


def annotate_tree(item: Item) -> Record | Rejection:
    """The gaps of a tree, and the words that could have been their hosts."""
    tree = parse_tree(item.example.tree or "")
    dependencies, untraced = find_dependencies(tree)
    if not dependencies:
        return _without_gaps(tree, untraced)
    labels: dict[tuple[Span, int], tuple[str, Json]] = {}
    for dependency in dependencies:
        rule = "trace" if dependency.site.phrase else "null-operator"
        info = {"rule": rule, "filler": filler_of(dependency.site)}
        labels[wh_span(dependency.site), dependency.host.head.start] = "gap-host", info
    in_reach = ((wh_span(dependency.site), word) for dependency in dependencies for word in _possible_hosts(dependency))
    labels |= {pair: ("not-host", {"rule": "in-reach"}) for pair in Negatives(labels).all(in_reach)}
    targets = [
        Target(span, label, (word, word + 1), info)
        for (span, word), (label, info) in sorted(labels.items())
        if not span[0] <= word < span[1]
    ]
    gaps = described_gaps(dependencies)
    counted = {"untraced_wh_phrases": untraced} if untraced else {}
    return item.record(
        targets,
        flags=raised({"wh-without-trace": untraced}),
        sides=[tree.words()],
        tree=str(tree),
        gaps=gaps,
        **counted,
    )
