"""The kinds of place, and the forms of their names. Models store them by number, so their order is fixed.

They stand apart from `entries`, which imports Arrow, so that the scorer of names starts without it.
"""

KINDS = ("town", "district", "region", "country", "feature")
FORMS = ("main", "alternate", "abbreviation", "code", "demonym", "shortened")
