"""The words that a rule named, such as a trigger, by which a build can balance its labels or hold records out."""

from dataclasses import dataclass

from recast.annotation.records import Record
from recast.annotation.targets import Target


@dataclass(frozen=True)
class Naming:
    """The names that a task's targets use in `named`. With V among them, `--balance` and `--holdout` take V.lemma."""

    names: tuple[str, ...] = ()

    @property
    def keys(self) -> list[str]:
        """Each key that these names allow."""
        return [f"{name}.{feature}" for name in self.names for feature in ("lemma", "form")]


def named_value(key: str, record: Record, target: Target) -> str | None:
    """The value, in lower case, that a key such as V.lemma has in a target. None if no word has that name there."""
    name, _, feature = key.rpartition(".")
    word = target.named.get(name)
    if word is None:
        return None
    return (word.lemma if feature == "lemma" else record.tokens[word.token]).lower()
