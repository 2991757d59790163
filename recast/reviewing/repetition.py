"""Telling a file that comes again from a second opinion.

A recipe merges its files on every run, perhaps under another login name. That must take back no later correction, and
must not look like a second reviewer who agrees.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from recast.core.errors import DataError
from recast.core.identity import identity_of
from recast.decisions.decision import Author, Decision, MergedFrom
from recast.decisions.log import Corrections
from recast.storage.hashes import file_hash


class SampleFile(NamedTuple):
    """Hashes of where a labelled sample lies, and of all that it holds. A path may name a person, so none is kept."""

    path: str
    content: str

    @classmethod
    def of(cls, files: Iterable[Path], annotator: str = "") -> "SampleFile":
        """Of one file; or of one annotator's part in a tool's files."""
        resolved = sorted(file.resolve() for file in files)
        return cls(identity_of(resolved, annotator)[:16], identity_of(list(map(file_hash, resolved)), annotator)[:16])


class Repetition:
    """What a log already holds of one author's files.

    Args:
        corrections: the dataset's.
        author: whose decisions are being merged.
        is_named: False if the author's name is only the login name.

    Attributes:
        overruled: how many lines repeated a decision that has been changed or undone since.
        earlier_names: the other names under which these lines were merged before.
    """

    def __init__(self, corrections: Corrections, author: Author, *, is_named: bool) -> None:
        self._corrections = corrections
        self._author = author
        self._is_named = is_named
        self._withdrawn: list[Decision] = []
        self._is_traceable = False
        self.overruled = 0
        self.earlier_names: set[str] = set()

    def _is_own(self, earlier: Decision, merged: MergedFrom | None) -> bool:
        """Whether an earlier decision is by the hand that wrote this file, whatever name it bears."""
        if earlier.author == self._author:
            return True
        if not (earlier.merged and merged) or earlier.by != self._author.kind:
            return False
        same = earlier.merged.path == merged.path, earlier.merged.content == merged.content
        return all(same) if self._is_named else any(same)

    def own_standing(self, key: str, merged: MergedFrom) -> list[str]:
        """The ids of the standing decisions on a record that a new line from this file replaces."""
        return [one.id for one in self._corrections.standing(key, self._author.kind) if self._is_own(one, merged)]

    def _settle_the_kind(self, key: str, merged: MergedFrom) -> None:
        """One file is a person's or a model's. To call it a model's mends a mistake; the other way would flatter."""
        if self._author.kind == "model":
            self._withdrawn += [one.undoing() for one in self._corrections.standing(key) if one.merged == merged]
            return
        for answer in self._corrections.standing(key, "model"):
            if answer.merged and answer.merged.content == merged.content:
                advice = "to have a person check those labels, draw a sample with `recast sample`"
                raise DataError(f"this file was merged as the labels of the model {answer.reviewer}; {advice}")

    def _note_known(self, known: Decision) -> None:
        corrections = self._corrections
        applies = corrections.answers(known.key).values() if known.by == "model" else corrections.current(known.key)
        self.overruled += not any(corrections.agree(known, one) for one in applies)
        if known.reviewer != self._author.name:
            self.earlier_names.add(known.reviewer)

    def has_line(self, key: str, merged: MergedFrom) -> bool:
        """Whether this line was merged before. One that was changed in its file, and then changed back, was not."""
        self._settle_the_kind(key, merged)
        own = [one for one in self._corrections.history(key) if one.merged and self._is_own(one, merged)]
        from_here = [one for one in own if one.merged and one.merged.path == merged.path]
        for earlier in from_here[-1:] or own:
            if earlier.merged and earlier.merged.line == merged.line:
                self._note_known(earlier)
                return True
        return False

    def _alike(self, decision: Decision) -> list[Decision]:
        """The earlier decisions that say all that this one does."""
        earlier = (one for one in self._corrections.history(decision.key) if one.is_final and one.by == decision.by)
        same_kind = (one for one in earlier if (one.queue, one.note) == (decision.queue, decision.note))
        return [one for one in same_kind if self._corrections.agree(one, decision)]

    def has_decision(self, decision: Decision, merged: MergedFrom, *, is_traceable: bool) -> bool:
        """Whether the author's last decision says the same.

        A line that `is_traceable` to its outing would have been noted if it had been merged. Any other may be the
        source of an earlier decision that names no file.
        """
        self._is_traceable |= is_traceable
        last = self.own_standing(decision.key, merged)[-1:]
        for earlier in self._alike(decision):
            may_be_from_here = earlier.author == self._author and not earlier.merged and not is_traceable
            if earlier.id in last or may_be_from_here:
                self._note_known(earlier)
                return True
        return False

    def new_among(self, decisions: Sequence[Decision]) -> list[Decision]:
        """The decisions to add. Under a mere login name there are none, if they all repeat those of one reviewer."""
        if decisions and not (self._is_named or self._is_traceable):
            repeated = [{one.reviewer for one in self._alike(new) if not one.merged} for new in decisions]
            if names := set.intersection(*repeated):
                self.earlier_names |= names
                return []
        return [*self._withdrawn, *decisions]
