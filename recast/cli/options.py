"""A command's flags, made from the configs that declare them."""

from collections.abc import Callable, Iterable
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click
from click.core import ParameterSource

from recast.core.config import Config
from recast.core.records import Json

_SIMPLE: dict[Any, Any] = {int: int, float: float, str: str}


def key_values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{wrong[0]!r} is not of the form NAME=VALUE")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def lower_key_values(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    return {name.lower(): value for name, value in key_values(context, option, pairs).items()}


def _with_commas(_context: click.Context, _option: click.Parameter, value: str | None) -> list[str]:
    return [name.strip() for name in (value or "").split(",") if name.strip()]


def _kind(annotation: Any) -> Any:
    """An optional value's own type; of several types, the first."""
    is_union = get_origin(annotation) in (Union, UnionType)
    return next(own for own in get_args(annotation) if own is not NoneType) if is_union else annotation


def _flag(config: type[Config], name: str) -> click.Option:
    declared, usage = config.model_fields[name], config.usage(name)
    flag, kind = usage.flag or f"--{name.replace('_', '-')}", _kind(declared.annotation)
    settings: Json = {"help": declared.description, "metavar": usage.metavar}
    if kind is bool:
        return click.Option(
            [f"{flag}/--no-{flag[2:]}" if declared.default else flag, name],
            is_flag=True,
            default=declared.default,
            **settings,
        )
    if usage.commas:
        return click.Option([flag, name], callback=_with_commas, **settings)
    if get_origin(kind) is dict:
        return click.Option([flag, name], multiple=True, callback=lower_key_values, **settings)
    if multiple := get_origin(kind) is tuple:
        kind, settings["help"] = get_args(kind)[0], f"{declared.description} May be repeated."
    choice = click.Choice(get_args(kind)) if get_origin(kind) is Literal else _SIMPLE.get(kind, str)
    return click.Option([flag, name], type=choice, multiple=multiple, default=declared.default, **settings)


class Configured(click.Command):
    """Its callback gets, among its keywords, only those of the configs' options that the user gave.

    `configs` is called when the command is used, so that `recast --help` loads no task. `--set` reaches the options of
    another package's component.
    """

    _own: list[click.Parameter]
    _complete: bool

    def __init__(
        self, *arguments: Any, configs: Callable[[], Iterable[type[Config]]], settable: bool = False, **more: Any
    ) -> None:
        self._configs, self._settable = configs, settable
        super().__init__(*arguments, **more)

    @cached_property
    def _declared(self) -> list[click.Parameter]:
        owners: dict[str, type[Config]] = {}
        for config in self._configs():
            owners |= {name: config for name in config.model_fields if name not in owners}
        flags: list[click.Parameter] = [_flag(config, name) for name, config in owners.items()]
        about = "An option of your own task, or of another package's component. May be repeated."
        return flags + (
            [click.Option(["--set"], multiple=True, callback=key_values, metavar="NAME=VALUE", help=about)]
            if self._settable
            else []
        )

    @property
    def params(self) -> list[click.Parameter]:
        if not self._complete:
            self._own, self._complete = self._own + self._declared, True
        return self._own

    @params.setter
    def params(self, own: list[click.Parameter]) -> None:
        self._own, self._complete = own, False

    def invoke(self, ctx: click.Context) -> Any:
        further = ctx.params.get("set", {})
        for name in (str(flag.name) for flag in self._declared):
            if name == "set" or ctx.get_parameter_source(name) is ParameterSource.DEFAULT:
                del ctx.params[name]
        ctx.params |= {name.replace("-", "_"): value for name, value in further.items()}
        return super().invoke(ctx)


def command(
    *configs: type[Config],
    more: Callable[[], Iterable[type[Config]]] = tuple,
    name: str | None = None,
    settable: bool = False,
) -> Any:
    return click.command(name, cls=Configured, configs=lambda: (*configs, *more()), settable=settable)
