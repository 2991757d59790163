"""What makes an export fit to publish: its card, licences, Croissant metadata, anonymity, and how to rebuild it."""
