"""The roles that `srl` and `semgraph` stand on."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, TypeAdapter, model_validator

from recast.annotation.sentence import Role
from recast.core.config import Name, Usage
from recast.core.json_rows import Json
from recast.models.encoder import DeviceOptions
from recast.parsing.roles import ENCODER, LEARNED, RULES, SHIPPED, labeller_encoder, labeller_identity, roles_of
from recast.tasks.options import TaskOptions
from recast.tasks.task import Item


class RoleOptions(TaskOptions):
    """The options of the tasks that stand on semantic roles."""

    roles: Annotated[Name, Usage(metavar="learned|encoder|rules|FILE", path=True)] = Field(
        default=LEARNED,
        description="What finds the semantic roles that the source does not give. "
        "With --accurate the default is encoder.",
    )

    @model_validator(mode="before")
    @classmethod
    def _follow_accurate(cls, given: Json) -> Json:
        is_accurate = TypeAdapter(bool).validate_python(given.get("accurate", False))
        return {"roles": ENCODER} | given if is_accurate else given

    @model_validator(mode="after")
    def _find_labeller(self) -> Self:
        labeller_identity(self.roles)
        return self


def _models(labeller: str, options: DeviceOptions) -> dict[str, Json]:
    name = "recast's role labeller" if labeller in SHIPPED else Path(labeller).name
    models = {name: {"revision": labeller_identity(labeller)}}
    if pinned := labeller_encoder(labeller, options):
        encoder, _, revision = pinned.partition("@")
        models[encoder] = {"revision": revision}
    return models


def item_roles(items: Sequence[Item]) -> Iterator[list[list[Role]]]:
    """For each item, the roles of each of its sentences."""
    options = items[0].options
    device = DeviceOptions.among(options)
    sentences = [sentence for item in items for sentence in item.sentences]
    found = iter(roles_of(sentences, options.roles, cache=options.cache, options=device))
    models = _models(options.roles, device)
    for item in items:
        if options.roles != RULES and any(sentence.roles is None for sentence in item.sentences):
            item.models.update(models)
        yield [next(found) for _ in item.sentences]
