"""From text to numbers: tokens, hashed features, the vocabulary and weighted vectors."""
