"""Terminal and HTML views of records and results."""
