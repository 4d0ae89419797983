"""The server, which needs the `serve` extra."""
