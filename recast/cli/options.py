"""A command's flags, made from the configs that declare them."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click
from click.core import ParameterSource
from typing_extensions import override

from recast.cli.headings import HEADINGS, heading_of
from recast.core.config import Config
from recast.core.json_rows import Json
from recast.formats import formats_for
from recast.formats.common.format import Use
from recast.tasks.registry import builtin_tasks, load_task, task_names
from recast.tasks.task import Task

OfTask = Callable[[Task], type[Config] | None]


def key_values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    """A callback that makes a dict of a repeated flag's values, each of the form NAME=VALUE."""
    values = {}
    for pair in pairs:
        name, sign, value = pair.partition("=")
        if not sign:
            raise click.BadParameter(f"{pair!r} is not of the form NAME=VALUE")
        values[name.strip()] = value
    return values


def lower_key_values(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    """The same as `key_values`, with the names in lower case."""
    return {name.lower(): value for name, value in key_values(context, option, pairs).items()}


def _with_commas(_context: click.Context, _option: click.Parameter, value: str | None) -> list[str]:
    return [name.strip() for name in (value or "").split(",") if name.strip()]


def _first_type(annotation: Any) -> Any:
    """The annotation itself or, of a union, its first type other than None."""
    if get_origin(annotation) not in (Union, UnionType):
        return annotation
    return next(member for member in get_args(annotation) if member is not NoneType)


def _click_type(kind: Any) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    return kind if kind in (int, float) else str


def _flag(config: type[Config], name: str) -> click.Option:
    """The flag for one field of a config."""
    declared = config.model_fields[name]
    usage = config.usage(name)
    flag = usage.flag or f"--{name.replace('_', '-')}"
    kind = _first_type(declared.annotation)
    settings: Json = {"help": declared.description, "metavar": usage.metavar}
    if kind is bool:
        spelling = f"{flag}/--no-{flag.removeprefix('--')}" if declared.default else flag
        return click.Option([spelling, name], is_flag=True, default=declared.default, **settings)
    if usage.commas:
        return click.Option([flag, name], callback=_with_commas, **settings)
    if get_origin(kind) is dict:
        return click.Option([flag, name], multiple=True, callback=lower_key_values, **settings)
    multiple = get_origin(kind) is tuple
    if multiple:
        kind = get_args(kind)[0]
        settings["help"] = f"{declared.description} May be repeated."
    return click.Option([flag, name], type=_click_type(kind), multiple=multiple, default=declared.default, **settings)


class Configured(click.Command):
    """A command whose flags come from configs. Its callback gets only those of their options that the user gave.

    Args:
        configs: is called when the command is used, so that `recast --help` loads no task.
        settable: add `--set`, which reaches the options of another package's component.
        of_task: for a command that takes a task, gives the config of that task's options, or None if it has none.
            The flags of every built-in task are taken, but `--help` lists only those of the task that is named.
        formats: `--help` lists the formats that serve any of these uses.
    """

    _params: list[click.Parameter]
    _has_declared: bool

    def __init__(
        self,
        *arguments: Any,
        configs: Callable[[], Iterable[type[Config]]],
        settable: bool = False,
        of_task: OfTask | None = None,
        formats: tuple[Use, ...] = (),
        **more: Any,
    ) -> None:
        self._configs = configs
        self._settable = settable
        self._of_task = of_task
        self._format_uses = formats
        super().__init__(*arguments, **more)

    @cached_property
    def _declared(self) -> list[click.Parameter]:
        """The configs' flags. Where two configs have an option, the first declares it."""
        owners: dict[str, type[Config]] = {}
        of_tasks = map(self._of_task, builtin_tasks()) if self._of_task else ()
        for config in (*self._configs(), *filter(None, of_tasks)):
            for name in config.model_fields:
                owners.setdefault(name, config)
        flags: list[click.Parameter] = [_flag(config, name) for name, config in owners.items()]
        if self._settable:
            about = "An option of your own task, or of another package's component. May be repeated."
            flags.append(click.Option(["--set"], multiple=True, callback=key_values, metavar="NAME=VALUE", help=about))
        return flags

    @property
    def params(self) -> list[click.Parameter]:
        """The command's own parameters, and then the configs' flags."""
        if not self._has_declared:
            self._params = self._params + self._declared
            self._has_declared = True
        return self._params

    @params.setter
    def params(self, params: list[click.Parameter]) -> None:
        self._params = params
        self._has_declared = False

    @override
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)  # Click shows the help before it has read the task's name.
        return super().parse_args(ctx, args)

    def _format_task_options(self, ctx: click.Context, formatter: click.HelpFormatter, shared: set[str]) -> None:
        name = next((word for word in ctx.meta.get("arguments", ()) if word in task_names()), None)
        if name is None or not self._of_task:
            formatter.write_paragraph()
            formatter.write_text(f"`recast {self.name} TASK --help` also lists that task's own options.")
            return
        config = self._of_task(load_task(name))
        flags = [_flag(config, option) for option in config.model_fields if option not in shared] if config else []
        if flags:
            with formatter.section(f"Options of {name}"):
                formatter.write_dl([row for flag in flags if (row := flag.get_help_record(ctx))])

    @override
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shared = {"set", *(name for config in self._configs() for name in config.model_fields)}
        of_tasks = {flag.name for flag in self._declared} - shared
        by_heading = defaultdict(list)
        for param in self.get_params(ctx):
            row = param.get_help_record(ctx) if isinstance(param, click.Option) else None
            if row and param.name not in of_tasks:
                by_heading[heading_of(param)].append(row)
        for heading in HEADINGS:
            if by_heading[heading]:
                with formatter.section(heading):
                    formatter.write_dl(by_heading[heading])
        if self._of_task:
            self._format_task_options(ctx, formatter, shared)
        if self._format_uses:
            described = {one.name: inspect.getdoc(one) or "" for one in formats_for(*self._format_uses)}
            with formatter.section("Formats"):
                formatter.write_dl([(name, described[name].partition("\n")[0]) for name in sorted(described)])

    @override
    def invoke(self, ctx: click.Context) -> Any:
        further = ctx.params.pop("set", {})
        for name in (str(flag.name) for flag in self._declared):
            if ctx.get_parameter_source(name) is ParameterSource.DEFAULT:
                ctx.params.pop(name, None)
        ctx.params |= {name.replace("-", "_"): value for name, value in further.items()}
        return super().invoke(ctx)


def command(
    *configs: type[Config],
    more: Callable[[], Iterable[type[Config]]] = tuple,
    name: str | None = None,
    settable: bool = False,
    of_task: OfTask | None = None,
    formats: tuple[Use, ...] = (),
) -> Any:
    """A decorator that makes a `Configured` command.

    Args:
        *configs: their options become its flags.
        more: gives further configs, when they are first needed.
        name: of the command, if not the function's.
        settable: whether it also takes `--set`.
        of_task: gives the config of the task that it is called with.
        formats: its help lists the formats that serve any of these uses.
    """
    return click.command(
        name, cls=Configured, configs=lambda: (*configs, *more()), settable=settable, of_task=of_task, formats=formats
    )
