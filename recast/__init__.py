"""Recast NLI corpora and treebanks into probing datasets, validate them, and test that they can be learned.

`__init__.pyi` lists the public names. Each is imported on first use, so that `import recast` is instant.
"""

from types import FunctionType
from typing import Any

import lazy_loader

from recast.core.display import draw_with

_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    """A public name, on its first use. Each function is made to refuse arguments of the wrong type."""
    found = _imported(name)
    if isinstance(found, FunctionType):
        from recast.core.arguments import checked

        found = checked(found)
        found.__module__ = __name__  # There pickle finds it, to send it to another process.
    globals()[name] = found
    return found


def _to_html(thing: object) -> str:
    from recast.reports.notebook import to_html

    return to_html(thing)


draw_with(_to_html)
