"""Ranking the cells for a document, in compiled code."""
