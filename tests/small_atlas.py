"""The built-in gazetteer, lexicon and borders cut down to some texts' needs, so that a saved model is small."""

import os
import re
from contextlib import contextmanager
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.features.alphabet import current_alphabet
from geovw.geo import borders, compile
from geovw.runtime.files import cache_folder
from geovw.toponyms import lexicon, resolver
from geovw.toponyms.spelling import index_rows, spell

_BORDERS_KEPT_DEGREES = 0.4


@contextmanager
def small_atlas(texts, latitudes, cache):
    """For the rest of this process geovw's cache is the empty folder `cache`, so that the user's own stays whole."""
    os.environ["GEOVW_CACHE"] = str(cache)
    cache_folder.cache_clear()
    words = sorted({word for text in texts for word in re.findall(r"\w+", text)})
    with (
        patch.object(compile, "_built_in", return_value=_places_named_in(texts)),
        patch.object(resolver, "build_lexicon", return_value=_lexicon_of(words)),
        patch.object(borders, "_read", return_value=_borders_near(latitudes)),
    ):
        yield


def _places_named_in(texts):
    words = [word.title() for text in texts for word in re.findall(r"\w+", text.replace("St.", "Saint"))]
    names = {*words, *(gap.join(pair) for gap in " -" for pair in pairwise(words))}
    places = compile._built_in()
    return places.filter(pc.is_in(places["name"], pa.array(names)))


def _lexicon_of(words):
    whole, keys = lexicon.build_lexicon(current_alphabet()), np.unique(spell(words, current_alphabet()).key)
    facts = [whole.facts[slice(*lexicon.find_facts(whole, key))] for key in keys]
    rows = index_rows(np.repeat(keys, list(map(len, facts))))
    return whole._replace(facts=np.concatenate(facts), **rows._asdict())


def _borders_near(latitudes):
    whole = borders._read()
    row = np.repeat(np.arange(borders.N_ROWS), np.diff(whole.first_run))
    is_near = np.abs(row[:, None] / borders.CELLS_PER_DEGREE - 90 - latitudes).min(axis=1) < _BORDERS_KEPT_DEGREES
    kept = is_near | (whole.run_column == 0)
    first_run = np.searchsorted(row[kept], np.arange(borders.N_ROWS + 1)).astype(np.int32)
    return borders.Borders(first_run, whole.run_column[kept], whole.run_territory[kept], whole.code)
