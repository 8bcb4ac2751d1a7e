"""The search layer that documents and memory share: keywords and vectors, in the encrypted store."""
