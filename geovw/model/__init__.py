"""A trained model as programs use it: locating, explaining, and tables in and out."""
