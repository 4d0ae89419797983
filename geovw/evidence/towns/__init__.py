"""Evidence from the towns that a text names."""
