"""The study's report: its tables, charts and maps, in one page and as separate files."""
