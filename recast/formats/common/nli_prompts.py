"""How a causal language model is asked about an NLI pair, by `behave` and in an export."""

from collections.abc import Mapping

from recast.annotation.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILED

PROMPTS = (
    "Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis?",
    "Suppose this is true: {premise}\nConsider this claim: {hypothesis}\nMust the claim be true as well?",
    "{premise}\nQuestion: Given that, is the following statement true? {hypothesis}",
)
TWO_ANSWERS = {ENTAILMENT: "Yes", NOT_ENTAILED: "No"}
THREE_ANSWERS = {ENTAILMENT: "Yes", CONTRADICTION: "No", NEUTRAL: "Maybe"}
PLAIN_ENDING = "\nAnswer:"  # for a model that has no chat template


def with_its_answers(question: str, answers: Mapping[str, str]) -> str:
    """A prompt, followed by "Answer Yes or No." or the like."""
    *others, last = answers.values()
    return f"{question} Answer {', '.join(others)} or {last}."
