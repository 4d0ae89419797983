"""Ways to divide the training points into a tree of cells."""
