"""Every reader of an older stored form. Each gives the present form, and nothing else knows that there was another.

Nothing is rewritten on disk: a file is upgraded as it is read, until a command replaces it.
"""
