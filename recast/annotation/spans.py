"""Stretches of tokens."""

Span = tuple[int, int]
