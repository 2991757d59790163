"""Refusing an argument of the wrong type, by the annotations of the function that gets it.

It is more lenient than a type checker: a tuple does for a list, and numpy's numbers do for Python's.
"""

import inspect
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from typing_extensions import get_protocol_members, is_protocol

from recast.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
_WIDER: dict[type, type] = {int: numbers.Integral, float: numbers.Real, Path: os.PathLike}
_NAMES: dict[Any, str] = {Path: "a path", NoneType: "None", Mapping: "a dict", Callable: "a function"}


def _choices(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _fits(value: Any, hint: Any) -> bool:
    return any(_fits_one(value, choice) for choice in _choices(hint))


def _fits_one(value: Any, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    inner = get_args(hint)
    if kind is Literal:
        return any(isinstance(value, type(choice)) for choice in inner)  # The function names the choices.
    if kind is Any or not isinstance(kind, type):
        return True
    if kind is bool:
        return value is None or isinstance(value, int) or type(value).__name__.startswith("bool")
    if inner and issubclass(kind, Mapping):
        return isinstance(value, Mapping) and all(_fits(one, inner[1]) for one in value.values())
    if inner and issubclass(kind, Iterable):
        if isinstance(value, Iterator):  # Looking into a generator would use it up.
            return True
        return isinstance(value, Iterable) and (kind is tuple or all(_fits(one, inner[0]) for one in value))
    if is_protocol(kind):
        return all(hasattr(value, member) for member in get_protocol_members(kind))
    return isinstance(value, _WIDER.get(kind, kind))


def _class_name(kind: type) -> str:
    name = getattr(kind, "called", kind.__name__)
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"


def _wanted(hint: Any) -> str:
    """An annotation in words, as in "a str, a path or a list of those"."""
    names: list[str] = []
    for choice in _choices(hint):
        kind = get_origin(choice) or choice
        if kind is Literal:
            names += map(repr, get_args(choice))
        elif kind in _NAMES or not get_args(choice):
            names.append(_NAMES.get(kind) or _class_name(kind))
        else:
            of_items = _choices(get_args(choice)[0])
            is_of_those = set(of_items) <= set(_choices(hint))
            names.append("a list of those" if is_of_those else f"a list of {_class_name(of_items[0]).split()[-1]}")
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def _given(value: Any) -> str:
    if isinstance(value, list | tuple) and value:
        kinds = dict.fromkeys(type(one).__name__ for one in value)
        return f"{_class_name(type(value))} of {' and '.join(kinds)}"
    return _NAMES.get(type(value)) or _class_name(type(value))


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    """Its annotations. A class that is imported only for type checkers stands for anything."""
    unknown: dict[str, Any] = {}
    while True:
        try:
            return get_type_hints(function, localns=unknown)
        except NameError as error:
            if not error.name or error.name in unknown:
                raise
            unknown[error.name] = Any


def checked(function: F) -> F:
    """The function, raising InputError for an argument that does not fit its annotation.

    As with options, None stands for an argument's default, and a path does for a model's or a file's name.
    """
    signature = inspect.signature(function)
    hints = cache(lambda: _hints(function))  # Late, when the classes that it names exist.
    title = function.__qualname__.removesuffix(".__init__")

    def fitted(name: str, value: Any) -> Any:
        parameter = signature.parameters[name]
        hint = hints().get(name, Any)
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL) or _fits(value, hint):
            return value
        if value is None and parameter.default is not parameter.empty:
            return parameter.default
        if isinstance(value, os.PathLike) and hint in (str, str | None):
            return os.fspath(value)
        raise InputError(f"{title} takes {_wanted(hint)} as `{name}`, not {_given(value)}")

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{title}(): {error}") from None
        bound.arguments.update({name: fitted(name, value) for name, value in bound.arguments.items()})
        return function(*bound.args, **bound.kwargs)

    return cast(F, call)
