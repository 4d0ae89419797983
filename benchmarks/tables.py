"""Time what people do with tables, at two sizes: `python benchmarks/tables.py MODEL CORPUS [ROWS ...]`.

CORPUS is a Parquet file with `text`, `lat` and `lon`, whose rows are repeated to each size and cut to a label's length.
Half of the rows lose their coordinates. The commands run in this process, so the figures leave start-up out.
"""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import pandas as pd
import polars
import pyarrow as pa

import geovw
from geovw.cli import app
from geovw.corpus.dataframe import write_frame
from geovw.model.workbook import write_workbook

SIZES = (1_000, 100_000)
LABEL_CHARACTERS = 120


def jobs(model: str, rows: pd.DataFrame, folder: Path) -> dict[str, Callable[[], object]]:
    def predict(source: str, output: str, *options: str) -> None:
        app(["predict", model, str(folder / source), "-o", str(folder / output), *options], standalone_mode=False)

    rows.to_csv(folder / "in.csv", index=False)
    with (folder / "in.xlsx").open("wb") as file:
        write_workbook([pa.Table.from_pandas(rows)], file)
    points = geopandas.GeoDataFrame(rows[["text"]], geometry=geopandas.points_from_xy(rows.lon, rows.lat), crs=4326)
    opened, as_polars = geovw.load(model), polars.from_pandas(rows)
    return {
        "predict, CSV to CSV": partial(predict, "in.csv", "out.csv"),
        "predict, CSV to workbook": partial(predict, "in.csv", "out.xlsx"),
        "--fill, CSV": partial(predict, "in.csv", "out.csv", "--fill"),
        "--fill, workbook": partial(predict, "in.xlsx", "out.xlsx", "--fill"),
        "predict, pandas": partial(opened.predict, rows),
        "predict, polars": partial(opened.predict, as_polars),
        "handing polars to train": partial(write_frame, as_polars, folder / "frame.parquet"),
        "handing GeoPandas to train": partial(write_frame, points, folder / "frame.parquet"),
    }


def main(model: str, corpus: str, *sizes: str) -> None:
    documents = pd.read_parquet(corpus, columns=["text", "lat", "lon"])
    documents["text"] = documents["text"].str[:LABEL_CHARACTERS]
    print(f"{'job':<28}{'rows':>9}{'seconds':>9}{'CPU s':>9}")
    # The first size is run twice, once to load the code.
    for number, size in enumerate([min(SIZES), *map(int, sizes or SIZES)]):
        rows = documents.sample(size, replace=True, random_state=0, ignore_index=True).reset_index(names="id")
        rows.loc[::2, ["lat", "lon"]] = None
        with TemporaryDirectory() as folder:
            for name, job in jobs(model, rows, Path(folder)).items():
                start, start_cpu = time.perf_counter(), time.process_time()
                with redirect_stderr(StringIO()):
                    job()
                seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - start_cpu
                if number:
                    print(f"{name:<28}{size:>9,}{seconds:>9.2f}{cpu_seconds:>9.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
