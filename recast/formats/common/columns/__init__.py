"""What the formats with a word a line share."""
