"""Which of the texts in a tool's files are versions of one another, by annotators who each labelled all of it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from recast.annotation.records import PARTLY_ANNOTATED
from recast.annotation.spans import Parts
from recast.formats.common.tools.format import ToolFormat
from recast.formats.common.tools.texts import Log, ToolText, is_only_a_number

SplitTexts = Sequence[tuple[str | None, ToolText]]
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


def _contradict(versions: list[ToolText], passes: Mapping[Path, int]) -> bool:
    """Whether two passes label the very same words, as two annotators who disagree would."""
    pass_at: dict[Parts, int] = {}
    for text in versions:
        for span in text.spans:
            if pass_at.setdefault(tuple(span.stretches), passes.get(text.file, -1)) != passes.get(text.file, -1):
                return True
    return False


def _joined(versions: list[ToolText], passes: Mapping[Path, int], log: Log) -> list[ToolText]:
    """Prodigy's users often make one pass for each label. A text's passes are parts of one version, and no rivals."""
    by_pass: dict[int, list[ToolText]] = defaultdict(list)
    for version in versions:
        if version.file in passes:
            by_pass[passes[version.file]].append(version)
    if not by_pass or any(version.is_curated for version in versions):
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


def _with_answers_joined(texts: SplitTexts, tools: Mapping[Path, ToolFormat], log: Log) -> SplitTexts:
    """An annotator who says yes or no to one span at a time meets a text several times. That is one version."""
    firsts: dict[tuple[Path, str, str], ToolText] = {}
    kept = []
    for split, text in texts:
        is_an_answer = tools[text.file].has_passes and PARTLY_ANNOTATED in text.flags
        first = firsts.setdefault((text.file, text.annotator, text.text), text) if is_an_answer else text
        if first is text:
            kept.append((split, text))
            continue
        known = [(span.stretches, span.label) for span in first.spans]
        first.spans += [span for span in text.spans if (span.stretches, span.label) not in known]
        first.relations += text.relations
        log.note("answer joined to an earlier one on the same text", text.file, text.line)
    return kept


def _tell_numbers_apart(texts: SplitTexts) -> None:
    """Where two files have one text by one number, but not the same annotation, two installations share that number."""
    files: dict[tuple[str | None, str, str], dict[object, Path]] = defaultdict(dict)
    numbered = [(split, text) for split, text in texts if is_only_a_number(text.annotator)]
    for split, text in numbered:
        files[split, text.annotator, text.text][text.made or text.file] = text.file
    rivals = set().union(*(found.values() for found in files.values() if len(set(found.values())) > 1))
    for _, text in numbered:
        if text.file in rivals:
            text.annotator += f" of {text.stand_in}"


def grouped_versions(
    texts: SplitTexts, tools: Mapping[Path, ToolFormat], log: Log
) -> list[tuple[str | None, list[ToolText]]]:
    """The versions of each text, with its split. A text that one annotator has twice is two texts.

    Args:
        texts: every version of every text, with its split.
        tools: the tool of each file.
        log: is told of the versions that are left out or joined.
    """
    _tell_numbers_apart(texts)
    texts = _with_answers_joined(texts, tools, log)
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
    shared = [versions for versions in groups.values() if len({passes.get(one.file) for one in versions}) > 1]
    # Now and then two passes label the same words. If most texts show that, they are annotators who disagree.
    has_passes &= 2 * sum(_contradict(versions, passes) for versions in shared) < len(shared)
    grouped = []
    for key, versions in groups.items():
        versions = _joined(versions, passes, log) if has_passes else versions
        grouped.append((key[0], _without_untouched(versions, tools, log)))
    return grouped
