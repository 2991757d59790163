"""A CoNLL-U block as a sentence, with its Universal Propositions roles if it has them."""

import conllu
from conllu.exceptions import ParseException

from recast.core.errors import InputError
from recast.core.sentence import ROOT, Role, Sentence, Word, without_spaces
from recast.sources.conll import column_roles

_TREE_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel")


def sentence_from_conllu(block: str, roles: list[Role] | None = None) -> Sentence:
    rows = [line.split("\t") for line in block.splitlines() if line.partition("\t")[0].isdigit()]
    try:
        # The library also splits on two spaces, which a form may hold.
        tree_columns = "\n".join("\t".join(" ".join(cell.split()) or "_" for cell in row[:8]) for row in rows)
        tokens = conllu.parse(tree_columns, fields=_TREE_FIELDS)[0]
    except (ParseException, IndexError) as error:
        raise InputError(f"not CoNLL-U: {error}") from error
    if [token["id"] for token in tokens] != list(range(1, len(tokens) + 1)):
        raise InputError("the words are not numbered 1, 2, 3...; put a blank line between sentences")
    if any(token.get("head") is None or not 0 <= token["head"] <= len(tokens) for token in tokens):
        raise InputError("a word's head is missing or lies outside the sentence")
    words = [
        Word(
            i,
            t["form"],
            _lemma(t["form"], t["lemma"]),
            t["upos"] or "X",
            t["xpos"] or "",
            t["head"] + ROOT,
            t["deprel"],
        )
        for i, t in enumerate(tokens)
    ]
    sentence = without_spaces(words, column_roles(rows) if roles is None else roles)
    if sum(len(root.subtree()) for root in sentence.roots) < len(sentence):
        raise InputError("the heads form a cycle")
    return sentence


def _lemma(form: str, lemma: str | None) -> str:
    return (form if lemma in (None, "_") else lemma or form).lower()
