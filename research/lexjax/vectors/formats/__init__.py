"""Files of vectors: our own, and those of other tools."""
