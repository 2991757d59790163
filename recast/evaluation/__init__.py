"""How figures are made: matching two annotations, precision and recall, agreement, and intervals."""
