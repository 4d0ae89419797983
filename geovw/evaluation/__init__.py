"""Holding answers against gold points: scoring, recalibrating, and the WNUT 2016 task."""
