"""What every task, parser, encoder and splitter must do, and adding each from another package."""

import json
import os
import re
import subprocess
from collections import Counter

import numpy as np
import pytest
from helpers import (
    FIXTURES,
    RECAST,
    ROOT,
    cli,
    files_of,
    labelled,
    records,
    splits_of,
    write,
)
from pydantic import ValidationError

import recast
from recast.annotation.sentence import Sentence
from recast.dataset.splits import SPLITTERS, load_splitter
from recast.models.encoder import DEFAULT_ENCODER, ENCODERS, load_encoder
from recast.parsing.parser import PARSERS, load_parser

TEXTS = ["Acme did n't pay .", "Tea helps"]
PLUGINS = """
import numpy as np
import recast


class Options(recast.TaskOptions):
    longer_than: int = 3


def annotate(item):
    long = {word.index: ("long", "length") for word in item.sentences[0] if len(word.form) > item.options.longer_than}
    return item.record(recast.token_targets(len(item.sentences[0]), long, otherwise="short"))


TASK = recast.Task.of(recast.TaskSchema(name="lengths", kind="vertex", labels=["long", "short"]),
recast.Annotator(annotate=annotate, options=Options))


class Chain(recast.Parser):
    def parse(self, texts):
        return [
            recast.Sentence([recast.Word(n, w, w, "X", "X", n - 1, "dep" if n else "root") for n, w in
            enumerate(t.split())])
            for t in texts
        ]


class Length(recast.Encoder):
    def encode(self, texts, layers):
        words = [text.split() for text in texts]
        return [recast.Encoded([np.eye(30)[list(map(len, own))]], list(range(len(own) + 1))) for own in words]


class Thirds(recast.Splitter):
    splits = ["train", "val", "test"]

    def assign(self, keys, sizes):
        return [self.splits[key % 3] for key in keys]
"""
ENTRY_POINTS = """
[recast.tasks]
lengths = plugins:TASK
[recast.parsers]
chain = plugins:Chain
[recast.encoders]
length = plugins:Length
[recast.splitters]
thirds = plugins:Thirds
"""
CHECKED_TASK = """
import recast

def annotate(item):
    return item.record([recast.Target((0, 1), "first")])

def check(dataset):
    for record in dataset.records():
        if record.tokens[0] == "Bad":
            yield recast.Finding("bad-start", str(dataset.path), 0, record.id)

schema = recast.TaskSchema(name="firsts", kind="vertex", labels=["first"])
sidecars = {"lengths": lambda record: [{"id": record.id, "length": len(record.tokens)}]}
checks = recast.Checks(check, {"bad-start": "so it is"})
TASK = recast.Task.of(schema, recast.Annotator(annotate=annotate), checks, recast.Sidecars(sidecars))
"""


@pytest.fixture
def encoder_name(tmp_path):
    vectors = "tea 1 2\nmilk 3 4\n"
    arguments = {"hf": DEFAULT_ENCODER, "untrained": DEFAULT_ENCODER, "glove": write(tmp_path / "glove.txt", vectors)}
    arguments |= dict.fromkeys(["word2vec", "fasttext"], write(tmp_path / "vectors.txt", f"2 2\n{vectors}"))
    return lambda name: f"{name}:{arguments[name]}" if name in arguments else name


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *(("task", name) for name in recast.task_names()),
        *((registry.kind, name) for registry in (PARSERS, ENCODERS, SPLITTERS) for name in registry.names()),
    ],
)
def test_every_component_has_a_frozen_config_and_an_identity_that_follows_it(kind, name, encoder_name, monkeypatch):
    if name == "stanza":  # Its identity is that of its downloaded files.
        monkeypatch.setattr(PARSERS.load(name), "describe", lambda self: {})
    load, option = {
        "task": (None, "pretokenized"),
        "parser": (load_parser, "pretokenized"),
        "encoder": (lambda own, **options: load_encoder(encoder_name(own), **options), "twice"),
        "splitter": (load_splitter, "seed"),
    }[kind]

    def made(**options):
        if kind == "task":
            config = (task := recast.load_task(name)).options(**options)
            return config, task.identity(config)
        return (component := load(name, **options)).options, component.identity()

    config, identity = made()
    assert identity == made()[1] != made(**{option: 1 if option == "seed" else True})[1]
    json.dumps(config.recorded())
    with pytest.raises(ValidationError, match="frozen"):
        setattr(config, option, 1)


