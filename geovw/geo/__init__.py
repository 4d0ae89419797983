"""The Earth: distances, the gazetteer, cities and borders."""
