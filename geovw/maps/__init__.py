"""The pages that show answers on a map: the server's, and the one in a file."""
