"""Recast NLI corpora and treebanks into probing datasets, validate them, and test that they can be learned.

`__init__.pyi` lists the public names. Each is imported on first use, so that `import recast` is instant.
"""

import lazy_loader

from recast.core.display import draw_with

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _to_html(thing: object) -> str:
    from recast.reports.notebook import to_html

    return to_html(thing)


draw_with(_to_html)
