"""The examples, labels and optimiser behind `scripts/fit_toponyms.py`."""
