"""A CoNLL-U block as a sentence, with its Universal Propositions roles if it has them."""

import conllu
from conllu.exceptions import ParseException

from recast.core.errors import InputError
from recast.core.sentence import ROOT, Role, Sentence, Word, without_spaces

_TREE_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel")
_PREDICATE_COLUMN = 10


def sentence_from_conllu(block: str) -> Sentence:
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
    sentence = without_spaces(words, _roles(rows))
    if sum(len(root.subtree()) for root in sentence.roots) < len(sentence):
        raise InputError("the heads form a cycle")
    return sentence


def _lemma(form: str, lemma: str | None) -> str:
    return (form if lemma in (None, "_") else lemma or form).lower()


def _roles(rows: list[list[str]]) -> list[Role] | None:
    senses = [row[_PREDICATE_COLUMN] if len(row) > _PREDICATE_COLUMN else "" for row in rows]
    if not any(senses) or "-" in senses:
        return None
    predicates = [index for index, sense in enumerate(senses) if sense not in ("_", "")]
    return [
        Role(predicate, argument, label, "propbank")
        for column, predicate in enumerate(predicates, _PREDICATE_COLUMN + 1)
        for argument, row in enumerate(rows)
        if column < len(row) and "ARG" in (label := row[column].strip())
    ]
