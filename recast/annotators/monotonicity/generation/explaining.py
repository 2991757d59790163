"""Why a generated record has its marks, in words."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from recast.annotation.records import Record
from recast.annotators.monotonicity.generation.dataset import redraw
from recast.annotators.monotonicity.generation.prover import Individuals, Prover
from recast.tasks.generation import GenerationOptions


def _as_set(members: Sequence[Individuals]) -> str:
    """Such as {A C}, or {A>B C>A} for a verb with an object."""
    named = [">".join(ascii_uppercase[individual] for individual in member) for member in members]
    return "{" + " ".join(named) + "}"


def explain(record: Record, options: GenerationOptions) -> Iterator[str]:
    """For each word, the direction that is proved, and for the first word of each mark a countermodel to the other."""
    draw = redraw(record, options)
    bound = draw.grammar.bound
    prover = Prover(draw.formula, bound)
    word_of = {token.predicate: token.form for token in draw.tokens if token.predicate}
    shown_marks = set()
    for target in record.targets:
        predicate = draw.tokens[target.span1[0]].predicate or ""
        word = word_of[predicate]
        for change in ("widening", "narrowing"):
            models = prover.countermodel(predicate, wider=change == "widening")
            if not models:
                yield f"{word}: {change} keeps the sentence true in every model of {bound} individuals"
            elif target.label not in shown_marks:
                before, after = models
                world = ", ".join(
                    f"{word_of.get(name, '(the rest of an operator)')} {_as_set(members)}"
                    for name, members in before.items()
                )
                yield f"{word}: true where {world}; false after {change} it to {_as_set(after[predicate])}"
        shown_marks.add(target.label)
