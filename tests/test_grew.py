"""Requests mean what they mean in Grew."""

import pytest
from helpers import write

import recast

# The second sentence has an empty node, and spells its é as two characters.
TREEBANK = """# sent_id = first
# genre = letters
1 Owls owl NOUN _ Number=Plur 2 nsubj 2:nsubj|4:nsubj _
2 hunt hunt VERB _ _ 0 root 0:root _
3 or or CCONJ _ _ 4 cc 4:cc _
4 doze doze VERB _ _ 2 conj 2:conj:or _
5 . . PUNCT _ _ 2 punct 2:punct _

# sent_id = second
1 Ida Ida PROPN _ Number=Sing 2 nsubj 2:nsubj _
2 likes like VERB _ _ 0 root 0:root _
3 iced iced ADJ _ _ 4 amod 4:amod _
4 rose\u0301 rose\u0301 NOUN _ _ 2 obj 2:obj _
5 but but CCONJ _ _ 6 cc 6.1:cc _
6 Bo Bo PROPN _ Number=Sing 2 conj 6.1:nsubj _
6.1 likes like VERB _ _ _ _ 2:conj:but _
7 tea tea NOUN _ _ 6 orphan 6.1:obj _
"""


@pytest.fixture
def treebank(tmp_path):
    lines = [line if line.startswith("#") else line.replace(" ", "\t") for line in TREEBANK.split("\n")]
    return write(tmp_path / "a.conllu", "\n".join(lines))


@pytest.mark.parametrize(
    ("clauses", "matches"),
    [
        (r'X [form=re"\\."]', 1),  # The lexer turns two backslashes into one.
        (r'X [form=re"\."]', 1),
        ('X -[re"E:.*"]-> Y', 14),  # Empty nodes are nodes.
        ("X [lemma=like]", 2),
        ("X -[E:nsubj]-> S; X -[E:obj]-> O", 2),
        ("X [form=Bo]; X < Y; Y [upos=VERB]", 1),
        ("X [form=Bo]; Y [form=tea]; X < Y", 0),
        ("X [upos=VERB]; X << Y; Y [form=tea]", 2),
        ("X [upos=VERB]; X ->> Y; Y [form=tea]", 1),
        ("e: X -[orphan]-> Y", 1),
        ('X [form="ros\u00e9"]', 1),  # Text is compared as NFC.
        ('X [lemma="rose\u0301"]', 1),
        ('X [form=re"ros."]', 1),
        ("X [form=or]; X < Y", 1),  # This declares Y.
        ("X []; X.Number", 3),
        ("X [upos=NOUN]; !X.Number", 2),
        ("e: X -[E:conj:or|conj]-> Y; !e.2", 2),
        ('X [upos=VERB]; meta.sent_id = "first"', 2),
        ('meta.sent_id = re".*s.*"', 2),
        ("X [upos=NOUN]; !meta.genre", 2),
    ],
)
def test_a_request_finds_what_grew_finds(treebank, clauses, matches):
    found = recast.search(f"pattern {{ {clauses} }}", treebank)
    assert (found.matches, found.warnings) == (matches, [])


@pytest.mark.parametrize(
    ("arrow", "in_trees", "in_all"), [("-[1=nsubj]->", 2, 6), ("-[^cc]->", 10, 24), ("->", 12, 26)]
)
def test_clauses_that_name_no_enhanced_edge_see_them_when_asked(treebank, arrow, in_trees, in_all):
    request = f"pattern {{ X {arrow} Y }}"
    basic = recast.search(request, treebank)
    assert basic.matches == in_trees and "--enhanced" in basic.warnings[0]
    whole = recast.search(request, treebank, enhanced=True)
    assert (whole.matches, whole.warnings) == (in_all, [])


def test_matches_are_counted_by_metadata(treebank):
    assert recast.search("pattern { X [upos=NOUN] }", treebank, by="meta.sent_id").groups == {
        ("second",): 2,
        ("first",): 1,
    }
