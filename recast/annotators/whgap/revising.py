"""Keeping a record's tree, and so its paths, in line with the hosts that a reviewer gives."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from recast.annotation.records import Record
from recast.annotation.spans import Span, Spans
from recast.annotation.targets import Target
from recast.annotators.whgap.dependencies import Dependency, Site, find_dependencies, string_position
from recast.annotators.whgap.from_trees import described_gaps, wh_span
from recast.annotators.whgap.paths import replay_paths
from recast.annotators.whgap.phrases import Phrase
from recast.core.errors import DataError, RecastError
from recast.core.findings import Finding
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.formats.trees.tree import Tree, parse_tree
from recast.tasks.abilities import Revising


def _hosts(record: Record) -> dict[Span, set[int]]:
    hosts: dict[Span, set[int]] = {target.span1: set() for target in record.targets}
    for target in record.targets:
        if target.label == "gap-host" and target.span2:
            hosts[target.span1].add(target.span2[0])
    return hosts


def _traced(dependencies: Iterable[Dependency]) -> dict[Span, set[int]]:
    hosts = defaultdict(set)
    for dependency in dependencies:
        span = wh_span(dependency.site)
        if not span[0] <= dependency.host.head.start < span[1]:
            hosts[span].add(dependency.host.head.start)
    return dict(hosts)


def disagrees(record: Record) -> bool:
    """Whether a WH phrase lacks a one-word host, or the hosts differ from those of the record's tree."""
    hosts = _hosts(record)
    if not all(hosts.values()) or _has_wide_host(record):
        return True
    return "tree" in record.info and _traced(find_dependencies(parse_tree(record.info["tree"]))[0]) != hosts


def _trace_of(dependency: Dependency) -> Tree:
    daughters = dependency.host.source.children
    overt = [child.source for child in dependency.host.children]
    here = []
    overt_before = 0
    for child in daughters:
        if child in overt:
            overt_before += 1
        elif overt_before == dependency.offset:
            here.append(child)
    return next(child for child in here if "*T*" in str(child))


def _headed_by(site: Site, word: int) -> list[Phrase]:
    """The phrases of a WH phrase's clause that this word heads, the outermost first."""
    return [phrase for phrase in site.clause.descendants()[1:] if phrase.children and phrase.head.start == word]


def _subject_place(phrase: Phrase) -> int | None:
    """The offset of a clause's verb phrase, if no subject stands before that, not even an empty one."""
    if phrase.cat != "S":
        return None
    for child in phrase.source.children:
        if child.label.startswith("NP") or "-SBJ" in child.label:
            return None
        if child.label.startswith("VP"):
            return next((n for n, overt in enumerate(phrase.children) if overt.source is child), None)
    return None


def _insert_trace(site: Site, trace: Tree, host: Phrase, offset: int) -> None:
    """Put a copy of the trace before the host's daughter `offset`, of those that have words."""
    daughters = host.source.children
    place = daughters.index(host.children[offset].source) if offset < len(host.children) else len(daughters)
    moved = copy.deepcopy(trace)
    if site.cat == "WHNP":
        moved.label = _with_subject_tag(moved.label, is_subject=_subject_place(host) == offset)
    daughters.insert(place, moved)


def _add_trace(site: Site, trace: Tree, word: int) -> None:
    """Where a clause lacks its subject, or else after the word, for a noun phrase; at the end, for anything else."""
    headed = _headed_by(site, word)
    if not headed:
        raise DataError("that word heads no phrase inside the WH phrase's clause, so it cannot hold the gap")
    host = headed[-1]
    offset = len(host.children)
    if site.cat == "WHNP":
        offset = 1 + next(n for n, child in enumerate(host.children) if child.start <= word < child.end)
        subjects = ((phrase, place) for phrase in headed if (place := _subject_place(phrase)) is not None)
        host, offset = next(subjects, (host, offset))
    _insert_trace(site, trace, host, offset)


def _with_subject_tag(label: str, *, is_subject: bool) -> str:
    """A trace is tagged -SBJ where it stands for a subject, and nowhere else."""
    category, dash, rest = label.replace("-SBJ", "").partition("-")
    return f"{category}{'-SBJ' if is_subject else ''}{dash}{rest}"


