"""Finding patterns in sentences: requests in the language of Grew-match.

    pattern = Pattern("pattern { V [upos=VERB]; V -[obj]-> O }")
    for match in pattern.matches(sentence):
        print(match["V"].form, match["O"].form)

A `Graph` adds edges and features of your own to a sentence.
"""

from recast.core.identity import Stage
from recast.patterns.graph import Edge, Graph
from recast.patterns.pattern import Match, Pattern

MATCHING = Stage("matching", 3)

__all__ = ["MATCHING", "Edge", "Graph", "Match", "Pattern"]
