"""A source's own annotation as a sentence."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from conllu.parser import parse_dict_value

from recast.annotation.given import Given
from recast.annotation.sentence import PHRASE_LAYERS, ROOT, UNKNOWN_HEAD, Role, Sentence, Word, on_tokens
from recast.core.errors import InputError
from recast.formats.common.columns.blocks import propbank_arguments
from recast.formats.common.columns.roles import column_roles
from recast.formats.common.words import Rows, tokens_of
from recast.formats.conllu.reading import DEPS, ID, UD_COLUMNS


@lru_cache(maxsize=20_000)
def _features(cell: str) -> Mapping[str, str]:
    """Words with the same cell share one mapping."""
    return {name: value or "" for name, value in (parse_dict_value(cell) or {}).items()}


def _enhanced(cell: str, words: int) -> list[tuple[int, str]]:
    """The edges from words. An empty node is none, so its edges are kept apart."""
    edges = (edge.partition(":") for edge in cell.split("|"))
    return [(int(head) + ROOT, relation) for head, _, relation in edges if head.isdecimal() and int(head) <= words]


def _word(index: int, row: list[str], words: int, *, with_tree: bool) -> Word:
    cells = [cell.strip() or "_" for cell in row] + ["_"] * (len(UD_COLUMNS) - len(row))
    _, form, lemma, upos, xpos, feats, head, deprel, enhanced, misc = cells[: len(UD_COLUMNS)]
    if with_tree and not (head.isdecimal() and len(head) <= len(str(words)) and int(head) <= words):
        raise InputError("a word's head is missing or lies outside the sentence")
    return Word(
        index,
        " ".join(form.split()),
        (form if lemma == "_" else lemma).lower(),
        upos,
        "" if xpos == "_" else xpos,
        int(head) + ROOT if with_tree else ROOT,
        deprel if with_tree else "",
        feats=_features(feats),
        misc=_features(misc),
        enhanced=_enhanced(enhanced, words) if enhanced != "_" else (),
        given_lemma=lemma,
    )


def _add_empty_nodes(sentence: Sentence, rows: Rows) -> None:
    """Give a treebank's words the empty nodes between them, such as 8.1, and the enhanced edges that touch those."""
    empty_rows = [row for row in rows if "." in row[ID]]
    if not empty_rows:
        return
    node_rows = [*(row for row in rows if row[ID].isdigit()), *empty_rows]
    number_of = {"0": ROOT} | {row[ID]: number for number, row in enumerate(node_rows)}
    nodes = []
    for row in empty_rows:
        before = number_of.get(row[ID].partition(".")[0], ROOT)
        token = 0 if before == ROOT else sentence[before].span[1]
        node = replace(_word(before, row, 0, with_tree=False), enhanced=(), stands_on=(token, token))
        node.children = []
        nodes.append(node)
    edges = []
    for row in node_rows:
        for edge in row[DEPS].split("|") if len(row) > DEPS else ():
            head, _, relation = edge.partition(":")
            if head in number_of and "." in head + row[ID]:
                edges.append((number_of[head], relation, number_of[row[ID]]))
    sentence.empty_nodes = nodes
    sentence.empty_edges = edges


def _with_heads(roles: Iterable[Role], sentence: Sentence) -> list[Role]:
    """Each role with its argument's head. Where two give one predicate the same head, the first is kept."""
    by_words: dict[tuple[int, int], Role] = {}
    for role in roles:
        if role.argument == UNKNOWN_HEAD and role.span:
            inside = sentence.words[slice(*role.span)]
            role = role._replace(argument=max(inside, key=lambda word: len(word.subtree())).index)
        by_words.setdefault((role.predicate, role.argument), role)
    return list(by_words.values())


def _sentence(rows: Rows, roles: list[Role] | None, *, with_tree: bool) -> Sentence:
    word_rows = [row for row in rows if row[0].isdigit()]
    if not word_rows or min(map(len, word_rows)) <= 1:
        raise InputError("not CoNLL-U: there is no word")
    if with_tree and [row[0] for row in word_rows] != [str(n) for n in range(1, len(word_rows) + 1)]:
        raise InputError("the words are not numbered 1, 2, 3...; put a blank line between sentences")
    words = [_word(index, row, len(word_rows), with_tree=with_tree) for index, row in enumerate(word_rows)]
    tree = Sentence(words)
    if with_tree and sum(len(root.subtree()) for root in tree.roots) < len(tree):
        raise InputError("the heads form a cycle")
    tokens, spans = tokens_of(rows)
    sentence = on_tokens(words, tokens, spans, _with_heads(roles, tree) if with_tree and roles is not None else None)
    _add_empty_nodes(sentence.syntactic, rows)
    return sentence


def _rows(block: str) -> Rows:
    return [line.split("\t") for line in block.split("\n") if line[:1].isdigit()]


def sentence_from_conllu(block: str, roles: list[Role] | None = None) -> Sentence:
    """The tree of some lines of CoNLL-U, with `roles`, or else with those of its Universal Propositions columns."""
    rows = _rows(block)
    given = column_roles([row for row in rows if row[0].isdigit()]) if roles is None else roles
    return _sentence(rows, given and propbank_arguments(given), with_tree=True)


def given_sentence(given: Given, *, with_tree: bool = True) -> Sentence:
    """All that a source says about a sentence. Where it gives no tree, every word is a root."""
    sentence = _sentence(_rows(given.columns), given.roles, with_tree=with_tree and "dependencies" in given.layers)
    for layer in PHRASE_LAYERS:
        setattr(sentence, layer, getattr(given, layer))
    return sentence
