"""Evidence from the towns that a text names, as models of format 1 have it. Newer ones have `places`."""
