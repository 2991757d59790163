"""Test sets whose rule makes errors that a probe has learned, with a reviewed random sample."""

from dataclasses import dataclass

import numpy as np

from recast.evaluation.powered import Tallies


@dataclass(frozen=True)
class World:
    """`misled` of the groups hold a construction that the rule gets wrong, over a stretch of their targets."""

    groups: int = 400
    reviewed: int = 60
    misled: float = 0.3
    learned: float = 0.85  # How often a probe repeats the rule's error.
    skill: float = 12.0  # The larger, the fewer errors a probe makes of its own.
    records: int = 1  # in a group
    length: int = 20  # the most targets in a record

    def draw(self, rng, groups=None):
        """For two probes, each record's right answers against people and against the rule; and its targets."""
        shape = (groups or self.groups, self.records)
        targets = rng.integers(max(1, self.length // 4), self.length + 1, shape)
        wrong = rng.binomial(targets, rng.uniform(0.1, 0.7, shape)) * (rng.random((shape[0], 1)) < self.misled)
        ease = rng.beta(self.skill, 1.5, (shape[0], 1))
        probes = []
        for own_ease, learned in ((ease, self.learned), (ease**1.3, self.learned * 0.8)):
            easy = rng.binomial(targets - wrong, own_ease)
            repeated = rng.binomial(wrong, learned)
            probes.append((easy + wrong - repeated, easy + repeated))
        return probes, targets

    def truths(self):
        probes, targets = self.draw(np.random.default_rng(0), 200_000)
        return [100 * people.sum() / targets.sum() for people, _ in probes]

    def tallies(self, rng):
        probes, targets = self.draw(rng)
        sampled = (rng.permutation(targets.size) < self.reviewed).reshape(targets.shape)

        def summed(right, chosen):
            return np.stack([(right * chosen).sum(1), (targets * chosen).sum(1)], axis=-1)[None].astype(float)

        return [Tallies(summed(people, sampled), summed(rule, sampled), summed(rule, 1)) for people, rule in probes]


WORLDS = {
    "a usual rule": World(),
    "a good rule": World(misled=0.03),
    "a faultless rule": World(misled=0),
    "a bad rule": World(misled=0.8),
    "few reviews": World(reviewed=20, misled=0.1),
    "many reviews": World(reviewed=200, misled=0.1),
    "a weak probe": World(skill=2, misled=0.05),
    "groups of five records": World(groups=100, records=5, misled=0.1),
    "two targets a record": World(length=2, skill=5, misled=0.1),
}
