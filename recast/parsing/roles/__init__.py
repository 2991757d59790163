"""Semantic roles: given with the input, found by the learned labeller, or read off the tree by rule."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from recast.annotation.sentence import Role, Sentence
from recast.core.errors import InputError
from recast.core.identity import Stage, identity_of
from recast.models.encoder import DeviceOptions
from recast.models.pinned import ACCURATE_ENCODER, pinned
from recast.parsing.learned import shipped
from recast.parsing.roles.rules import rule_roles
from recast.parsing.roles.scales import with_scales
from recast.parsing.roles.sharing import with_implied
from recast.storage.cache import remembered
from recast.storage.hashes import file_hash

ROLES = Stage("roles", 3)  # With the shipped weights.
LEARNED = "learned"
ENCODER = "encoder"
RULES = "rules"
SHIPPED = {LEARNED: shipped.ROLES, ENCODER: shipped.ACCURATE_ROLES}
_ON_CPU = DeviceOptions()


@lru_cache(maxsize=8)
def _identity(labeller: str, _written: int) -> str:
    return identity_of(ROLES, labeller if labeller in (*SHIPPED, RULES) else file_hash(Path(labeller)))


def labeller_identity(labeller: str) -> str:
    """`labeller` is "learned", "encoder", "rules", or the file of a model that `train_role_model` wrote."""
    if labeller in (*SHIPPED, RULES):
        return _identity(labeller, 0)
    if not Path(labeller).is_file():
        raise InputError(
            f"--roles {labeller}: give {LEARNED}, {ENCODER}, {RULES}, or a file that `recast roles train` wrote"
        )
    return _identity(labeller, Path(labeller).stat().st_mtime_ns)


def _network(labeller: str, options: DeviceOptions) -> Any:
    return shipped.load_labeller(SHIPPED.get(labeller, Path(labeller)), options, labeller_identity(labeller))


def labeller_encoder(labeller: str, options: DeviceOptions = _ON_CPU) -> str | None:
    """NAME@REVISION of the transformer whose vectors it reads."""
    if labeller in (LEARNED, RULES):
        return None
    if labeller == ENCODER:
        return pinned(ACCURATE_ENCODER)
    context = _network(labeller, options).shape.context
    return context.encoder if context else None


def roles_of(
    sentences: Sequence[Sentence], labeller: str = LEARNED, *, cache: bool = False, options: DeviceOptions = _ON_CPU
) -> list[list[Role]]:
    """Each sentence's roles. Those that came with it win.

    Args:
        sentences: parsed ones.
        labeller: the learned one, the rules, or the file of a trained model.
        cache: keep a model's answers, and use those that were kept.
        options: where a model runs.
    """
    if labeller == RULES:
        return [rule_roles(sentence) if sentence.roles is None else sentence.roles for sentence in sentences]
    unlabelled = [sentence for sentence in sentences if sentence.roles is None]
    find = _remembered_roles if cache else _learned_roles
    found = iter(find(unlabelled, labeller, options))
    return [next(found) if sentence.roles is None else sentence.roles for sentence in sentences]


def _learned_roles(sentences: Sequence[Sentence], labeller: str, options: DeviceOptions) -> list[list[Role]]:
    """With --accurate, the parser has already asked the labeller that reads the encoder."""
    if not sentences:
        return []
    if labeller == ENCODER and all(sentence.found_roles is not None for sentence in sentences):
        labelled = [sentence.found_roles or [] for sentence in sentences]
    else:
        labelled = _network(labeller, options).predict(sentences)
    if labeller not in SHIPPED:  # A user's own model may follow another scheme.
        return labelled
    return [with_scales(sentence, with_implied(sentence, roles)) for sentence, roles in zip(sentences, labelled)]


def _remembered_roles(sentences: Sequence[Sentence], labeller: str, options: DeviceOptions) -> list[list[Role]]:
    keys = [sentence.dumps() for sentence in sentences]
    by_key = dict(zip(keys, sentences))

    def rows_of(missing: list[str]) -> list[Any]:
        labelled = _learned_roles([by_key[key] for key in missing], labeller, options)
        return [[list(role) for role in roles] for roles in labelled]

    found = remembered(identity_of(labeller_identity(labeller), options.recorded()), by_key, rows_of)
    return [list(map(Role.from_row, found[key])) for key in keys]


def semantic_roles(sentence: Sentence, *, labeller: str = LEARNED) -> list[Role]:
    """The semantic roles of a parsed sentence. Those that came with it win.

    Args:
        sentence: from a parser, or from `item.sentences`.
        labeller: "learned", "encoder", "rules", or the file of a model that `train_role_model` wrote.

    Returns:
        A Role for each argument of each predicate.
    """
    return roles_of([sentence], labeller)[0]
