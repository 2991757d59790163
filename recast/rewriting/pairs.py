"""What a rewrite makes: a minimal pair, or an NLI pair."""

from collections.abc import Mapping
from dataclasses import dataclass

from recast.annotation.examples import NLI_LABELS
from recast.annotation.targets import Target
from recast.core.errors import unknown_name
from recast.core.text import letters
from recast.rewriting.draft import ALSO_RIGHT, Draft


@dataclass(frozen=True)
class Pair:
    """Two drafts of one sentence. `Pair.minimal` and `Pair.nli` make one.

    Attributes:
        first, second: the good and the bad sentence, or the premise and the hypothesis.
        label: None for a minimal pair.
        target: the target of the record that it tests. If a reviewer changes that, the pair is left out.
        keys: for `--by` and `--only`. One named `edit` gives the direction of the edit, by which pairs are balanced.
            In a minimal pair it has the form "A-to-B", and "B-to-A" is its opposite.
    """

    first: Draft
    second: Draft
    label: str | None
    target: Target | None
    keys: Mapping[str, str | int]

    @classmethod
    def minimal(cls, good: Draft, bad: Draft, target: Target | None = None, **keys: str | int) -> "Pair":
        """A sentence that is acceptable, and one like it that is not.

        Args:
            good, bad: the two.
            target: the one that the pair tests, if any.
            **keys: for `--by` and `--only`.
        """
        return cls(good, bad.skip(ALSO_RIGHT) if bad.is_also_right else bad, None, target, keys)

    @classmethod
    def nli(
        cls, premise: Draft, hypothesis: Draft, label: str, target: Target | None = None, **keys: str | int
    ) -> "Pair":
        """A premise and a hypothesis.

        Args:
            premise, hypothesis: the two.
            label: entailment, contradiction, neutral or not-entailed.
            target: the one that the pair tests, if any.
            **keys: for `--by` and `--only`.
        """
        if label not in NLI_LABELS:
            raise unknown_name("NLI label", label, NLI_LABELS)
        return cls(premise, hypothesis, label, target, keys)

    @property
    def fault(self) -> str | None:
        """Why it cannot be used, if it cannot."""
        first, second = self.first.text, self.second.text
        # A comma can make a sentence ungrammatical, but a hypothesis must differ in its words.
        is_same = letters(first) == letters(second) if self.label else first == second
        return self.first.fault or self.second.fault or ("the two sentences are the same" if is_same else None)
