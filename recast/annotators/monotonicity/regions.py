"""Which words form an operator's restrictor and scope. Scope follows surface order."""

from recast.annotation.sentence import NOMINAL, Sentence, Word
from recast.parsing.flags import heads_clause, is_finite
from recast.storage.word_lists import word_lists

_ASSERTED = word_lists(__file__)["introducers"]["asserted"]
_OPENING_A_PHRASE = ("det", "nummod", "nmod:poss", "case")
_OF_A_CLAUSE = ("nsubj", "cop", "aux", "advcl", "obl", "parataxis", "punct", "ccomp")
_FILLERS = (("you", "know"), ("i", "mean"))
_HESITATIONS = ("uh", "um", "er")


def indices(word: Word) -> set[int]:
    """The places of the word and of all below it."""
    return {below.index for below in word.subtree()}


def _after_comma(sentence: Sentence, word: Word) -> bool:
    first = word.subtree()[0]
    return first.form in (",", ";", ":") or (first.index > 0 and sentence[first.index - 1].form in (",", ";", ":"))


def _is_filler(sentence: Sentence, verb: Word) -> bool:
    """Of "you know" or "I mean", with nothing that is known or meant."""
    spoken = (sentence[verb.index - 1].lower, verb.lower) if verb.index else ()
    return spoken in _FILLERS and not verb.dependent("obj", "ccomp", "xcomp", "obl", "aux", "mark")


def _is_aside(sentence: Sentence, word: Word) -> bool:
    """Whether it heads an apposition or a relative clause that is set off, or is an interjection."""
    if word.relation == "discourse" or word.lower in _HESITATIONS:
        return not word.children
    # A list of nouns is easily taken for an apposition.
    is_added = word.deprel == "acl:relcl" or (word.relation == "appos" and not word.dependent("conj"))
    return is_added and (_after_comma(sentence, word) or word.subtree()[0].form == "(")


def aside_depths(sentence: Sentence) -> list[int]:
    """For each word, how many asides it is in: "Ann , who sings ,", "uh", "you know"."""
    depths = [0] * len(sentence)
    for word in sentence:
        if _is_filler(sentence, word):
            aside = {word.index - 1, word.index}
        else:
            aside = indices(word) if _is_aside(sentence, word) else set()
        for index in aside:
            depths[index] += 1
    return depths


def quantified_noun(sentence: Sentence, last: Word) -> Word:
    """The noun of the determiner that ends in `last`; in "few of them", the determiner's own word."""
    word = last
    while word.head > word.index and word.relation in ("det", "amod", "nummod", "advmod", "compound", "cc", "case"):
        if sentence[word.head].upos in ("VERB", "AUX") and word.relation == "advmod":
            break
        word = sentence[word.head]
    if word is last and last.relation in ("conj", "fixed") and last.head < last.index:  # "two or more dogs"
        return quantified_noun(sentence, sentence[last.head])
    return word


def restrictor(sentence: Sentence, noun: Word, *, after: int) -> set[int]:
    """The noun phrase after its determiner, without asides or conjuncts that have a determiner of their own."""
    region = {noun.index}
    for child in noun.children:
        is_name = child.upos == "PROPN" and noun.upos != "PROPN"
        own_phrase = child.relation == "conj" and (
            child.dependent(*_OPENING_A_PHRASE) or heads_clause(child) or is_name
        )
        aside = child.relation in ("appos", "acl", "nmod") and _after_comma(sentence, child)
        # In "is the longest in Jamaica", an oblique of the predicate narrows it.
        narrows = child.relation == "obl" and noun.upos == "ADJ" and not _after_comma(sentence, child)
        of_clause = child.relation in _OF_A_CLAUSE and not narrows
        if not (own_phrase or aside or of_clause):
            region |= indices(child)
    return {index for index in region if index > after}


def _stands_apart(sentence: Sentence, clause: Word, child: Word) -> bool:
    """Is this dependent asserted on its own, out of reach of the operators in its clause?"""
    if child.relation in ("parataxis", "discourse", "vocative", "mark", "cc", "punct"):
        return True
    introducers = [word.lower for word in child.dependents("mark", "case")]
    if child.relation in ("advcl", "obl") and _ASSERTED.intersection(introducers) and "as" not in introducers:
        return True  # But "as though" concedes nothing.
    if child.relation == "conj":
        conjunction = child.dependent("cc")
        contrast = conjunction is not None and conjunction.lower in ("but", "yet", "so", "nor")
        return contrast or child.dependent("nsubj", "expl") is not None
    if child.relation == "advcl":
        conditional = any(w.lower in ("if", "unless", "when", "whenever") for w in child.dependents("mark", "advmod"))
        return conditional or child.index < clause.index or _after_comma(sentence, child)
    is_spliced = _after_comma(sentence, child) and not child.dependent("mark")  # "I do n't know , that 's all"
    return child.relation == "ccomp" and (child.index < clause.index or is_spliced)


