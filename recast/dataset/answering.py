"""The language models that had a hand in a dataset's labels, and how each was asked."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from recast.core.config import Results
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.decisions.decision import Asked, Decision

ASKED_FOLDER = "asked"
TEACHERS = "teachers"  # In a manifest's note on a learned annotator: the models whose decisions it learned from.
_NOT_ASKED = Asked(guidelines="")  # The labels came as a file, and recast does not know how they were made.


def guidelines_file(folder: Path, identity: str) -> Path:
    """Where a dataset keeps the instructions that have this hash."""
    return folder / ASKED_FOLDER / f"guidelines-{Path(identity).name}.txt"


class Answering(Results):
    """One model, asked in one way, and the number of `records` that it decided so. `Asked` describes the rest."""

    model: str
    records: int
    served: str = ""
    guidelines: str = ""
    settings: Json = {}
    examples: int = 0

    def text(self) -> str:
        """As in "12 record(s) by the model tiny (guidelines 0ebd20dd774e, temperature 0)"."""
        how = [f"served as {self.served}"] if self.served else []
        if self.guidelines:
            how.append(f"guidelines {self.guidelines}")
            how += [f"{self.examples} reviewed example(s)"] if self.examples else []
            settings = [f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in self.settings.items()]
            how += settings or ["the server's default settings"]
        else:
            how.append("its guidelines and settings are not recorded")
        return f"{self.records:,} record(s) by the model {self.model} ({', '.join(how)})"

    def is_named(self, name: str) -> bool:
        """Whether this names the same model. Servers often drop the maker's name, or change the letter case."""
        return _bare_name(name) in map(_bare_name, filter(None, [self.model, self.served]))


def _bare_name(name: str) -> str:
    return Path(name.partition("@")[0]).name.casefold()


def answering_in(decisions: Iterable[Decision]) -> list[Answering]:
    """The models among the authors of these decisions, the busiest first."""
    counts: Counter[tuple[str, str, str]] = Counter()
    ways = {}
    for decision in decisions:
        if decision.by == "model":
            asked = decision.asked or _NOT_ASKED
            way = decision.reviewer, asked.version, asked.served
            counts[way] += 1
            ways[way] = asked
    described = {"served", "guidelines", "settings", "examples"}
    return [
        Answering(model=way[0], records=counts[way], **ways[way].model_dump(include=described))
        for way in sorted(counts, key=lambda way: (-counts[way], way))
    ]


def answering_models(dataset: Dataset) -> list[Answering]:
    """The models that gave the latest answer about a record of the annotation, even if a person has overruled it."""
    corrections = dataset.corrections
    answers = {key: answer for key in corrections.keys if (answer := corrections.latest_answer(key))}
    if not answers:
        return []
    present = {stored.automatic.key for stored in dataset.stored()}
    return answering_in(answer for key, answer in answers.items() if key in present)


def teaching_models(dataset: Dataset) -> list[Answering]:
    """The models from whose decisions the dataset's annotator learned."""
    notes = dataset.about.annotator.models.values() if dataset.about.annotator else ()
    return [Answering.model_validate(teacher) for note in notes for teacher in note.get(TEACHERS, ())]
