"""What every learner promises: fit, predict, save and load."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from inspect import isabstract

import numpy as np
import pytest
import torch
from fake_cuda import fake_cuda
from helpers import FIXTURES

import recast
from recast.annotation.records import Record
from recast.annotators.alignment.scorer import LinkExamples, LinkScorer
from recast.annotators.contrasig.tagger import Evidence, Tagger, TaggerExample
from recast.annotators.whgap.corpus import read_treebank
from recast.annotators.whgap.dependencies import find_dependencies
from recast.annotators.whgap.finder import GapFinder
from recast.annotators.whgap.finder_training import KnownGap
from recast.annotators.whgap.higgins import HigginsModel
from recast.annotators.whgap.ranker import PathRanker
from recast.learning.annotator import LearnedAnnotator, Lessons
from recast.learning.reading import EvidenceReader
from recast.models.encoder import DeviceOptions
from recast.models.learner import Learner
from recast.parsing.learned.corrector import Corrector, TreeExample
from recast.parsing.learned.network import Schedule, Shape
from recast.parsing.parser import load_parser
from recast.parsing.roles.examples import RoleExample
from recast.parsing.roles.labeller import Labeller
from recast.parsing.roles.rules import rule_roles
from recast.probes.features import Features
from recast.probes.training import Fitted, ProbeExamples
from recast.schemas.task_schema import TaskSchema
from recast.storage.weights import Weights, write_weights

TEXTS = (FIXTURES / "sentences.txt").read_text().splitlines()[:24]
SMALL_NETWORK = {"shape": Shape(hidden=24, dropout=0), "schedule": Schedule(epochs=40, rate=0.01, words_a_batch=60)}
ROWS = np.random.default_rng(0).normal(size=(200, 4))
IS_POSITIVE = ROWS[:, 0] > 0


@dataclass
class Trial:
    """Examples to learn from. `answer` gives a model's answers to them, as a list to compare with `right`."""

    examples: object
    answer: Callable[[Learner], list]
    right: list
    settings: dict = field(default_factory=dict)


@cache
def parsed():
    return load_parser(correct_trees=False).parse(TEXTS)


@cache
def treebank():
    return read_treebank(sorted((FIXTURES / "trees/train").iterdir())[:6])


def trees():
    def heads(sentences):
        return [(word.head, word.deprel) for sentence in sentences for word in sentence]

    examples = [TreeExample(tree, tree) for tree in parsed()]
    return Trial(examples, lambda model: heads(model.predict(parsed())), heads(parsed()), SMALL_NETWORK)


def role_examples():
    examples = []
    for tree in parsed():
        roles = [role._replace(span=(role.argument, role.argument + 1)) for role in rule_roles(tree)]
        examples.append(RoleExample([tree], {r.predicate: f"{tree[r.predicate].lemma}.01" for r in roles}, roles))
    return examples


def roles():
    def labels(by_sentence):
        return [[(role.predicate, role.argument, role.label) for role in found] for found in by_sentence]

    right = labels(example.roles for example in role_examples())
    return Trial(role_examples(), lambda model: labels(model.predict(parsed())), right, SMALL_NETWORK)


def gaps_in_text():
    sources = [tree.source for tree in treebank().trees]
    sentences = load_parser(pretokenized=True).parse([" ".join(source.words()) for source in sources])
    traced = [(one, list(map(KnownGap.of, find_dependencies(source)[0]))) for one, source in zip(sentences, sources)]

    def hosts(model):
        return [{host.index for gap in model.predict(sentence) for host in gap.hosts} for sentence in sentences]

    return Trial(traced, hosts, [{gap.host for gap in gaps} for _, gaps in traced])


def gaps_in_trees():
    cases = treebank().cases
    right = [case.gaps[0].actions for case in cases]
    return Trial(treebank(), lambda model: [model.predict(case.site) for case in cases], right)


def links():
    evidence = {"cosine": ROWS[:, 0], "noise": ROWS[:, 1]}
    examples = LinkExamples(evidence, ROWS[:, :0], IS_POSITIVE, np.ones(len(ROWS)), np.zeros(len(ROWS), bool))
    return Trial(examples, lambda model: list(model.predict(evidence) > 0.5), list(IS_POSITIVE))


def signatures():
    pairs = [Evidence(rows, np.eye(2)) for rows in ROWS.reshape(-1, 4, 4)]
    examples = [TaggerExample(pair, pair.columns[:, 0] > 0, np.ones(4)) for pair in pairs] * 12

    def marks(model):
        return [probability > 0.5 for pair in pairs for probability in model.predict(pair)]

    return Trial(examples, marks, list(IS_POSITIVE))


