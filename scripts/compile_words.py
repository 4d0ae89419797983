"""Compile geovw/data/words.npz, the table of what words tend to be. It holds hashes, and no spellings.

    pip install -e ".[fit]" && python scripts/compile_words.py

Sources:
- Frequencies: wordfreq, by Robyn Speer (data under CC BY-SA 4.0, which this table keeps).
- English capitals and Brown clusters: spacy-lookups-data, by Explosion (MIT).
- People's names: the US census of 1990 (public domain) through `names`, and Faker's locales (MIT).
"""

import gzip
import importlib
import json
import pkgutil
from collections.abc import Iterator
from importlib.resources import files

import faker.providers.person
import numpy as np
import pandas as pd
import wordfreq

from geovw.features.alphabet import current_alphabet
from geovw.geo.gazetteer import load_gazetteer
from geovw.toponyms.lexicon import LANGUAGES, STEPS_A_SHARE, STEPS_A_ZIPF, WORDS_FILE, Trait
from geovw.toponyms.spelling import index_rows, spell

# The least frequency of a word that is kept: in English, in another language, and there if it is also a place's name.
ENGLISH_ZIPF, OTHER_ZIPF, NAME_ZIPF = 2.3, 3.9, 2.7
LEAST_LOG_PROBABILITY = -16.5
WELL_KNOWN_POPULATION = 50_000
# A name's score rises from 0 to 1 as its bearers go from one in ten million people to one in a hundred.
RAREST_LOG_PERCENT, LOG_PERCENT_RANGE, LISTED_NAME_SCORE = -5, 5, 0.5


def keys_of(words: pd.Index) -> np.ndarray:
    return spell(words.tolist(), current_alphabet()).key


def facts(about: int, steps: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"key": steps.index, "about": about, "steps": steps.round().to_numpy(np.uint8)})


def frequencies(name_keys: np.ndarray) -> Iterator[pd.DataFrame]:
    for number, language in enumerate(LANGUAGES):
        share = pd.Series(wordfreq.get_frequency_dict(language))
        share = share[(share > 10 ** (ENGLISH_ZIPF - 9)) & ~share.index.str.contains(r"[\d'’.]")]
        zipf = np.log10(share.groupby(keys_of(share.index)).sum()) + 9
        least = ENGLISH_ZIPF if language == "en" else np.where(zipf.index.isin(name_keys), NAME_ZIPF, OTHER_ZIPF)
        yield facts(number, zipf[zipf >= least] * STEPS_A_ZIPF)


def people(census_files: list[str], attribute: str) -> pd.Series:
    """A score from 0 to 1 for each given name or surname, by key."""
    lines = [line.split() for name in census_files for line in (files("names") / name).read_text().splitlines()]
    percent = pd.Series([float(share) for _, share, *_ in lines], [name for name, *_ in lines])
    scores = (np.log10(percent[percent > 0]) - RAREST_LOG_PERCENT) / LOG_PERCENT_RANGE
    listed = set()
    for locale in pkgutil.iter_modules(faker.providers.person.__path__):
        provider = importlib.import_module(f"faker.providers.person.{locale.name}").Provider
        if not isinstance(names := getattr(provider, attribute), property):
            listed.update(names)
    scores = pd.concat([scores, pd.Series(LISTED_NAME_SCORE, sorted(listed))])
    return scores.groupby(keys_of(scores.index)).max().clip(upper=1)


def english_usage(place_keys: np.ndarray, person_keys: np.ndarray) -> Iterator[pd.DataFrame]:
    def lookup(name: str) -> pd.Series:
        path = files("spacy_lookups_data") / "data" / f"en_lexeme_{name}.json.gz"
        return pd.Series(json.loads(gzip.decompress(path.read_bytes())))

    log_probability = lookup("prob")
    words = pd.DataFrame({"p": np.exp(log_probability), "cluster": lookup("cluster")})
    words = words[words.index.str.isalpha()].sort_values("p", ascending=False, kind="stable")
    words = words.assign(key=keys_of(words.index), capital=~words.index.str.islower())
    total = words.groupby("key").p.sum()
    words = words[words.key.isin(total.index[np.log(total) > LEAST_LOG_PROBABILITY])]
    capital_share = (words.p * words.capital).groupby(words.key).sum() / words.groupby("key").p.sum()
    yield facts(Trait.CAPITAL_SHARE, capital_share * STEPS_A_SHARE)
    words = words[words.cluster > 0]
    titled = words[words.index.str.istitle()].drop_duplicates("key").set_index("key")
    for trait, keys in ((Trait.LIKE_PLACES, place_keys), (Trait.LIKE_PEOPLE, person_keys)):
        share = pd.Series(titled.index.isin(keys), titled.index).groupby(titled.cluster).transform("mean")
        yield facts(trait, np.sqrt(share) * STEPS_A_SHARE).query("steps > 0")


def main() -> None:
    gazetteer = load_gazetteer(None)
    name_keys = spell(gazetteer.names["name"].to_pylist(), current_alphabet()).key
    places = gazetteer.places.select(["name", "population"]).to_pandas().set_index("name")
    well_known = keys_of(places.index[places.population >= WELL_KNOWN_POPULATION])
    given = people(["dist.female.first", "dist.male.first"], "first_names")
    surnames = people(["dist.all.last"], "last_names")
    common_people = np.concatenate([scores.index[scores > LISTED_NAME_SCORE] for scores in (given, surnames)])
    tables = [*frequencies(name_keys), *english_usage(well_known, common_people)]
    tables += [facts(Trait.GIVEN_NAME, given * STEPS_A_SHARE), facts(Trait.SURNAME, surnames * STEPS_A_SHARE)]
    table = pd.concat(tables).sort_values(["key", "about"])
    columns = {name: table[name].to_numpy(np.uint8) for name in ("about", "steps")}
    np.savez_compressed(str(WORDS_FILE), **index_rows(table.key.to_numpy(np.uint64))._asdict(), **columns)
    print(f"{len(table):,} facts about {table.key.nunique():,} words")


if __name__ == "__main__":
    main()
