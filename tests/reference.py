"""A plain reference for what a dataset must hold and score after any history. It shares no code with recast.

A record's labels are a dict from a word's index to its label.
"""

from collections import defaultdict
from typing import NamedTuple


class Said(NamedTuple):
    by: str  # "person" or "model"
    action: str
    labels: dict
    queue: str
    model: str = ""


class Reference:
    def __init__(self):
        self.said = defaultdict(list)  # By layer and record id, oldest first. An undo takes one off.

    def made(self, layer, name, by):
        return [one for one in self.said[layer, name] if one.by == by]

    def labels(self, layer, name, automatic):
        """A person's word wins over a model's, and a model's over the annotator's. A rejection leaves none."""
        winners = self.made(layer, name, "person") or self.made(layer, name, "model")
        if not winners:
            return automatic
        return {} if winners[-1].action == "reject" else winners[-1].labels

    def answers(self, layer, model):
        """A model's last labels of each record that it decided."""
        made = ((name, one) for (at, name), history in self.said.items() if at == layer for one in history)
        return {name: one.labels for name, one in made if one.model == model}

    def gold(self, layer, name):
        """That of the last acceptance or rejection by a person, or None."""
        finals = [one for one in self.made(layer, name, "person") if one.action != "edit"]
        return None if not finals else {} if finals[-1].action == "reject" else finals[-1].labels

    def is_sampled(self, layer, name):
        return any(one.queue == "random" and one.action != "edit" for one in self.made(layer, name, "person"))

    def precision_and_recall(self, layer, annotation, sample):
        right = given = wanted = 0
        for name in sample:
            gold = self.gold(layer, name)
            right += len(annotation[name].items() & gold.items())
            given += len(annotation[name])
            wanted += len(gold)
        return [100 * right / total if total else None for total in (given, wanted)]

    def rename(self, old, new):
        for history in self.said.values():
            for one in history:
                one.labels.update({word: new for word, label in one.labels.items() if label == old})