def probes():
    numbers = np.arange(len(ROWS))
    features = Features(ROWS.astype(np.float16), np.stack([numbers, numbers + 1], 1)[:, None])
    examples = ProbeExamples(features, IS_POSITIVE.astype(int), 2, numbers[:150], numbers[150:])
    return Trial(examples, lambda model: list(model.predict((features, numbers)).argmax(1)), list(IS_POSITIVE))


def reviews():
    schema = TaskSchema.model_validate({"name": "articles", "kind": "vertex", "labels": ["article"]})
    records = [Record(str(number), " ".join(tree.tokens), []) for number, tree in enumerate(parsed())]
    evidence = EvidenceReader("random", background=(), has_rule=False, trees=False, cache=False).read(records)
    gold = [[((word.span,), "article") for word in tree if word.lower in ("a", "the")] for tree in parsed()]
    return Trial(Lessons(schema, evidence, gold), lambda model: [one.targets for one in model.predict(evidence)], gold)


TRIALS = {
    Corrector: trees,
    Labeller: roles,
    GapFinder: gaps_in_text,
    PathRanker: gaps_in_trees,
    HigginsModel: gaps_in_trees,
    LinkScorer: links,
    Tagger: signatures,
    Fitted: probes,
    LearnedAnnotator: reviews,
}
each_learner = pytest.mark.parametrize("learner", TRIALS, ids=lambda learner: learner.__name__)


@cache
def trained(learner):
    trial = TRIALS[learner]()
    return trial, learner.fit(trial.examples, **trial.settings)


def descendants(kind):
    return {below for child in kind.__subclasses__() for below in (child, *descendants(child))}


def test_every_learner_is_tried():
    for module in pkgutil.walk_packages(recast.__path__, "recast."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    assert {kind for kind in descendants(Learner) if not isabstract(kind)} == set(TRIALS)


@each_learner
def test_it_learns_its_examples(learner):
    trial, model = trained(learner)
    assert np.mean([ours == right for ours, right in zip(trial.answer(model), trial.right, strict=True)]) > 0.75


@each_learner
def test_it_answers_the_same_once_saved_and_loaded(learner, tmp_path):
    trial, model = trained(learner)
    assert trial.answer(learner.load(model.save(tmp_path / "model"))) == trial.answer(model)


@each_learner
def test_the_same_examples_give_the_same_file(learner, tmp_path):
    trial, model = trained(learner)
    again = learner.fit(trial.examples, **trial.settings)
    assert again.save(tmp_path / "again").read_bytes() == model.save(tmp_path / "model").read_bytes()


@each_learner
def test_a_file_of_another_kind_is_neither_read_nor_replaced(learner, tmp_path):
    _, model = trained(learner)
    write_weights(tmp_path / "other", Weights(), learner="weather forecaster", version=1)
    (tmp_path / "notes").write_text("Buy milk.")
    for file in (tmp_path / "other", tmp_path / "notes"):
        before = file.read_bytes()
        with pytest.raises(recast.InputError, match=f"not a {learner.name}"):
            learner.load(file)
        with pytest.raises(recast.InputError):
            model.save(file)
        assert file.read_bytes() == before


@each_learner
def test_a_cut_file_and_a_newer_one_are_refused(learner, tmp_path):
    _, model = trained(learner)
    cut = model.save(tmp_path / "cut")
    cut.write_bytes(cut.read_bytes()[:-9])
    write_weights(tmp_path / "newer", model.to_weights(), learner=learner.name, version=learner.format_version + 1)
    for file in (cut, tmp_path / "newer"):
        with pytest.raises(recast.InputError, match=file.name):
            learner.load(file)


@pytest.mark.parametrize("learner", [Corrector, Labeller])
def test_a_network_answers_the_same_on_a_gpu(learner, tmp_path):
    trial, model = trained(learner)
    copy = learner.load(model.save(tmp_path / "model"))
    with fake_cuda() as mode:
        on_gpu = trial.answer(copy.placed(DeviceOptions(device="cuda", dtype="float32")))
    assert set(mode.layers) == {("cuda", torch.float32)} and on_gpu == trial.answer(model)


def test_a_labeller_can_begin_with_a_correctors_reader():
    _, corrector = trained(Corrector)
    fewer = role_examples()[:12]  # Their words have other numbers than the corrector's.
    labeller = Labeller.fit(fewer, shape=corrector.shape, schedule=Schedule(epochs=0), start=corrector)
    ours, theirs = (
        network.reader.embeddings[0].weight[network.vocabularies["word"]["the"]] for network in (labeller, corrector)
    )
    assert torch.allclose(ours, theirs, atol=0.03)
    assert torch.equal(labeller.reader.leftward[1].weight_hh_l0, corrector.reader.leftward[1].weight_hh_l0)
