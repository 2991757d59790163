"""`Draft`: a sentence that is being rewritten, and the operations on it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

from recast.annotation.sentence import Sentence, Word
from recast.core.errors import unknown_name
from recast.core.languages import ENGLISH
from recast.rewriting import phrases
from recast.rewriting.english import english_form, is_form_of_its_lemma
from recast.rewriting.paradigms import AGREEING, Paradigms
from recast.rewriting.spacing import MARKS
from recast.rewriting.templates import Slot, read_template
from recast.rewriting.writing import Piece, elision_problem, is_left_open, new_pieces, written

Words = Word | Iterable[Word]
OTHER = "other"  # As a feature's value: the first other one that has a form of its own.
VALUES = {"Number": ("Sing", "Plur"), "Person": ("3", "1", "2"), "Gender": ("Masc", "Fem", "Neut")}
_OPPOSITES = VALUES | {"Tense": ("Pres", "Past"), "Case": ("Nom", "Acc")}
_SET_OFF = ("appos", "acl", "advcl", "parataxis")
NO_FORM = "no form is known"
ALSO_RIGHT = "the new form is also right"
INSIDE_A_WORD = "the edit would cut a written word"


@dataclass(frozen=True)
class Source:
    """A sentence as its source wrote it, and what is known of its language. `offset` is its place in its record.

    Most sentences give no pair, so their spacing is found only when it is needed.
    """

    sentence: Sentence
    find_gaps: Callable[[], Sequence[str]]
    language: str
    paradigms: Paradigms
    offset: int = 0

    @cached_property
    def gaps(self) -> Sequence[str]:
        """The white space before each token."""
        return self.find_gaps()

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """One for each token."""
        pieces: list[Piece] = []
        may_open = True
        for word, gap, next_gap in zip(self.sentence, self.gaps, [*self.gaps[1:], " "]):
            opens = may_open and word.form[0].isupper()
            pieces.append(Piece(word.form, gap if pieces else " ", word, not next_gap, opens=opens))
            is_quote = word.form in ('"', "“", "„") and not next_gap
            may_open = word.form in MARKS["stops"] or is_quote or (may_open and word.is_punctuation)
        return tuple(pieces)

    @cached_property
    def text(self) -> str:
        """As it was written."""
        return "".join(gap + word.form for gap, word in zip(self.gaps, self.sentence))

    @property
    def space(self) -> str:
        """What it has between words."""
        return "" if self.language in ("zh", "ja", "th", "lzh", "yue") else " "


def _listed(words: Words) -> list[Word]:
    return [words] if isinstance(words, Word) else list(words)


def _top_of(words: Sequence[Word]) -> Word:
    indices = {word.index for word in words}
    return next(word for word in words if word.head not in indices)


def _in_case_of(form: str, old: Piece) -> str:
    if old.text.isupper() and len(old.text) > 1:
        return form.upper()
    return form[0].upper() + form[1:] if old.text[0].isupper() and (old.opens or old.text != "I") else form


@dataclass(frozen=True)
class Draft:
    """A sentence that is being rewritten. Each operation returns a new draft, and `text` is as people would write it.

    Words are those of `sentence`, and a phrase is a list of them, such as `word.subtree()`. An operation that cannot be
    done raises nothing. The draft then has a `problem`, and a build counts the pair as skipped.

    Attributes:
        problem: why it cannot be used, if it cannot.
        edit: the direction of its last inflection, as in "Sing-to-Plur".
        is_also_right: whether an inflection gave a form that could have the old features too.

    Example:
        >>> draft = recast.draft("An old dog doesn't bark.")
        >>> _, old, dog, does, *_ = draft.sentence
        >>> draft.delete(old).inflect(does, Number="Plur").text
        "A dog don't bark."
        >>> draft.fill("It was {N:subtree}.", N=dog).text
        'It was an old dog.'
    """

    source: Source
    _pieces: tuple[Piece, ...] | None = None
    problem: str | None = None
    edit: str = ""
    is_also_right: bool = False

    @property
    def sentence(self) -> Sentence:
        """The source's analysis, with the words as its treebank divides them."""
        return self.source.sentence.syntactic

    @property
    def pieces(self) -> tuple[Piece, ...]:
        """Its tokens as they are now."""
        return self.source.pieces if self._pieces is None else self._pieces

    @cached_property
    def text(self) -> str:
        """As people would write it."""
        source = self.source
        return source.text if self._pieces is None else written(self._pieces, source.language, source.space)

    @cached_property
    def fault(self) -> str | None:
        """Its `problem`, or what is wrong with it as a whole text."""
        if self.problem or self._pieces is None:
            return self.problem
        if elision_problem(self._pieces, self.source.language):
            return "a neighbour would have to gain or lose a vowel"
        if is_left_open(self.text) and not is_left_open(self.source.text):
            return "a bracket or a quotation would be left open"
        return None if self.text else "nothing would be left"

    def word_at(self, token: int) -> Word:
        """The word on a token of the record, as a target's span gives that. Of a contraction, the first."""
        place = token - self.source.offset
        if self.sentence is self.source.sentence:
            return self.sentence[place]
        return next(word for word in self.sentence if word.span[1] > place)

    def skip(self, reason: str) -> "Draft":
        """A draft that a build will skip, and count under this reason."""
        return self if self.problem else replace(self, problem=reason)

    def _with(self, pieces: Iterable[Piece]) -> "Draft":
        return Draft(self.source, tuple(pieces), self.problem, self.edit, self.is_also_right)

    def _runs(self, words: Words) -> list[range] | None:
        """Where some words stand among the pieces. None if one is gone, or is only a part of a token."""
        chosen = {word.index for word in _listed(words)}
        tokens = {token for index in chosen for token in range(*self.sentence[index].span)}
        if self.sentence is not self.source.sentence:
            others = (word for word in self.sentence if word.index not in chosen)
            if any(word.span[0] in tokens for word in others):
                return None
        places = [place for place, piece in enumerate(self.pieces) if piece.word and piece.word.index in tokens]
        if len(places) < len(tokens) or not places:
            return None
        runs = [list(run) for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0])]
        return [range(run[0][1], run[-1][1] + 1) for run in runs]

    def _cuts_a_word(self, place: int) -> bool:
        """Whether the pieces before and at this place are parts of one word, as in "well-known"."""
        if not 0 < place < len(self.pieces) or self.pieces[place].gap or not self.source.space:
            return False
        before, after = self.pieces[place - 1 : place + 1]
        if before.text in MARKS["joining"] or after.text in MARKS["joining"]:
            return True
        return not (after.closes or before.leads or after.is_mark or before.is_mark or after.text == "not")

    def _whole_runs(self, words: Words) -> list[range] | None:
        runs = self._runs(words)
        is_cut = any(self._cuts_a_word(run.start) or self._cuts_a_word(run.stop) for run in runs or ())
        return None if is_cut else runs

    def _spliced(self, run: range, new: Sequence[Piece]) -> "Draft":
        """With some new pieces in the place of a run. Whatever then opens a sentence gets its capital."""
        pieces = self.pieces
        rest = [*new, *pieces[run.stop :]]
        opening = next((piece for piece in pieces[run.start : max(run.stop, run.start + 1)] if not piece.is_mark), None)
        if opening and opening.opens:
            if not run:
                rest[len(new)] = opening.small(self.source.language)
            first = next((place for place, piece in enumerate(rest) if not piece.is_mark), None)
            if first is not None:
                rest[first] = rest[first].capital()
        return self._with([*pieces[: run.start], *rest])

    def respell(self, word: Word, text: str) -> "Draft":
        """Put this text in the place of a word, with the word's capitals."""
        runs = self._runs(word)
        if not runs:
            return self.skip(INSIDE_A_WORD)
        old = self.pieces[runs[0].start]
        first, *others = new_pieces(_in_case_of(text, old))
        if first.text == old.text and not others:
            return self
        gap = old.gap or (" " if old.closes and not first.closes else "")
        kept = old._replace(text=first.text, gap=gap, is_changed=True)
        return self._with([*self.pieces[: runs[0].start], kept, *others, *self.pieces[runs[0].stop :]])

    def _form(self, word: Word, lemma: str, changes: Mapping[str, str]) -> str | None:
        form = None
        if self.source.language == ENGLISH and (lemma != word.lemma or is_form_of_its_lemma(word)):
            form = english_form(word, lemma, changes)
        return form or self.source.paradigms.form(word, lemma, changes)

    def _other_value(self, word: Word, name: str) -> str:
        others = [value for value in _OPPOSITES.get(name, ()) if value != word.feats.get(name, value)]
        distinct = (value for value in others if self._form(word, word.lemma, {name: value}) not in (None, word.lower))
        return next(distinct, others[0] if others else "")

    def inflect(self, word: Word, lemma: str | None = None, **features: str) -> "Draft":
        """Give a word other features, as in `Number="Plur"` or `Number="other"`, and with `lemma` another lemma too.

        An infinitive that gets a tense becomes finite, and agrees with its subject.
        """
        changes = {name: self._other_value(word, name) if value == OTHER else value for name, value in features.items()}
        wanted = dict(changes)
        if "Tense" in changes and "VerbForm" not in changes and word.feats.get("VerbForm", "Fin") != "Fin":
            subject = phrases.subject_of(self.sentence, word)
            wanted = {
                "VerbForm": "Fin",
                "Mood": "Ind",
                **(phrases.agreement_with(subject) if subject else {}),
            } | changes
        form = self._form(word, (lemma or word.lemma).lower(), wanted) if all(changes.values()) else None
        if form is None:
            return self.skip(NO_FORM)
        changed = {name: value for name, value in changes.items() if word.feats.get(name, value) != value}
        if lemma or not changed:
            return self.respell(word, form)
        if form.lower() == word.lower and self._pieces is None:
            return replace(self, is_also_right=True)
        before = {name: value for name, value in word.feats.items() if name in (*changed, *AGREEING)}
        is_also_right = form.lower() == word.lower or self.source.paradigms.can_have(word.lemma, form, before)
        edit = "+".join(word.feats[name] for name in changed) + "-to-" + "+".join(changed.values())
        return replace(self.respell(word, form), edit=edit, is_also_right=self.is_also_right or is_also_right)

    def replace(self, word: Word, lemma: str) -> "Draft":
        """Put another lemma in the place of a word, in the same form."""
        return self.inflect(word, lemma)

    def _with_its_commas(self, run: range, top: Word) -> range:
        """A run, with the commas that set it off from the rest."""
        pieces = self.pieces
        before = pieces[run.start - 1] if run.start else None
        has_comma_after = run.stop < len(pieces) and pieces[run.stop].text == ","
        if not (before and before.text == ","):
            return range(run.start, run.stop + (has_comma_after and top.index < top.head and top.relation != "nsubj"))
        owner = before.word and self.source.sentence.head(before.word)
        closes_another = owner and owner.index < top.index and owner.index != top.head and owner.relation in _SET_OFF
        if closes_another or (top.index < top.head and top.relation != "amod" and not has_comma_after):
            return range(run.start, run.stop + has_comma_after)
        is_in_a_list = top.relation in ("conj", "amod")
        return range(run.start - 1, run.stop + (has_comma_after and not is_in_a_list))

    def delete(self, words: Words) -> "Draft":
        """Take out a word or a phrase, and the commas that set it off."""
        listed = _listed(words)
        runs = self._whole_runs(listed)
        if not runs:
            return self.skip(INSIDE_A_WORD)
        draft = self
        for run in reversed(runs):
            draft = draft._spliced(draft._with_its_commas(run, _top_of(listed)), [])
        return draft

    def insert(self, text: str, *, before: Words | None = None, after: Words | None = None) -> "Draft":
        """Put some words `before` or `after` a word or a phrase."""
        runs = self._runs(before or after or ())
        place = runs and (runs[0].start if before else runs[-1].stop)
        if not isinstance(place, int) or self._cuts_a_word(place):
            return self.skip(INSIDE_A_WORD)
        return self._spliced(range(place, place), new_pieces(text))

    def swap(self, one: Words, other: Words) -> "Draft":
        """Let two words or phrases change places. An English pronoun takes the case of its new place."""
        tops = [_top_of(_listed(words)) for words in (one, other)]
        draft = self
        for top, old in zip(tops, reversed(tops)):
            if self.source.language == ENGLISH and top.feats.get("Case") in ("Nom", "Acc"):
                draft = draft.inflect(top, top.lemma, Case="Nom" if old.relation == "nsubj" else "Acc")
        return draft._swapped(one, other)

    def _swapped(self, one: Words, other: Words) -> "Draft":
        runs = [*(self._whole_runs(one) or ()), *(self._whole_runs(other) or ())]
        if len(runs) != len((one, other)) or not set(runs[0]).isdisjoint(runs[1]):
            return self.skip("the phrases to swap overlap, are in pieces, or cut a written word")
        first, second = sorted(runs, key=lambda run: run.start)
        small = [piece.small(self.source.language) for piece in self.pieces]
        return self._spliced(second, small[first.start : first.stop])._spliced(first, small[second.start : second.stop])

    def negate(self, verb: Word) -> "Draft":
        """Negate an English clause, with "do" where it needs one. One that is negated already loses its negation."""
        clause = phrases.clause_of(self.sentence, verb)
        finite = phrases.first_verb(clause)
        subject = clause.dependent("nsubj", "expl")
        is_statement = subject and subject.index < finite.index and finite.feats.get("VerbForm") == "Fin"
        if self.source.language != ENGLISH or not is_statement or finite.lower == "ai":
            return self.skip("only an English statement with a subject can be negated")
        tense = {name: finite.feats[name] for name in ("Tense", "Number", "Person") if name in finite.feats}
        negation = phrases.negation_of(clause)
        if negation and finite.lemma == "do" and finite is not clause:
            return self.delete([finite, negation]).inflect(clause, clause.lemma, VerbForm="Fin", Mood="Ind", **tense)
        if negation:
            return self.delete(negation)
        if finite is not clause or finite.lemma == "be":
            return self.insert("not", after=finite)
        return self.inflect(clause, clause.lemma, VerbForm="Inf").insert(
            f"{self._form(clause, 'do', {})} not", before=clause
        )

    def only(self, words: Words) -> "Draft":
        """Just these words, as they would stand inside a sentence. It can fill a slot of a template."""
        runs = self._whole_runs(words)
        if not runs:
            return self.skip(INSIDE_A_WORD)
        pieces = self.pieces
        # Words that were inserted between two of them stay.
        between = (range(one.stop, other.start) for one, other in pairwise(runs))
        inserted = [run for run in between if all(pieces[place].word is None for place in run)]
        places = sorted(place for run in (*runs, *inserted) for place in run)
        first, *others = (pieces[place] for place in places)
        if phrases.ends_in_an_aside(self.sentence, _listed(words)):
            others += new_pieces(",")
        return self._with([first.small(self.source.language), *others])

    def features_from(self, features: Mapping[str, str], named: Mapping[str, object]) -> dict[str, str]:
        """The features, with each value such as V.Tense looked up in a named word or in its auxiliary."""
        found = dict(features)
        for name, value in features.items():
            owner, _, feature = value.partition(".")
            word = named.get(owner) if feature else None
            if isinstance(word, Word):
                found[name] = word.feats.get(feature) or phrases.first_verb(word).feats.get(feature, "")
        return found

    def _filling(self, slot: Slot, named: Mapping[str, "Words | Draft"]) -> "Draft":
        if slot.name not in named:
            raise unknown_name("word", slot.name, named)
        value = named[slot.name]
        if not isinstance(value, Word):
            return value if isinstance(value, Draft) else self.only(value)
        top = self.sentence[value.index]
        features = self.features_from(slot.features, named)
        if features.keys() == {"Case"} and self.source.language == ENGLISH and "Case" not in top.feats:
            features = {}  # Of English words, only some pronouns show their case.
        head = phrases.first_verb(top) if slot.extent in ("clause", "sentence") else top
        if slot.extent == "sentence" and not features and head.feats.get("VerbForm", "Fin") != "Fin":
            return self.skip("the clause has no tense, and so is no sentence")
        if features and (top.dependent("conj") or (head is top and phrases.negation_of(top))):
            return self.skip("a conjoined or negated phrase cannot be inflected")
        return (self.inflect(head, **features) if features else self).only(phrases.EXTENTS[slot.extent](top))

    def fill(self, template: str, **named: "Words | Draft") -> "Draft":
        """A new sentence from a template, such as "{S:subtree} {E:clause, Tense=V.Tense}.".

        Args:
            template: words of its own, and slots. The manual's page on pairs describes those.
            **named: for each name in it, a word, a phrase, or a draft that `only` gave.
        """
        pieces: list[Piece] = []
        problem = self.problem
        for part in read_template(template):
            if isinstance(part, Slot):
                filling = self._filling(part, named)
                problem = problem or filling.problem
                pieces += filling.pieces
            else:
                pieces += new_pieces(part)
        first = next((place for place, piece in enumerate(pieces) if not piece.is_mark), None)
        if first is not None and not self.source.text[0].islower():
            pieces[first] = pieces[first].capital()
        return Draft(self.source, tuple(pieces), problem)
