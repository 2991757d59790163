"""What is read, built, validated, probed and exported is that of its stage's version number."""

from dataclasses import asdict, replace

import pytest
from helpers import FIXTURES, SOURCES, conllu, examples, files_of, write
from staging import check_stage

import recast
from recast.building import BUILDING, VALIDATING
from recast.exchange.exporting import EXPORTING
from recast.parsing import GIVEN_TREES
from recast.parsing.from_conllu import sentence_from_conllu
from recast.probes import FEATURE_FILES, LABEL_ERRORS, PROBING
from recast.probes.label_errors import disagreements
from recast.sources import READING


def annotate(item):
    words = item.example.texts[0].split()
    marked = {n: ("long", "length") for n, word in enumerate(words) if len(word) > 4}
    return item.record(recast.token_targets(len(words), marked, otherwise="short"), sides=[words])


TASK = recast.Task.of(
    recast.TaskSchema(name="lengths", kind="vertex", labels=["long", "short"]),
    recast.Annotator(annotate=annotate, reads="text"),
)


@pytest.fixture(scope="module")
def lengths(tmp_path_factory):
    """A dataset that no model had a hand in."""
    return recast.build(TASK, FIXTURES / "sentences.txt", tmp_path_factory.mktemp("stages") / "lengths", limit=150).path


def test_reading():
    rows = [example for source in sorted(set(SOURCES.values())) for example in examples(FIXTURES / source)]
    plain = [asdict(replace(row, document=None)) for row in rows]
    check_stage(READING, [{name: value for name, value in row.items() if value} for row in plain])


def test_given_trees():
    check_stage(GIVEN_TREES, sentence_from_conllu(conllu("Dogs NOUN NNS 2 nsubj", "bark VERB VBP 0 root")).dumps())


def test_building(lengths):
    check_stage(BUILDING, {name: content for name, content in files_of(lengths).items() if name.endswith(".jsonl")})


def test_validating(tmp_path):
    row = (
        '{"id": "1", "text": "a  b", "targets": [{"span1": [0, 3], "label": "long"}, {"span1": [0, 1], "label": "x"}]}'
    )
    findings = recast.validate(write(tmp_path / "all.jsonl", f"{row}\n{row}\n["), schema=TASK.schema).findings
    check_stage(VALIDATING, [(finding.code, finding.line) for finding in findings])


def test_exporting(lengths, tmp_path):
    exported = {to: files_of(recast.export(lengths, tmp_path / to, to=to)) for to in ("jiant", "csv", "hf")}
    # Parquet files name their library's version, and the card recast's.
    card = exported["hf"]["README.md"].decode().replace(recast.Dataset(lengths).about.recast_version, "")
    check_stage(EXPORTING, [exported["jiant"], exported["csv"], sorted(exported["hf"]), card])


def test_probing(lengths):
    study = recast.probe(lengths, "random", heads="linear", baselines="none", seeds=1, save=False).result
    check = recast.check(lengths, encoder="random", save=False).result
    accuracies = [study.results[0].accuracy, study.results[0].selectivity, *check.accuracy.values()]
    numbers = [bound for accuracy in accuracies for bound in (accuracy.value, accuracy.low)]
    check_stage(PROBING, [study.targets, sorted(study.results[0].to_json()), check.verdict], numbers, tolerance=0.6)


def test_finding_label_errors(lengths):
    doubts = disagreements(recast.Dataset(lengths), encoder="random")
    check_stage(LABEL_ERRORS, sorted(doubts), [sum(doubt for doubt, _ in doubts.values()) / len(doubts)])


def test_feature_files(lengths, empty_cache):
    recast.features(lengths, "random")
    (vectors,) = empty_cache.glob("features/*/layer-0/vectors.f16")
    check_stage(FEATURE_FILES, vectors.read_bytes().hex())
