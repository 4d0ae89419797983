"""The sources of the built-in gazetteer, for `build_gazetteer.py`."""
