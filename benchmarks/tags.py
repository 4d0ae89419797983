"""Score models' place names against annotated ones, beside spaCy, and print a Markdown table.

    python benchmarks/tags.py FILE... [--models world MODEL...] [--no-spacy]

Each file has `text`, `split` and `mentions` of `start`, `end`, `name`, `lat` and `lon`, and its test rows are scored.
docs/tagging.md defines the figures. The peer needs `pip install ".[peers]"` and spaCy's `en_core_web_sm`.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from kinds import PLACE_LABELS, largest_namesakes
from studies import print_row

import geovw
from geovw.geo.sphere import NEAR_KM, distance_km

Tagger = Callable[..., pd.DataFrame]

# Hu et al. (2023) leave these out, since no one point stands for them.
TOO_WIDE = (
    "africa|algeria|americans?|asia|australia|canada|canadians?|china|chinese|europe|european|india|middle east|"
    r"(north |south )?america|(north|west) africa|russia|russians?|u\.s\.?|usa?|united states( of america)?|"
    "western europe"
)
SPAN = ["row", "start", "end"]
TIMED_WORDS = {"geovw": 3_000_000, "spaCy": 30_000}


def spacy_with_largest_namesake() -> Tagger:
    import spacy

    nlp = spacy.load("en_core_web_sm", enable=["ner"])
    largest = largest_namesakes()

    def tag(texts: list[str], spans: list | None = None) -> pd.DataFrame:
        found = spans or (
            [(name.start_char, name.end_char) for name in text.ents if name.label_ in PLACE_LABELS]
            for text in nlp.pipe(texts)
        )
        tags = pd.DataFrame([(row, *span) for row, some in enumerate(found) for span in some], columns=SPAN)
        tags["key"] = [texts[row][start:end].casefold() for row, start, end in tags.to_numpy()]
        return tags.join(largest[["lat", "lon"]], on="key", how="left" if spans else "inner")

    return tag


def is_near(pairs: pd.DataFrame) -> np.ndarray:
    error_km = distance_km(pairs[["lat", "lon"]].fillna(0).to_numpy(), pairs[["lat_gold", "lon_gold"]].to_numpy())
    return (error_km <= NEAR_KM) & pairs.lat.notna().to_numpy()


def overlapping(tags: pd.DataFrame, mentions: pd.DataFrame) -> pd.DataFrame:
    pairs = tags.reset_index(names="tag").merge(mentions.reset_index(names="mention"), on="row", suffixes=("", "_gold"))
    return pairs.query("start < end_gold and end > start_gold")


def cell(tag: Tagger, documents: pd.DataFrame) -> str:
    """acc@161 with the spans given, with the mean confidence if there is one; then F1 from the bare text."""
    texts = documents.text.tolist()
    mentions = pd.DataFrame([{"row": row} | one for row, some in enumerate(documents.mentions) for one in some])
    mentions["is_wide"] = mentions.name.str.lower().str.fullmatch(TOO_WIDE)
    gold = mentions.dropna(subset="lat").drop_duplicates(SPAN)
    by_row = {row: some[["start", "end"]].to_numpy().tolist() for row, some in gold.groupby("row")}
    given = tag(texts, spans=[by_row.get(row, []) for row in range(len(texts))])
    given = given.merge(gold[~gold.is_wide], on=SPAN, suffixes=("", "_gold"))
    confidence = f" ({100 * given.confidence.mean():.0f})" if "confidence" in given else ""

    tags = tag(texts).reset_index(drop=True)
    found = overlapping(tags, gold).drop_duplicates("tag").drop_duplicates("mention")
    n_ignored = len(set(overlapping(tags, mentions[mentions.lat.isna()]).tag) - set(found.tag))
    f1 = 2 * (is_near(found) | found.is_wide).sum() / (len(tags) - n_ignored + len(gold))
    return f"{100 * is_near(given).mean():.1f}{confidence} / {100 * f1:.1f}"


def words_a_second(tag: Tagger, texts: list[str], n_words: int) -> float:
    """On the texts, repeated or cut short to about `n_words`."""
    texts = np.resize(np.array(texts, object), round(n_words / np.mean([len(text.split()) for text in texts]))).tolist()
    started = time.perf_counter()
    tag(texts)
    seconds = time.perf_counter() - started
    return sum(len(text.split()) for text in texts) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="the first is timed")
    parser.add_argument("--models", nargs="+", default=["world"])
    parser.add_argument("--no-spacy", action="store_true")
    options = parser.parse_args()
    corpora = {path.stem: pd.read_parquet(path).query("split == 'test'") for path in options.files}
    systems = [(f"`{model.name}`", model.tag, TIMED_WORDS["geovw"]) for model in map(geovw.load, options.models)]
    if not options.no_spacy:
        systems.append(("spaCy, most populous", spacy_with_largest_namesake(), TIMED_WORDS["spaCy"]))
    print_row("system", *corpora, "words/s", heading=True)
    for name, tag, n_words in systems:
        cells = [cell(tag, documents) for documents in corpora.values()]
        print_row(name, *cells, f"{words_a_second(tag, corpora[options.files[0].stem].text.tolist(), n_words):,.0f}")


if __name__ == "__main__":
    main()
