"""Suites of builds, checks and studies, and what is up to date."""