@pytest.mark.parametrize("name", ENCODERS.names())
def test_every_encoder_gives_each_token_vectors_that_no_other_text_changes(name, encoder_name):
    encoder = load_encoder(encoder_name(name))
    together = encoder.encode(TEXTS, [encoder.last_layer])
    for text, own in zip(TEXTS, together):
        assert len(own.starts) == len(text.split()) + 1 and (np.diff(own.starts) > 0).all()
        assert np.allclose(own.vectors[0], encoder.encode([text], [encoder.last_layer])[0].vectors[0], atol=2e-2)


def test_a_sentence_keeps_its_roles_when_stored():
    (parsed,) = load_parser().parse(["Dogs bark"])
    roles = [recast.Role(1, 0, "ARG0", "propbank", (0, 1), "bark.01")]
    (loaded,) = Sentence.loads(Sentence(parsed.words, roles).dumps()).roles
    assert (loaded, loaded.span, loaded.roleset) == (roles[0], (0, 1), "bark.01")


def test_each_kind_can_come_from_another_package(tmp_path):
    write(tmp_path / "plugins.py", PLUGINS)
    write(tmp_path / "plugins-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: plugins\nVersion: 1\n")
    write(tmp_path / "plugins-1.dist-info/entry_points.txt", ENTRY_POINTS)

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([*RECAST, *arguments], cwd=tmp_path, env=environment)

    components = ["--parser", "chain", "--split", "thirds", "--set", "longer_than=5"]
    run("build", "lengths", FIXTURES / "sentences.txt", "-o", "out", *components)
    assert all(len(word) > 5 for record in records(tmp_path / "out") for word in labelled(record, "long").split())
    assert recast.Dataset(tmp_path / "out").manifest["options"]["longer_than"] == 5
    assert min(Counter(splits_of(tmp_path / "out").values()).values()) > 80
    assert json.loads(run("check", "out", "--encoder", "length", "--json"))["accuracy"]["probe"]["value"] > 99


def test_a_task_in_a_file_has_its_check_run_and_its_sidecars_exported(tmp_path):
    task, source = write(tmp_path / "firsts.py", CHECKED_TASK), write(tmp_path / "a.txt", "Good dogs run\nBad dog\n")
    cli("build", task, source, "-o", tmp_path / "out", "--split", "none")
    done = subprocess.run([*RECAST, "validate", tmp_path / "out"], capture_output=True, text=True)
    assert done.returncode == 1 and "bad-start" in done.stdout
    recast.build(task, write(source, "Good dogs run\nA cat\nOwls\n"), tmp_path / "out", force=True)
    for to in ("hf", "jiant"):
        assert any("lengths" in name for name in files_of(recast.export(tmp_path / "out", tmp_path / to, to=to)))


def test_an_unknown_option_lists_the_known_ones(tmp_path):
    with pytest.raises(recast.InputError, match="nli_model"):
        recast.build("contrasig", FIXTURES / "contradictions.tsv", tmp_path / "out", nli_modle="none")


def without_examples(source):
    """A docstring's example has to name some task."""
    return re.sub(r'(?s)Example:\n.*?"""', "", source)


def test_no_package_outside_the_annotators_names_a_task():
    with_gap_commands = {"cli/models.py", "cli/headings.py"}
    # Readers use these words for a corpus's columns, and scoring speaks of agreement between annotators.
    terms = {"pos", "morph", "dep", "ner", "constituent", "coref", "agreement"}
    names = re.compile(rf"\b({'|'.join(name.replace('-', '[-_]') for name in set(recast.task_names()) - terms)})\b")
    found = {
        (name, task)
        for file in (ROOT / "recast").rglob("*.py")
        if not (name := file.relative_to(ROOT / "recast").as_posix()).startswith(("annotators/", "migrations"))
        for task in names.findall(without_examples(file.read_text(encoding="utf-8")))
    }
    found.remove(("sources/misreading.py", "srl"))  # There it is the name of a corpus's column of roles.
    assert {(name, task) for name, task in found if not (task == "whgap" and name in with_gap_commands)} == set()


def test_a_task_is_a_schema_an_annotator_and_abilities():
    schema, sidecars = recast.load_schema("srl"), {"lengths": len}
    task = recast.Task.of(schema, recast.Annotator(annotate=lambda item: item * 2), recast.Sidecars(sidecars))
    assert (task.annotator.annotate_all([4]), task.sidecars) == ([8], sidecars)
    with pytest.raises(recast.InputError, match="needs an Annotator"):
        recast.Task(schema, len)
    assert task.ability(recast.Revising) is None


def test_only_the_task_that_reads_operators_has_the_option(tmp_path):
    having = [name for name in recast.task_names() if "operators" in recast.load_task(name).options.model_fields]
    assert having == ["monotonicity"]
    with pytest.raises(recast.InputError, match="unknown option 'operators'"):
        recast.annotate("srl", "Dogs chase cats.", operators=write(tmp_path / "o.toml", ""))
