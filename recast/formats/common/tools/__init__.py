"""What the formats of annotation tools share."""
