"""Finding the episodes that match words, an example or a video."""
