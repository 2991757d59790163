"""Generated sentences whose marks are proved from their meanings."""
