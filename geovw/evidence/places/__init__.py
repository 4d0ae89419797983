"""Evidence from the places that a text names."""
