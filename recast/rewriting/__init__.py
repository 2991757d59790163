"""Rewriting natural sentences: a few operations on a parsed text, whose result is written as people write."""

from recast.core.identity import Stage

REWRITING = Stage("rewriting", 1)
