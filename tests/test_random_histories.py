"""Whatever is done to a dataset, and in whatever order, its labels, its score and its card are the reference's.

RECAST_HISTORIES=SEED runs other and longer histories than the few seeded ones.
"""

import logging
import os
import re
import shutil
import tempfile
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from answering import answer_in_batch, completion
from browsing import DirectReviewer, label
from helpers import read_jsonl, write, write_jsonl
from hypothesis import Phase, seed, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from reference import Reference, Said
from treebanks import sentence

import recast
from recast.dataset.items import stored_items
from recast.scoring.gold import draw_of

SUBJECT, OBJECT = 1, 4  # the words that have labels
NUMBERS = {f"s{number}": number for number in range(24)}
TWINS = {"twin-alike": 3, "twin-unlike": 5}  # Each has another sentence's text. The second has other labels.
LEMMAS = {"wide": "", "narrow": ", lemma=fox|hen", "other": ", lemma=owl|goat|hen"}
LAYERS = ("nouns", "Case", "Number")
verdicts = st.lists(st.sampled_from(["accept", "accept", "swap", "drop", "add", "reject"]), min_size=1, max_size=7)


def tree(name):
    lines = sentence((NUMBERS | TWINS)[name]).replace(f"= s{(NUMBERS | TWINS)[name]}\n", f"= {name}\n")
    if name == "twin-unlike":
        for one, other in (("nsubj", "obj"), ("Nom", "Acc")):
            lines = lines.replace(one, "\0").replace(other, one).replace("\0", other)
    return lines


def words_of(name):
    """For the subject's place and the object's: the lemma, the relation and the case."""
    rows = [line.split("\t") for line in tree(name).splitlines()[1:]]
    return {word: (rows[word][2], rows[word][7], rows[word][5][5:8]) for word in (SUBJECT, OBJECT)}


