"""spaCy's DocBin as a source, written by spaCy itself."""

import pytest
import spacy
from helpers import edges
from spacy.tokens import Doc, DocBin, Span
from test_annotated_sources import built, spans
from test_word_rows import EXPECTED, TAGS, WORDS, names

import recast


def doc_bin(tmp_path, *docs):
    DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    return tmp_path / "a.spacy"


def test_a_docbin_gives_its_entities_tags_and_trees(tmp_path):
    doc = Doc(
        spacy.blank("en").vocab,
        words=[*WORDS[:6], "\n", *WORDS[6:]],
        ents=[*TAGS[:6], "O", *TAGS[6:]],
        pos=["PROPN", "PROPN", "VERB", "PROPN", "PROPN", "PUNCT", "SPACE", "PROPN", "VERB", "PUNCT"],
        heads=[1, 2, 2, 4, 2, 2, 5, 8, 8, 8],
        deps=["compound", "nsubj", "ROOT", "compound", "dobj", "punct", "dep", "nsubj", "ROOT", "punct"],
    )
    source = doc_bin(tmp_path, doc)
    assert names(tmp_path, source) == EXPECTED
    assert spans(built(tmp_path, "pos", source)[1]) == [("Bo", "PROPN"), ("stayed", "VERB"), (".", "PUNCT")]
    first, second = built(tmp_path, "dep", source)
    assert ("Ems", "dobj", "left") in edges(first) and edges(second) == {
        ("Bo", "nsubj", "stayed"),
        (".", "punct", "stayed"),
    }
    assert second.info["source"] == "a.spacy:1" and second.targets[0].origin == "source"


def test_a_docbins_groups_of_spans_and_its_unannotated_words(tmp_path):
    doc = Doc(spacy.blank("en").vocab, words=WORDS[:6])
    doc.spans["sc"] = [Span(doc, 0, 2, "PER"), Span(doc, 1, 2, "Last name")]
    assert names(tmp_path, doc_bin(tmp_path, doc))[0][1] == [("Ida Holm", "PER"), ("Holm", "Last name")]
    doc.set_ents([Span(doc, 3, 5, "LOC")], default="missing")
    with pytest.raises(recast.InputError, match="has spans in ents and sc"):
        names(tmp_path, doc_bin(tmp_path, doc))
    (record,) = built(tmp_path, "ner", tmp_path / "a.spacy", columns={"tags": "ents"})
    assert spans(record) == [("Bad Ems", "LOC")] and record.unknown.rest
