"""`build --pairs`: its options, and what a task's rewrite needs before the first row."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version
from itertools import chain, islice
from typing import Annotated

from pydantic import Field

from recast.annotation.examples import Example
from recast.annotation.sentence import Sentence
from recast.building.outcomes import Parses, Rewrite
from recast.core.config import Config, Usage
from recast.core.errors import InputError
from recast.core.identity import identity_of
from recast.core.languages import ENGLISH
from recast.core.user_code import user_code_hash
from recast.rewriting import REWRITING
from recast.rewriting.paradigms import Paradigms
from recast.tasks.options import FileOption, FileText
from recast.tasks.rewriting import Rewriting, pairs_of
from recast.tasks.task import Task

Parsing = Callable[[list[Example]], Iterable[tuple[list[Example], Parses]]]


def _as_conllu(sentence: Sentence) -> str:
    lines = []
    for word in sentence:
        features = "|".join(f"{name}={value}" for name, value in word.feats.items())
        cells = word.index + 1, word.form, word.lemma, word.upos, "_", features, word.head + 1, word.deprel, "_"
        lines.append("\t".join(map(str, cells)))
    return "\n".join(lines)


class PairOptions(Config):
    """The options that ask for pairs."""

    pairs: bool = Field(default=False, description="Also rewrite the sentences into minimal pairs or NLI pairs.")
    unimorph: Annotated[FileOption, Usage(metavar="FILE", path=True)] = Field(
        default=None, description="With --pairs: more forms of the language's words, in UniMorph's format."
    )


class PairMaker:
    """A task's rewrite, and the forms of words that it may use. A task without one is refused."""

    def __init__(self, task: Task, options: PairOptions) -> None:
        rewriting = task.ability(Rewriting)
        if not rewriting:
            raise InputError(
                f"{task.schema.name} has no rewrite, so it makes no pairs; give one of its rules `pairs`, "
                "or in Python a function `rewrite`"
            )
        self.rewriting = rewriting
        self._unimorph = options.unimorph
        self._paradigms: dict[str, Paradigms] = defaultdict(Paradigms)

    @classmethod
    def asked_for(cls, task: Task, options: PairOptions) -> "PairMaker | None":
        """None unless the options ask for pairs."""
        if options.unimorph and not options.pairs:
            raise InputError("--unimorph gives the forms for --pairs, so pass that too")
        return cls(task, options) if options.pairs else None

    def identity(self) -> str:
        """A hash of the code and the libraries that make the pairs."""
        code = self.rewriting.version, user_code_hash(self.rewriting.rewrite)
        return identity_of(REWRITING, code, version("lemminflect"), version("wordfreq"))

    def learning_forms(self, examples: Iterable[Example], parse: Parsing) -> Iterable[Example]:
        """The same examples. A treebank is read whole first: any of its trees may show a needed form.

        So is plain text in a language other than English, whose trees `parse` gives.
        """
        stream = iter(examples)
        read = list(islice(stream, 1))
        if read and (read[0].conllu or read[0].language not in (None, ENGLISH)):
            read += stream
        for example in read:
            paradigms = self._paradigms[example.language or ENGLISH]
            if example.conllu:
                paradigms.add_tree(example.conllu)
        foreign = [example for example in read if example.language not in (None, ENGLISH) and not example.conllu]
        for chunk, parses in parse(foreign):
            self._add_parsed_forms(chunk, parses)
        if isinstance(self._unimorph, FileText):
            if len(self._paradigms) > 1:
                raise InputError("--unimorph has the forms of one language, and the sources are in several")
            for paradigms in self._paradigms.values():
                paradigms.add_unimorph(self._unimorph, self._unimorph.name)
        return chain(read, stream)

    def _add_parsed_forms(self, examples: list[Example], parses: Parses) -> None:
        for example in examples:
            for stored in map(parses.get, example.texts):
                if isinstance(stored, str):  # Any other row was screened out, or crashed the parser.
                    self._paradigms[str(example.language)].add_tree(_as_conllu(Sentence.loads(stored)))

    @property
    def rewrite(self) -> Rewrite:
        """The function that makes the pairs of one record."""
        return partial(pairs_of, self.rewriting, self._paradigms)
