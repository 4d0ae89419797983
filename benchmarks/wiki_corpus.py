"""Build a benchmark corpus from a wiki's public dump, as Parquet with id, text, lat, lon and split.

    python benchmarks/wiki_corpus.py wikipedia:enwiki -o enwiki.parquet --documents 44000
    python benchmarks/wiki_corpus.py wikipedia:simplewiki -o simplewiki.parquet
    python benchmarks/wiki_corpus.py wikipedia:enwikivoyage -o wikivoyage.parquet --text sentence
    python benchmarks/wiki_corpus.py wikipedia:enwiki -o titles.parquet --text title

A source is anything that `geovw train` takes and that has titles: a wiki's name, with @DATE for one dump, or the
files of a CirrusSearch or XML dump. Printed coordinates are removed. A hash of its title alone decides an article's
split, 80% to train and 10% each to dev and test, so that it stays there in a later dump or a larger sample.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from geovw.corpus.checks import check_tally
from geovw.corpus.documents import Tally
from geovw.corpus.download import download, is_remote
from geovw.corpus.hashing import hash_strings
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError, reported_briefly
from geovw.runtime.files import atomic_write

SPLIT_OF_TENTH = np.array([*["train"] * 8, "dev", "test"])
# Shorter articles are a title and little more.
MIN_ARTICLE_WORDS = 10
# After a lower-case word or a number, so not after "St." or "U.S.".
SENTENCE_END = re.compile(r"(?:\b[a-z]{2,}|\w{4}|[\d)])[.!?](?=\s+[^\sa-z])|\n")


def first_sentence(text: str) -> str:
    end = SENTENCE_END.search(text)
    return text[: end.end()].strip() if end else text


def text_of(kind: str, title: str, prose: str) -> str | None:
    if kind == "article":
        return f"{title}\n\n{prose}" if len(prose.split(maxsplit=MIN_ARTICLE_WORDS)) >= MIN_ARTICLE_WORDS else None
    return title if kind == "title" else first_sentence(prose)


def articles(paths: list[Path], settings: CorpusSettings, kind: str, tally: Tally) -> Iterator[pa.Table]:
    for path in paths:
        for batch in read_documents(path, settings, tally, fields=["title"]):
            titles, hashes = batch["title"], hash_strings(batch["title"])
            texts = [text_of(kind, *pair) for pair in zip(titles.to_pylist(), batch["text"].to_pylist(), strict=True)]
            splits = SPLIT_OF_TENTH[hashes % len(SPLIT_OF_TENTH)]
            columns = {
                "id": titles,
                "text": pa.array(texts, pa.large_string()),
                "lat": batch["lat"],
                "lon": batch["lon"],
            }
            yield pa.table(columns | {"split": splits, "hash": hashes}).drop_null()


def sample(batches: Iterator[pa.Table], size: int | None) -> pa.Table:
    """The articles with the lowest hashes, in the order of those. Never much more than twice `size` are held."""
    held: list[pa.Table] = []
    for batch in batches:
        held.append(batch)
        if size and sum(map(len, held)) > 2 * size:
            held = [lowest(held, size)]
    return lowest(held, size).drop_columns("hash") if held else pa.table({})


def lowest(tables: list[pa.Table], size: int | None) -> pa.Table:
    table = pa.concat_tables(tables)
    _, firsts = np.unique(table["hash"].to_numpy(), return_index=True)
    return table.take(firsts[:size])


def build(sources: list[str], out: Path, *, kind: str, size: int | None, geo_tags: str | None) -> None:
    settings, tally, names, paths = CorpusSettings(geo_tags=geo_tags), Tally(), [], []
    with TemporaryDirectory() as links:
        for source in sources:
            names.append(download(source, Path(links)) if is_remote(source) else Path(source).name)
            paths += [] if is_remote(source) else [Path(source)]
        corpus = sample(articles([*paths, *sorted(Path(links).iterdir())], settings, kind, tally), size)
    check_tally(tally, settings, ", ".join(names))
    if not len(corpus):
        raise GeovwError(f"{', '.join(names)}: no article has {MIN_ARTICLE_WORDS} words.")
    with atomic_write(out) as draft:
        pq.write_table(corpus.replace_schema_metadata({"sources": " ".join(names)}), draft, compression="zstd")
    sizes = ", ".join(f"{split} {count:,}" for split, count in Counter(corpus["split"].to_pylist()).most_common())
    print(*tally.lines(), f"{out}: {len(corpus):,} documents ({sizes}) from {', '.join(names)}", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--text", choices=["article", "sentence", "title"], default="article", help="default: article")
    parser.add_argument("--documents", type=int, help="keep a sample of this many; default: all")
    parser.add_argument("--geo-tags", help="the wiki's geo_tags.sql.gz, for an XML dump")
    given = parser.parse_args()
    with reported_briefly():
        build(given.sources, given.output, kind=given.text, size=given.documents, geo_tags=given.geo_tags)


if __name__ == "__main__":
    main()