def labels_in(targets):
    return {target["span1"][0]: target["label"] for target in targets}


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        logging.getLogger("recast").setLevel(logging.ERROR)
        self.folder = Path(tempfile.mkdtemp())
        self.source = write(self.folder / "trees.conllu", "".join(map(tree, [*NUMBERS, *TWINS])))
        self.paths = (self.folder / f"file-{number}" for number in count())
        self.data = next(self.paths)
        self.reference = Reference()
        self.names = {"nsubj": "doer", "obj": "done-to"}
        self.renamed = {}
        self.merged = []
        self.open_sample = None
        self.learned = None
        self.taught = set()
        self.rejected_pairs = set()
        self.models = ["a-model"]

    def teardown(self):
        logging.getLogger("recast").setLevel(logging.NOTSET)
        shutil.rmtree(self.folder)

    def said(self, name):
        return self.reference.said[self.layer, name]

    def choices(self):
        return {"nouns": list(self.names.values()), "Case": ["Nom", "Acc"], "Number": ["Sing", "Sing"]}[self.layer]

    def task_file(self):
        renamed = ", ".join(f'"{old}" = "{new}"' for old, new in self.renamed.items())
        lines = ['name = "nouns"', 'kind = "vertex"', f"renamed = {{ {renamed} }}"]
        for relation, name in self.names.items():
            lines += ["[[rules]]", f'match = "pattern {{ N [upos=NOUN{LEMMAS[self.rule]}]; V -[{relation}]-> N }}"']
            lines.append(f'targets = [{{ span1 = "N", label = "{name}" }}]')
            lines.append('pairs = [{ edit.N.after = "it" }, { edit.N.delete = true }]')
        return write(self.folder / "nouns.toml", "\n".join(lines))

    def ruled(self, name):
        labels = {}
        for word, (lemma, relation, case) in words_of(name).items():
            if self.layer != "nouns":
                labels[word] = case if self.layer == "Case" else "Sing"
            elif self.rule == "wide" or lemma in LEMMAS[self.rule].partition("=")[2].split("|"):
                labels[word] = self.names[relation]
        return labels

    def run_build(self, task, **options):
        try:
            recast.build(task, self.source, self.data, force=True, jobs=1, **options)
        except recast.RecastError as error:  # Balancing a single label leaves nothing, and a model may lose a word.
            assert re.search("no record was kept|value of N.lemma|none can be spared", str(error))
            options |= {"balance": "none", "holdout": None}
            recast.build(task, self.source, self.data, force=True, jobs=1, **options)
        self.selection = options
        self.is_whole = options["balance"] == "none" and not options["limit"] and not options.get("holdout")
        present = {stored.automatic.id for stored in recast.Dataset(self.data).stored()}
        assert present >= {name for name in self.annotation if self.reference.made(self.layer, name, "person")}

    @initialize()
    def first_build(self):
        self.build("nouns", "wide", seed=0, limit=None, balance="word", split="60/20/20")

    @rule(
        layer=st.sampled_from(["nouns", "nouns", *LAYERS]),
        which=st.sampled_from(list(LEMMAS)),
        seed=st.integers(0, 3),
        limit=st.sampled_from([None, None, 5, 14]),
        balance=st.sampled_from(["none", "word"]),
        split=st.sampled_from(["60/20/20", "34/33/33", "none"]),
    )
    def build(self, layer, which, **options):
        self.layer, self.rule, self.taught = layer, which, set()
        self.annotation = {name: self.ruled(name) for name in NUMBERS | TWINS}
        if layer == "nouns":
            self.run_build(self.task_file(), **options)
        else:
            self.run_build("morph", feature=layer, **options)

    @precondition(lambda self: self.layer == "nouns")
    @rule()
    def rename_a_label(self):
        old, new = self.names["nsubj"], f"doer{len(self.renamed)}"
        self.renamed = dict.fromkeys([*self.renamed, old], new)
        self.names["nsubj"] = new
        self.reference.rename(old, new)
        self.build(self.layer, self.rule, **self.selection)

    @precondition(lambda self: self.layer == "nouns" and not self.taught)
    @rule(
        balance=st.sampled_from(["none", "V.lemma", "word-1", ("N.form", "V.lemma")]),
        holdout=st.sampled_from([None, "N.lemma=hen", "N.lemma=hen", "N.lemma=40%"]),
    )
    def select_by_a_named_word(self, **options):
        self.build(self.layer, self.rule, **self.selection | options)

    @precondition(lambda self: self.layer == "nouns" and not self.taught)
    @rule(size=st.sampled_from([1, 5]))
    def build_pairs_and_reject_some(self, size):
        recast.build(self.task_file(), self.source, self.data, force=True, jobs=1, pairs=True, **self.selection)
        with suppress(recast.DataError):  # No pair is left to judge.
            file = recast.sample(self.data / "pairs", next(self.paths).with_suffix(".jsonl"), size=size).path
            rows = [row | {"reject": True} for row in read_jsonl(file)]
            recast.merge_corrections(self.data / "pairs", write_jsonl(file, rows), reviewer="first")
            self.rejected_pairs |= {row["text"] for row in rows}

    @rule(size=st.sampled_from([1, 4, 13]), queue=st.sampled_from(["random", "random", "all"]), blind=st.booleans())
    def sample(self, size, queue, blind=False):
        file = next(self.paths).with_suffix(".jsonl")
        with suppress(recast.DataError):  # Nothing is left to decide.
            recast.sample(self.data, file, size=size, queue=queue, blind=blind)
            self.open_sample = (file, self.layer, queue)

    def labelled(self, name, verdict):
        first, second = self.choices()
        labels = dict(self.reference.labels(self.layer, name, self.annotation[name]))
        changes = {"swap": {SUBJECT: second}, "add": {6: first}}
        labels |= changes.get(verdict, {})
        return {word: value for word, value in labels.items() if (verdict, word) != ("drop", OBJECT)}

    @precondition(lambda self: self.open_sample and self.open_sample[1] == self.layer)
    @rule(verdicts=verdicts, by=st.sampled_from(["person", "person", "person", "model"]))
    def merge(self, verdicts, by):
        file, _, queue = self.open_sample
        known = recast.Dataset(self.data).schema.labels
        rows = []
        for number, row in enumerate(read_jsonl(file)):
            verdict = verdicts[number % len(verdicts)]
            labels = {word: value for word, value in self.labelled(row["id"], verdict).items() if value in known}
            targets = [{"span1": [word, word + 1], "label": value} for word, value in labels.items()]
            rows.append(row | {"targets": targets, "reject": verdict == "reject"})
            new = Said(by, "reject", {}, queue) if verdict == "reject" else Said(by, "accept", labels, queue)
            new = new._replace(model="a-model" if by == "model" else "")
            if [one for one in self.reference.made(self.layer, row["id"], by) if one.model == new.model][-1:] != [new]:
                self.said(row["id"]).append(new)
        author = {"model": "a-model"} if by == "model" else {"reviewer": "first"}
        recast.merge_corrections(self.data, write_jsonl(file, rows), **author)
        self.merged.append((file, self.layer, author))
        self.open_sample = None

    @rule(size=st.sampled_from([4, 13]), verdicts=verdicts)
    def review(self, size, verdicts):
        self.sample(size, "random")
        if self.open_sample and self.open_sample[1] == self.layer:
            self.merge(verdicts, "person")

    @rule(size=st.sampled_from([3, 13, None]), queue=st.sampled_from(["random", "all"]), verdicts=verdicts)
    def ask_a_model(self, size, queue, verdicts):
        """It answers each text once. Where a person would reject the record, its answer is cut off."""
        model = f"model-{len(self.models)}"
        self.models.append(model)
        known = recast.Dataset(self.data).schema.labels
        answers = {}

        def answer(record):
            verdict = verdicts[len(answers) % len(verdicts)]
            labels = {word: value for word, value in self.labelled(record.id, verdict).items() if value in known}
            answers[record.text] = None if verdict == "reject" else labels
            if verdict == "reject":
                return completion('{"targets": []}', model=model, finish="length")
            return record.with_targets(recast.Target((word, word + 1), value) for word, value in labels.items())

        asked = answer_in_batch(self.data, answer, model, size=size, queue=queue)["asked"]
        # A reply also answers a twin that went out in an earlier batch, since its request is the same.
        decided = {
            one.record_id: one.text for one in recast.Dataset(self.data).corrections.in_layer() if one.reviewer == model
        }
        assert decided.keys() >= {record.id for record in asked if answers[record.text] is not None}
        for name, text in decided.items():
            self.said(name).append(Said("model", "accept", dict(answers[text]), "all", model))

    @precondition(lambda self: self.merged)
    @rule(which=st.integers(0, 9), login=st.sampled_from([None, "laptop"]))
    def merge_again(self, which, login):
        file, layer, author = self.merged[which % len(self.merged)]
        if layer != self.layer:
            with pytest.raises(recast.DataError, match="it was handed out for"):
                recast.merge_corrections(self.data, file, **author)
            return
        with mock.patch.dict(os.environ, LOGNAME=login or "first"):
            merged = recast.merge_corrections(self.data, file, model=author.get("model"))
        assert not merged["pairs"]

    def on_the_page(self, which, holds):
        """A reviewer, and one of the records of which `holds` is true."""
        reviewer = DirectReviewer(self.data)
        names = sorted(filter(holds, reviewer.index.number_of_id))
        return closing(reviewer), names[which % len(names)] if names else None

    @rule(which=st.integers(0, 30), action=st.sampled_from(["accept", "edit"]))
    def correct_on_the_page(self, which, action):
        def is_open(name):
            return all(one.action != "reject" for one in self.said(name))

        session, name = self.on_the_page(which, is_open)
        with session as reviewer:
            new = self.choices()[0]
            if name and new in reviewer.dataset.schema.labels:
                number = reviewer.index.number_of_id[name]
                labels = self.labelled(name, "accept")
                if not (self.reference.made(self.layer, name, "person") or reviewer.automatic(number).is_silent):
                    labels = self.annotation[name]  # A model's labels are only suggestions there.
                if labels.get(OBJECT) != new:
                    reviewer.act(number, action, label(OBJECT, OBJECT + 1, new))
                    self.said(name).append(Said("person", action, labels | {OBJECT: new}, "all"))

    @rule(which=st.integers(0, 30))
    def undo(self, which):
        session, name = self.on_the_page(which, lambda name: self.reference.made(self.layer, name, "person"))
        with session as reviewer:
            if name:
                reviewer.undo(reviewer.index.number_of_id[name])
                last = self.reference.made(self.layer, name, "person")[-1]
                self.said(name)[:] = [one for one in self.said(name) if one is not last]

    @precondition(lambda self: sum(bool(self.reference.gold(self.layer, name)) for name in self.annotation) >= 10)
    @rule()
    def learn_and_build(self):
        model = next(self.paths).with_suffix(".safetensors")
        present = {stored.automatic.id for stored in recast.Dataset(self.data).stored()}
        try:
            recast.learn(self.data, model, encoder="spacy")
        except recast.DataError as error:
            assert "review more" in str(error)
            return
        decided = {name for name in present if self.reference.gold(self.layer, name)}
        for name in (name for name in present if self.reference.gold(self.layer, name) is None):
            if any(one.labels for one in self.reference.made(self.layer, name, "model")[-1:]):
                decided.add(name)
        accepted = [name for name in decided if self.annotation[name]]
        numbers = {(NUMBERS | TWINS)[name] for name in accepted}
        self.taught = {name for name, number in (NUMBERS | TWINS).items() if number in numbers}
        # What the model says of each text is whatever it says in a dataset that has no history.
        fresh = recast.build(model, self.source, next(self.paths), split="none", balance="none", jobs=1).path
        found = {row["id"]: labels_in(row["targets"]) for row in read_jsonl(fresh / "all.jsonl")}
        self.annotation = {name: found.get(name, {}) for name in self.annotation}
        self.run_build(model, **self.selection)

    @rule(split=st.sampled_from([None, "50/25/25"]), seed=st.integers(0, 3))
    def import_the_dataset(self, split, seed):
        if next(recast.Dataset(self.data).records(), None):
            self.data = recast.import_dataset(self.data, next(self.paths), split=split, seed=seed).path

    @rule()
    def export_and_import(self):
        records = {record.id: record.targets for record in recast.Dataset(self.data).records()}
        if any(records.values()):
            exported = recast.export(self.data, next(self.paths), to="jiant-v1")
            again = recast.Dataset(recast.import_dataset(exported, next(self.paths)).path)
            assert {r.id: r.targets for r in again.records()} == records

    @invariant()
    def the_labels_are_the_references(self):
        dataset = recast.Dataset(self.data)
        records = {record.id: record for record in dataset.records()}
        for name, automatic in self.annotation.items():
            expected = self.reference.labels(self.layer, name, automatic)
            if name in records:
                unknown = {word for ((word, _),) in records[name].unknown.targets}
                found = labels_in(records[name].to_json()["targets"])
                assert found == {word: value for word, value in expected.items() if word not in unknown}
                assert not (self.is_whole and unknown)
            else:
                assert not (self.is_whole and expected)

    @invariant()
    def a_pair_stands_only_while_its_target_and_its_twin_do(self):
        dataset = recast.Dataset(self.data)
        split_of = {stored.automatic.id: stored.split for stored in dataset.stored()}
        pairs = {pair["id"]: pair for split in dataset.files for pair in stored_items(dataset, split)}
        for name, pair in pairs.items():
            labels = self.reference.labels(self.layer, pair["record"], self.annotation[pair["record"]])
            assert labels[pair["span1"][0]] == pair["target_label"]
            assert pair["split"] == split_of[pair["record"]] == pairs[pair.get("twin", name)]["split"]
            assert f"{pair['sentence_good']} {pair['sentence_bad']}" not in self.rejected_pairs

    @invariant()
    def a_held_out_word_is_never_trained_on(self):
        dataset = recast.Dataset(self.data)
        for held_split, values in (dataset.about.held_out or {}).items():
            for stored in dataset.stored():
                name = stored.automatic.id
                lemmas = {words_of(name)[word][0] for word in self.annotation[name].keys() & self.ruled(name).keys()}
                assert (stored.split == held_split) == bool(lemmas.intersection(values["N.lemma"]))

    @invariant()
    def the_score_and_the_card_are_the_references(self):
        dataset = recast.Dataset(self.data)
        keys = {stored.automatic.id: stored.automatic.key for stored in dataset.stored()}
        sample = [name for name in keys if self.reference.is_sampled(self.layer, name)]
        score = recast.score(dataset)
        for model in self.models:
            answers = self.reference.answers(self.layer, model)
            estimate = score.models.get(model)
            shares = [estimate.precision, estimate.recall] if estimate else [None, None]
            expected = self.reference.precision_and_recall(self.layer, answers, answers.keys() & sample)
            assert [share and pytest.approx(share.value) for share in shares] == expected
        if self.taught:
            # What is left is the end of the random order, after all that the annotator learned from.
            order = sorted(sample, key=lambda name: draw_of(keys[name]))
            sample = order[len(order) - (score.sample.sample if score.sample else 0) :]
            assert self.taught.isdisjoint(sample)
        expected = self.reference.precision_and_recall(self.layer, self.annotation, sample)
        shares = [score.sample.precision, score.sample.recall] if score.sample else [None, None]
        assert [share and pytest.approx(share.value) for share in shares] == expected
        if score.sample and next(dataset.records(), None):
            out = recast.export(dataset, self.folder / "release", to="csv", release={"name": "x"}, force=True)
            card = (out / "README.md").read_text()
            for name, value in zip(("precision", "recall"), expected):
                # A value such as 81.25 lies as near to one rounding as to the other.
                assert value is None or any(f"{name} {value + nudge:.1f}%" in card for nudge in (-1e-9, 1e-9))
            for name in keys:
                assert all(
                    f"model {one.model} (" in card for one in self.reference.made(self.layer, name, "model")[-1:]
                )
            assert "Krippendorff" not in card and "first" not in (out / "rebuild/corrections.jsonl").read_text()


if "RECAST_HISTORIES" in os.environ:
    TestHistories = seed(os.environ["RECAST_HISTORIES"])(Histories).TestCase
    TestHistories.settings = settings(
        max_examples=40, stateful_step_count=40, derandomize=False, phases=[Phase.generate]
    )
else:
    TestHistories = Histories.TestCase
    TestHistories.settings = settings(max_examples=10, stateful_step_count=20, phases=[Phase.generate])