def _has_wide_host(record: Record) -> bool:
    return any(target.span2 and target.span2[1] - target.span2[0] > 1 for target in record.targets)


def move_gap(before: Record, after: Record) -> Record:
    """A new host takes the gap from its WH phrase's earlier hosts."""
    earlier = _hosts(before)
    moved = {span for span, hosts in _hosts(after).items() if hosts > earlier.get(span, set())}

    def demoted(target: Target) -> Target:
        was_host = target.span2 and target.span2[0] in earlier.get(target.span1, ())
        if target.label == "gap-host" and target.span1 in moved and was_host:
            return Target.on(target.spans, "not-host")
        return target

    return replace(after, targets=list(map(demoted, after.targets)))


def revise(record: Record) -> Json:
    """The tree and the gaps that agree with the record's hosts."""
    if _has_wide_host(record):
        raise DataError("a host is one word, the head of the phrase that holds the gap")
    wanted = _hosts(record)
    if not all(wanted.values()) or not wanted:
        raise DataError("each WH phrase needs a gap-host; give one first, or reject the record")
    if "tree" not in record.info or not disagrees(record):
        return {}
    tree = parse_tree(record.info["tree"])
    dependencies = find_dependencies(tree)[0]
    traces = [_trace_of(dependency) for dependency in dependencies]
    traced = _traced(dependencies)
    if wanted.keys() != traced.keys():
        raise DataError(
            "the edges must start from just the tree's own WH phrases; reject the record if those are wrong"
        )
    for dependency, trace in zip(dependencies, traces):
        span = wh_span(dependency.site)
        word = dependency.host.head.start
        for new in sorted(wanted.get(span, set()) - traced.get(span, set())):
            _add_trace(dependency.site, trace, new)
            traced[span].add(new)
        if span in wanted and word not in wanted[span] and not span[0] <= word < span[1]:
            dependency.host.source.children.remove(trace)
    return {"tree": str(tree), "gaps": described_gaps(find_dependencies(tree)[0])}


def _gap_in(tree: Tree, spans: Spans) -> Dependency | None:
    dependencies = find_dependencies(tree)[0]
    return next(
        (one for one in dependencies if (wh_span(one.site), one.host.head.start) == (spans[0], spans[1][0])), None
    )


def gap_positions(record: Record, spans: Spans) -> dict[str, Json]:
    """Each place for a gap in the phrases that its host heads, with the tree and the gaps that it gives."""
    gap = _gap_in(parse_tree(record.info["tree"]), spans) if "tree" in record.info and len(spans) > 1 else None
    if gap is None:
        return {}
    variants: dict[str, Json] = {}
    for number, phrase in enumerate(_headed_by(gap.site, spans[1][0])):
        for offset in range(len(phrase.children) + 1):
            name = _position_name(phrase, offset, record.tokens)
            if (phrase, offset) == (gap.host, gap.offset):
                variants[name] = {}
                continue
            tree = parse_tree(record.info["tree"])
            moved = _gap_in(tree, spans)
            assert moved, "it is the same tree"
            trace = _trace_of(moved)
            moved.host.source.children.remove(trace)
            _insert_trace(moved.site, trace, _headed_by(moved.site, spans[1][0])[number], offset)
            variants.setdefault(name, {"tree": str(tree), "gaps": described_gaps(find_dependencies(tree)[0])})
    return variants


def _position_name(host: Phrase, offset: int, tokens: list[str]) -> str:
    """Such as "in VP: gave __ to Ann"."""
    at = string_position((host, offset))
    return " ".join([f"in {host.cat}:", *tokens[max(0, at - 3) : at], "__", *tokens[at : at + 3]])


def check_records(dataset: Dataset) -> Iterator[Finding]:
    """The findings on a dataset's paths and hosts."""
    yield from replay_paths(dataset)
    for split, file in dataset.files.items():
        with suppress(RecastError, TypeError, IndexError):  # Reported already.
            for record in filter(disagrees, dataset.records(split)):
                why = "a WH phrase has no gap-host, or one of several words, or not that of its tree; review it again"
                yield Finding("gap-host", str(file), 0, f"record {record.id}: {why}", tolerated=True)


REVISING = Revising(revise, follow=move_gap, variants=gap_positions)
