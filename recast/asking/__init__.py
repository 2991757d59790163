"""A language model as annotator: what it is asked, how its answer becomes a record, and the client of its server."""
