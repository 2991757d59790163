"""Hashes that name things by their content."""

import inspect
import json
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from typing import Any


def digest(*parts: object) -> bytes:
    return blake2b("\0".join(map(str, parts)).encode("utf-8", "surrogatepass"), digest_size=16).digest()


def identity_of(*parts: object) -> str:
    """A hash of JSON-like parts. Every cache key, and every "is this up to date?", is made of these."""
    return digest(json.dumps(parts, sort_keys=True, default=str)).hex()


def fraction(*parts: object) -> float:
    """A number from 0 up to 1 that looks random, and follows from the parts alone."""
    return int.from_bytes(digest(*parts)[:6]) / 2**48


def source_hash(thing: Any) -> str:
    """Of the file or notebook cell that defines a function or class; failing that, of its name and byte code."""
    thing = thing.func if isinstance(thing, partial) else thing
    thing = thing if inspect.isroutine(thing) or inspect.isclass(thing) else type(thing)
    with suppress(TypeError, OSError):
        return identity_of(inspect.findsource(thing)[0])
    code = getattr(thing, "__code__", None)
    constants = [value for value in code.co_consts if not inspect.iscode(value)] if code else []
    return identity_of(thing.__qualname__, code and (code.co_code, code.co_names), constants)
