"""Learn from geotagged documents where on Earth a text is about or from."""

__version__ = "0.1.0"
