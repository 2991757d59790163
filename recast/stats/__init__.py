"""Intervals, paired tests and agreement: arrays in, typed figures out."""
