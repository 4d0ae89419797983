"""Each reader's speed and peak memory at two sizes ten times apart, as a Markdown table.

    python benchmarks/readers.py [--documents N] [--formats cirrus,csv]

Every figure comes from a fresh process that calls `read_documents`. A megabyte is 10^6 bytes of the file once
decompressed; Parquet and Excel, which compress inside, count as stored.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from geovw.corpus.documents import Tally
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import BUFFER_BYTES, open_binary

VOCABULARY = 50_000
# Words in a document, and how many documents for each that `--documents` asks for: near each format's real sizes, and
# few enough where writing the file is slow.
POST = (30, 1.0)
SHAPES = {
    "xlsx": (30, 0.25),
    "cirrus": (400, 0.1),
    "wikipedia_xml": (400, 0.1),
    "yfcc": (8, 0.5),
    "cophir": (8, 0.1),
    "textdb": (400, 0.05),
    "twworld": (400, 0.05),
    "user_info": (400, 0.1),
}
COLUMNS = ["format", "MB", "MB/s", "decompressor MB/s", "documents/s", "peak memory MB"]


def make_documents(count: int, words: int) -> list[dict]:
    """Invented words, as unevenly common as real ones."""
    random = np.random.default_rng(0)
    spellings = random.choice(list("aabcdeeéfghiiklmnooprssttuvy"), (VOCABULARY, 9)).tolist()
    vocabulary = np.array(["".join(letters[: 3 + n % 7]) for n, letters in enumerate(spellings)], object)
    ranks = (VOCABULARY ** random.random((count, words))).astype(int) - 1
    points = random.uniform((-60, -179), (70, 179), (count, 2)).round(5).tolist()
    return [
        {"id": f"d{number}", "text": " ".join(vocabulary[row]), "lat": lat, "lon": lon, "user": f"u{number // 5}"}
        for number, (row, (lat, lon)) in enumerate(zip(ranks, points, strict=True))
    ]


def peak_memory_mb() -> float:
    """From Linux's own record, since `getrusage` would report the parent's peak if that is higher."""
    [line] = [line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")]
    return int(line.split()[1]) * 1024 / 1e6


def measure(paths: list[Path]) -> list[str]:
    """One row's figures. The first batch is read once beforehand, so that imports are not timed."""
    next(read_documents(paths[0], CorpusSettings(), Tally()))
    tally = Tally()
    start = time.perf_counter()
    for path in paths:
        for _ in read_documents(path, CorpusSettings(), tally):
            pass
    reading_s = time.perf_counter() - start

    files = [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]
    plain_bytes = 0
    start = time.perf_counter()
    for file in files:
        with open_binary(file) as stream:
            while block := stream.read(BUFFER_BYTES):
                plain_bytes += len(block)
    decompressing_s = time.perf_counter() - start

    megabytes = plain_bytes / 1e6
    compressed = plain_bytes != sum(file.stat().st_size for file in files)
    return [
        f"{megabytes:.1f}",
        f"{megabytes / reading_s:.0f}",
        f"{megabytes / decompressing_s:.0f}" if compressed else "",
        f"{tally.read / reading_s:,.0f}",
        f"{peak_memory_mb():.0f}",
    ]


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(formats: list[str] | None, n_documents: int) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from format_samples import WRITERS

    print_row(COLUMNS)
    print_row(["---", *["---:"] * (len(COLUMNS) - 1)])
    made: dict[tuple[int, float], list[dict]] = {}
    for name in formats or WRITERS:
        words, share = shape = SHAPES.get(name, POST)
        if shape not in made:
            made[shape] = make_documents(max(10, round(n_documents * share)), words)
        documents = made[shape]
        for count in (len(documents) // 10, len(documents)):
            with tempfile.TemporaryDirectory() as folder:
                paths = WRITERS[name](Path(folder), documents[:count])
                figures = subprocess.check_output([sys.executable, __file__, "--measure", *paths])
            print_row([name, *json.loads(figures)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--documents", type=int, default=100_000, help="posts in the larger file; fewer if long")
    parser.add_argument("--formats", type=lambda names: names.split(","), help="default: all")
    parser.add_argument("--measure", nargs="+", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure(arguments.measure)))
    else:
        compare(arguments.formats, arguments.documents)


if __name__ == "__main__":
    main()
