"""The lookups that see the words around a target, and those that its rule named."""

import random

import pytest
from helpers import write_jsonl

import recast
from recast.probes.lookups import OWN_WORD, Cues, LookupTables
from recast.probes.shortcut_advice import _balancing_helps
from recast.probes.table import load_table

WORDS = [f"w{n}" for n in range(12)]


def label_of(word):
    return ("even", "odd")[WORDS.index(word) % 2]


def table_of(tmp_path, target_of, count=600, **info):
    """Texts of twelve random words. `target_of` gives a text's target."""
    rng = random.Random(0)
    texts = [rng.choices(WORDS, k=12) for _ in range(count)]
    rows = [{"id": str(n), "text": " ".join(t), "targets": [target_of(t)], "info": info} for n, t in enumerate(texts)]
    kind = "edge" if "span2" in rows[0]["targets"][0] else "vertex"
    schema = recast.TaskSchema(name="cues", kind=kind, labels=["even", "odd"])
    return load_table(recast.Dataset(write_jsonl(tmp_path / "all.jsonl", rows), schema=schema))


def tried(table):
    """What each lookup chose, and its accuracy."""
    train, _, test = table.parts(0)
    lookups = LookupTables(Cues(table), train)
    found = lookups.probabilities(test)
    return lookups.described(), {name: (own.argmax(1) == table.label[test]).mean() for name, own in found.items()}


@pytest.mark.parametrize(("token", "key"), [(4, "word-1"), (2, "word-3"), (7, "word+1"), (8, "word+2")])
def test_a_cue_near_a_span_is_found(tmp_path, token, key):
    chosen, accuracy = tried(table_of(tmp_path, lambda words: {"span1": [5, 7], "label": label_of(words[token])}))
    assert (chosen, accuracy["context"]) == ({"context": key}, 1) and accuracy["words"] < 0.65


def test_a_cue_near_an_edges_second_span_is_found(tmp_path):
    table = table_of(tmp_path, lambda words: {"span1": [1, 2], "span2": [9, 10], "label": label_of(words[8])})
    assert tried(table)[0] == {"context": "word2-1"}


@pytest.mark.parametrize(("token", "info"), [(5, {}), (0, {}), (4, {"boundary": 5})])
def test_context_is_neither_the_target_nor_far_words_nor_the_other_sentence(tmp_path, token, info):
    table = table_of(tmp_path, lambda words: {"span1": [5, 6], "label": label_of(words[token])}, **info)
    assert tried(table)[1]["context"] < 0.65


def test_no_tested_label_has_a_part_in_the_choice_of_a_table(tmp_path):
    table = table_of(tmp_path, lambda words: {"span1": [5, 6], "label": label_of(words[4])})
    train, test = table.in_split("all")[:100], table.in_split("all")[100:]
    table.label[test] = table.surroundings.neighbours(0, 1)[test] % 2
    assert LookupTables(Cues(table), train).described() == {"context": "word-1"}


def with_names(words, **tokens):
    named = {name: [token, words[token]] for name, token in tokens.items()}
    return {"span1": [11, 12], "label": label_of(words[0]), "info": {"named": named}}


def test_a_far_trigger_is_found_by_its_name(tmp_path):
    chosen, accuracy = tried(table_of(tmp_path, lambda words: with_names(words, A=3, V=0)))
    assert (chosen["named"], accuracy["named"]) == ("V.lemma", 1) and accuracy["context"] < 0.65


def test_a_trigger_is_found_although_each_rule_has_its_own_name_for_it(tmp_path):
    chosen, accuracy = tried(table_of(tmp_path, lambda words: with_names(words, A=3, **{label_of(words[0]): 0})))
    assert (chosen["named"], accuracy["named"]) == (OWN_WORD, 1)


def test_that_only_one_labels_rule_names_a_word_gives_nothing_away(tmp_path):
    def target_of(words):
        return with_names(words, A=3, B=4) if label_of(words[0]) == "odd" else with_names(words, A=3)

    chosen, accuracy = tried(table_of(tmp_path, target_of))
    assert chosen["named"] == "A.lemma" and accuracy["named"] < 0.65


def test_balancing_is_advised_only_where_it_would_take_the_lookups_gain(tmp_path):
    def by_vote(*tokens):
        """Each of these words has a vote, and so has one that is too far to be seen."""

        def target(text):
            votes = [label_of(text[token]) for token in (*tokens, 11, 0)]
            return {"span1": [5, 6], "label": max(("even", "odd"), key=votes.count)}

        return Cues(table_of(tmp_path, target, count=1200))

    assert _balancing_helps(by_vote(4), "context", ["word-1"])
    assert not _balancing_helps(by_vote(4), "context", ["word-1", "word-2", "word-3", "word"])  # too few are left
    assert not _balancing_helps(by_vote(2, 3, 4, 6, 7), "context", ["word-1"])