def clause_scope(sentence: Sentence, clause: Word, after: int, *, of_subject: bool = False) -> set[int]:
    """The words of a clause that an operator has scope over.

    These are the predicate, what follows the operator, and any fronted prepositional phrase.

    Args:
        sentence: holds the clause.
        clause: its predicate.
        after: the operator's position.
        of_subject: whether the operator belongs to the subject, which conjoined verbs share.
    """
    region = {clause.index}
    for child in clause.children:
        # A conjunct with its own tense shares the subject, but not the first verb's negation.
        own_tense = child.relation == "conj" and heads_clause(child) and is_finite(child) and not of_subject
        if not (own_tense or _stands_apart(sentence, clause, child)):
            fronted = child.relation == "obl" and child.index < min(after, clause.index) and child.dependent("case")
            region |= {index for index in indices(child) if index > after or fronted}
    return region


def quantifier_scope(sentence: Sentence, noun: Word) -> set[int]:
    """The rest of the clause of a quantified noun, and whatever that noun possesses."""
    phrase = noun
    for head in sentence.ancestors(noun):
        case = phrase.dependent("case")
        embedded = phrase.deprel == "nmod:poss" or (phrase.relation == "conj" and not heads_clause(phrase))
        if not (embedded or (phrase.relation == "nmod" and case and case.lower == "of" and head.upos == "NUM")):
            break
        phrase = head
    clause = sentence.head(phrase)
    possessed = restrictor(sentence, phrase, after=noun.subtree()[-1].index) if noun.deprel == "nmod:poss" else set()
    if phrase.dependent("cop"):  # "is no fool": the predicate is the phrase itself.
        return clause_scope(sentence, phrase, phrase.index) - restrictor(sentence, phrase, after=-1)
    if clause is None or phrase.relation not in ("nsubj", "obj", "iobj", "obl", "advmod", "xcomp"):
        return possessed
    region = clause_scope(sentence, clause, phrase.index, of_subject=phrase.relation == "nsubj")
    return (region - indices(phrase)) | possessed


def _opening_fragment(sentence: Sentence, cue: Word) -> set[int] | None:
    """The rest of a verbless opening such as "Not really ," or "Not long ago ,", if the cue starts one."""
    if any(not word.is_punctuation and word.upos not in ("INTJ", "CCONJ") for word in sentence.words[: cue.index]):
        return None
    for word in sentence.words[cue.index + 1 :]:
        if word.form in (",", ";", ":"):
            return set(range(cue.index + 1, word.index))
        if word.upos not in ("ADV", "ADJ", "ADP") and word.lower != "all":
            return None
    return None


def negation_scope(sentence: Sentence, cue: Word) -> set[int]:
    """What a negation covers: its predicate and what follows, or the phrase that it stands in."""
    head = sentence.head(cue)
    if head is None:
        return {index for index in indices(cue) if index > cue.index}
    fragment = _opening_fragment(sentence, cue)
    if fragment is not None:
        return fragment
    following = sentence[min(cue.index + 1, len(sentence) - 1)]
    noun = quantified_noun(sentence, following)
    before_subject = noun.relation == "nsubj" and noun.subtree()[0].index >= cue.index  # "Not every dog barks"
    if before_subject and cue.index < noun.head:
        return clause_scope(sentence, sentence[noun.head], cue.index, of_subject=True)
    if head.relation in ("aux", "cop", "advmod", "det", "case", "mark") and head.head >= 0:
        head = sentence[head.head]
    if head.upos in NOMINAL and not heads_clause(head):
        return {index for index in indices(head) if index > cue.index}
    return clause_scope(sentence, head, cue.index) - ({head.index} if head.lemma == "be" else set())


def introduced(sentence: Sentence, last: Word) -> set[int]:
    """The clause or phrase that a subordinator or preposition introduces."""
    if clause := last.dependent("advcl:relcl", "acl:relcl"):  # UD hangs a free relative from its WH word.
        return indices(clause)
    if last.xpos == "RB" and last.relation == "advmod":  # "never before seen"
        return set()
    word = last
    while word.relation == "fixed":
        word = sentence[word.head]
    phrase = sentence[word.head] if word.head > last.index else word
    if phrase.head < 0 and word.relation != "case":  # The parser made it the main clause: stop at the comma.
        end = next((w.index for w in sentence.words[last.index :] if w.form == ","), len(sentence))
        return set(range(last.index + 1, end))
    if word.relation == "advmod" and phrase.upos not in ("VERB", "AUX") and not phrase.dependent("cop"):
        return set()
    return {index for index in indices(phrase) if index > last.index}
