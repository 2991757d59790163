"""`draft`: one sentence, parsed and ready to be rewritten."""

from recast.annotation.examples import Example
from recast.core.errors import InputError
from recast.core.progress import silent
from recast.parsing.normalising import parse_normalised
from recast.parsing.parser import load_parser
from recast.rewriting.draft import Draft
from recast.sources.reader import unusable
from recast.tasks.rewriting import drafts_of
from recast.tasks.task import Item


def draft(text: str) -> Draft:
    """Parse an English sentence, to try rewrites on it.

    Example:
        >>> draft = recast.draft("She did not see him.")
        >>> she, _, _, see, him, _ = draft.sentence
        >>> draft.negate(see).swap(she, him).text
        'He saw her.'
    """
    example = Example("1", (" ".join(text.split()),))
    if rejection := unusable(example):
        raise InputError(rejection.detail)
    parser = load_parser()
    parser.prepare(silent)
    return next(drafts_of(Item(example, parse_normalised(parser, example.texts)), {}))
