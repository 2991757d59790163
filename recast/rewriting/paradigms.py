"""The forms of a language's words, as its treebank shows them and as a UniMorph file lists them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from recast.annotation.sentence import Word
from recast.core.errors import InputError

Features = Mapping[str, str]
AGREEING = ("Number", "Person", "Gender")
_LEAST_SUBJECTS = 10  # with one value, before their verbs say anything of the language
_FREE_SHARE = 0.15  # Where so many such subjects have a verb with another value, that is no slip.
_UNIMORPH_COLUMNS = 3
# A plural often shows no gender, so a form may lack these and still be the same form of the paradigm.
_OPTIONAL = frozenset({"Gender", "Animacy"})
_UNIMORPH_TAGS = {
    "Number": "SG:Sing PL:Plur DU:Dual",
    "Person": "1:1 2:2 3:3",
    "Gender": "MASC:Masc FEM:Fem NEUT:Neut",
    "Tense": "PRS:Pres PST:Past FUT:Fut",
    "Mood": "IND:Ind SBJV:Sub IMP:Imp COND:Cnd",
    "VerbForm": "NFIN:Inf V.PTCP:Part",
    "Case": "NOM:Nom ACC:Acc DAT:Dat GEN:Gen INS:Ins ABL:Abl VOC:Voc ERG:Erg ABS:Abs",
    "Degree": "CMPR:Cmp SPRL:Sup",
}
_FEATURE_OF_TAG = {
    pair.partition(":")[0]: (name, pair.partition(":")[2])
    for name, pairs in _UNIMORPH_TAGS.items()
    for pair in pairs.split()
}


class Reading(NamedTuple):
    """One form of a lemma, in lower case, with one set of features."""

    form: str
    features: Features


@lru_cache(maxsize=20_000)
def _treebank_features(cell: str) -> Features:
    return dict(pair.split("=", 1) for pair in cell.split("|") if "=" in pair)


@lru_cache(maxsize=20_000)
def _unimorph_features(tags: str) -> Features:
    """A tag that Universal Dependencies has no name for still tells one form from another."""
    return dict(_FEATURE_OF_TAG.get(tag, (tag, "Yes")) for tag in tags.split(";"))


def _are_compatible(one: Features, other: Features) -> bool:
    """Whether no feature rules the other out. A value such as Acc,Nom allows either."""
    return all(not set(one[name].split(",")).isdisjoint(other[name].split(",")) for name in one.keys() & other.keys())


def _is_same_cell(found: Features, wanted: Features, changed: Iterable[str]) -> bool:
    return found.keys() ^ wanted.keys() <= _OPTIONAL.difference(changed) and _are_compatible(found, wanted)


class Paradigms:
    """What is known of one language's inflection. `add_tree` and `add_unimorph` fill it."""

    def __init__(self) -> None:
        self._attested: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._listed: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._agreement: dict[tuple, Counter[str]] = defaultdict(Counter)

    def add_unimorph(self, text: str, name: str) -> None:
        """Take in a UniMorph file, which has a lemma, a form and its tags on each line. `name` is for an error."""
        for number, line in enumerate(text.splitlines(), 1):
            cells = line.strip().split("\t")
            if len(cells) < _UNIMORPH_COLUMNS and line.strip():
                raise InputError(f"{name}:{number}: a line of UniMorph has a lemma, a form and tags, with tabs between")
            if line.strip() and " " not in cells[1]:
                self._listed[cells[0].lower()].append((cells[1].lower(), cells[2]))

    def add_tree(self, conllu: str) -> None:
        """Take in one sentence's lines of CoNLL-U."""
        rows = [line.split("\t", 8) for line in conllu.split("\n")]
        verbs = defaultdict(list)  # by the head of their clause
        subjects = []
        counted = set()  # heads with a conjunct or a numeral, whose own features may not be their phrase's
        for number, form, lemma, upos, _, cell, head, relation, _ in rows:
            if "Typo=" not in cell:
                self._attested[lemma.lower()][form.lower(), cell] += 1
            if upos in ("VERB", "AUX"):
                verbs[head if relation.startswith(("aux", "cop")) else number].append((number, cell))
            elif relation.startswith("nsubj"):
                subjects.append((number, cell, head))
            elif relation.startswith(("conj", "nummod")):
                counted.add(head)
        for number, cell, head in subjects:
            for place, verb_cell in verbs[head] if number not in counted else ():
                self._add_agreement(_treebank_features(cell), _treebank_features(verb_cell), int(number) < int(place))

    def _add_agreement(self, subject: Features, verb: Features, subject_is_first: bool) -> None:
        for name in AGREEING:
            if name in subject and name in verb:
                self._agreement[name, subject[name], subject_is_first, "Person" in verb][verb[name]] += 1

    def lets_differ(self, subject: Word, verb: Word, feature: str, value: str) -> bool:
        """Whether the treebank often gives a verb this value with such a subject, as Turkish may a singular."""
        setting = feature, subject.feats.get(feature), subject.index < verb.index, "Person" in verb.feats
        counts = self._agreement.get(setting, Counter())
        return counts.total() >= _LEAST_SUBJECTS and counts[value] >= _FREE_SHARE * counts.total()

    @cached_property
    def frequencies(self) -> dict[str, float]:
        """The share of the treebank's words that each form has."""
        counts: Counter[str] = Counter()
        for readings in self._attested.values():
            for (form, _), count in readings.items():
                counts[form] += count
        total = counts.total()
        return {form: count / total for form, count in counts.items()}

    def _tables(self, lemma: str) -> tuple[list[Reading], list[Reading]]:
        """The treebank's readings of a lemma, with the commonest first, and UniMorph's."""
        attested = self._attested.get(lemma, Counter()).most_common()
        return (
            [Reading(form, _treebank_features(cell)) for (form, cell), _ in attested],
            [Reading(form, _unimorph_features(tags)) for form, tags in self._listed.get(lemma, ())],
        )

    def form(self, word: Word, lemma: str, changes: Features) -> str | None:
        """The form of a lemma that has a word's features, with some changed. None if no one form is known."""
        attested, listed = self._tables(lemma)
        # UniMorph has its own features, so the word's are those of the lines that list its form.
        own = [one for one in self._tables(word.lemma)[1] if one.form == word.lower]
        listed_features = [one.features for one in own if _are_compatible(one.features, word.feats)]
        for readings, starts in ((attested, [word.feats]), (listed, listed_features)):
            forms = set()
            for start in starts:
                fitting = (one.form for one in readings if _is_same_cell(one.features, {**start, **changes}, changes))
                forms.add(next(fitting, None))
            if len(forms) == 1 and None not in forms:
                return forms.pop()
        return None

    def can_have(self, lemma: str, form: str, features: Features) -> bool:
        """Whether this form of the lemma is known to have all these features, in any of its readings."""
        readings = (one for table in self._tables(lemma) for one in table if one.form == form)
        return any(
            features.keys() <= one.features.keys() and _are_compatible(one.features, features) for one in readings
        )
