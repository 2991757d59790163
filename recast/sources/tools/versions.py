"""Which of the texts in a tool's files are versions of one another, by annotators who each labelled all of it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from recast.annotation.records import PARTLY_ANNOTATED
from recast.formats.common.tools.format import ToolFormat
from recast.formats.common.tools.texts import Log, ToolText

_UNTOUCHED = "copy without annotations taken as unread, and so left out of the agreement"


def _labels(text: ToolText) -> set[str | None]:
    return {annotation.label for annotation in (*text.spans, *text.relations)}


def _without_untouched(versions: list[ToolText], tools: Mapping[Path, ToolFormat], log: Log) -> list[ToolText]:
    """Where annotators share out the texts, the copies that they never opened must not outvote the one who did."""
    if len(versions) == 1 or versions[0].known:
        return versions
    read = [one for one in versions if _labels(one) or one.is_curated or not tools[one.file].lists_unread_texts]
    kept = read or versions[:1]
    for version in versions:
        log.note(_UNTOUCHED, version.file, version.line, version not in kept)
    return kept


def _label_sets(texts: Sequence[ToolText]) -> dict[Path, int]:
    """A number for each file, which files share if their labels overlap. Each number is one pass over the texts."""
    labels: dict[Path, set[str | None]] = defaultdict(set)
    for text in texts:
        labels[text.file] |= _labels(text)
    passes: list[tuple[set[str | None], list[Path]]] = []
    for file, its_labels in labels.items():
        joined = [one for one in passes if one[0] & its_labels]
        passes = [one for one in passes if one not in joined]
        if its_labels:
            files = [other for _, others in joined for other in others]
            passes.append((its_labels.union(*(other for other, _ in joined)), [*files, file]))
    return {file: number for number, (_, files) in enumerate(passes) for file in files}


def _contradict(by_pass: Mapping[int, list[ToolText]]) -> bool:
    """Whether two passes label the very same words, as two annotators who disagree would."""
    spans = [{tuple(span.stretches) for text in texts for span in text.spans} for texts in by_pass.values()]
    return sum(map(len, spans)) > len(set().union(*spans))


def _joined(versions: list[ToolText], passes: Mapping[Path, int], log: Log) -> list[ToolText]:
    """Prodigy's users often make one pass for each label. A text's passes are parts of one version, and no rivals."""
    by_pass: dict[int, list[ToolText]] = defaultdict(list)
    for version in versions:
        if version.file in passes:
            by_pass[passes[version.file]].append(version)
    if not by_pass or _contradict(by_pass) or any(version.is_curated for version in versions):
        return versions
    lacks_a_pass = len(by_pass) < len(set(passes.values()))
    joined = []
    for turn in range(max(map(len, by_pass.values()))):
        parts = [texts[turn] for texts in by_pass.values() if turn < len(texts)]
        flags = [flag for part in parts for flag in part.flags]
        if lacks_a_pass or len(parts) < len(by_pass):
            flags.append(PARTLY_ANNOTATED)
        spans = [span for part in parts for span in part.spans]
        relations = [relation for part in parts for relation in part.relations]
        joined.append(replace(parts[0], spans=spans, relations=relations, flags=list(dict.fromkeys(flags))))
        log.note("text joined from files with different labels", parts[0].file, parts[0].line, len(parts) > 1)
    return joined


def grouped_versions(
    texts: Sequence[tuple[str | None, ToolText]], tools: Mapping[Path, ToolFormat], log: Log
) -> list[tuple[str | None, list[ToolText]]]:
    """The versions of each text, with its split. A text that one annotator has twice is two texts.

    Args:
        texts: every version of every text, with its split.
        tools: the tool of each file.
        log: is told of the versions that are left out or joined.
    """
    passes = _label_sets([text for _, text in texts if tools[text.file].has_passes and not text.known])
    has_passes = len(set(passes.values())) > 1
    groups: dict[tuple, list[ToolText]] = {}
    repeats: Counter[tuple] = Counter()
    for split, text in texts:
        known_id = text.known[0]["id"] if text.known else None
        same_text = (split, text.name if text.is_document else known_id, text.text)
        hand = (same_text, text.author, text.is_curated, passes.get(text.file))
        repeats[hand] += 1
        groups.setdefault((*same_text, repeats[hand]), []).append(text)
    # Files that share no text are just parts of a corpus, whatever labels each happens to have.
    has_passes &= any(len({passes.get(one.file) for one in versions}) > 1 for versions in groups.values())
    grouped = []
    for key, versions in groups.items():
        versions = _joined(versions, passes, log) if has_passes else versions
        grouped.append((key[0], _without_untouched(versions, tools, log)))
    return grouped
