"""Answers in a browser: a map file, which needs no extra, and the server, which needs the `serve` extra."""
