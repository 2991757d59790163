"""Which of the texts in a tool's files are versions of one another, by annotators who each labelled all of it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from recast.annotation.records import PARTLY_ANNOTATED
from recast.annotation.spans import Parts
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
    passes: list[set[str | None]] = []
    for its_labels in filter(None, labels.values()):
        overlapping = [one for one in passes if one & its_labels]
        passes = [one for one in passes if one not in overlapping]
        passes.append(its_labels.union(*overlapping))
    numbers: dict[Path, int] = {}
    for number, one in enumerate(passes):
        numbers |= {file: number for file, its_labels in labels.items() if its_labels & one}
    return numbers


def _contradict(by_pass: Mapping[int, list[ToolText]]) -> bool:
    """Whether two passes label the very same words, as two annotators who disagree would."""
    pass_at: dict[Parts, int] = {}
    for number, texts in by_pass.items():
        for span in chain.from_iterable(text.spans for text in texts):
            if pass_at.setdefault(tuple(span.stretches), number) != number:
                return True
    return False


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
        flags = list(chain.from_iterable(part.flags for part in parts))
        if lacks_a_pass or len(parts) < len(by_pass):
            flags.append(PARTLY_ANNOTATED)
        spans = list(chain.from_iterable(part.spans for part in parts))
        relations = list(chain.from_iterable(part.relations for part in parts))
        joined.append(replace(parts[0], spans=spans, relations=relations, flags=list(dict.fromkeys(flags))))
        log.note("text joined from files with different labels", parts[0].file, parts[0].line, len(parts) > 1)
    return joined


def _is_in_several_passes(versions: list[ToolText], passes: Mapping[Path, int]) -> bool:
    return len({passes.get(version.file) for version in versions}) > 1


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
    has_passes &= any(_is_in_several_passes(versions, passes) for versions in groups.values())
    grouped = []
    for key, versions in groups.items():
        versions = _joined(versions, passes, log) if has_passes else versions
        grouped.append((key[0], _without_untouched(versions, tools, log)))
    return grouped
