"""Signs that a tree is wrong."""

from recast.annotation.sentence import FINITE_TAGS, Sentence, Word


def heads_clause(word: Word) -> bool:
    """Whether the word is a verb, or the predicate of a copula."""
    return word.upos in ("VERB", "AUX") or word.dependent("cop") is not None


def is_finite(word: Word) -> bool:
    """Whether the word, or one of its auxiliaries, has a tense."""
    return any(verb.xpos in FINITE_TAGS for verb in (word, *word.dependents("aux", "cop")))


def tree_flags(sentence: Sentence) -> list[str]:
    """The flags that this tree earns, each once."""
    flags = [f"parse-{repair}" for repair in sentence.repairs]
    if not any(word.deprel for word in sentence):  # The parser gave only tokens, or tags.
        return flags
    if not all(map(heads_clause, sentence.roots)):
        flags.append("parse-no-verbal-root")
    if any(not root.subtree()[-1].is_punctuation for root in sentence.roots[:-1]):
        flags.append("parse-split-sentence")
    for word in sentence:
        if word.deprel == "dep":
            flags.append("parse-unknown-relation")
        if len(word.children) > 1 and len(word.dependents("nsubj")) > 1:
            flags.append("parse-two-subjects")
    return list(dict.fromkeys(flags))
