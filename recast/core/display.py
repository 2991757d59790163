"""Objects that draw themselves in a notebook."""

from importlib import import_module


class Drawn:
    __slots__ = ()

    def _repr_html_(self) -> str:
        # Found by name when a notebook asks, so that the lower layers do not depend on the drawing code.
        return import_module("recast.reports.notebook").to_html(self)
