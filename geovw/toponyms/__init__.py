"""Finding the place names in a text, and the chance of each place that they may mean."""
