"""Hold `geovw serve` at a steady rate of single-text requests on loopback, and report as a Markdown table.

    python benchmarks/serve_load.py [MODEL] [--texts FILE] [--rate 600] [--seconds 60]

Without MODEL, one is first trained on the built-in airports corpus. Requests leave on a fixed schedule, and latency
counts from when each was due, so a stall cannot hide by slowing the client down. The status is 1 if any request
failed or the server fell behind.
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

import geovw
from geovw.corpus.documents import Tally
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings

GEOVW = [sys.executable, "-m", "geovw"]
HOST = "127.0.0.1"
N_PERIODS = 6
MAX_TEXTS = 50_000
LEAST_SHARE_OF_RATE = 0.99
COLUMNS = ["seconds", "requests/s", "errors", "median ms", "99% ms", "worst ms", "server RSS MB"]


def request_bodies(texts: Path, fields: list[str]) -> list[bytes]:
    bodies: list[bytes] = []
    for batch in read_documents(texts, CorpusSettings(), Tally(), labelled=False, fields=fields):
        for row in batch.select(["text", *fields]).to_pylist():
            bodies.append(json.dumps({"text": row.pop("text"), "fields": row}).encode())
        if len(bodies) >= MAX_TEXTS:
            break
    return bodies


def send(port: int, bodies: list[bytes], numbers: range, due: np.ndarray, done: np.ndarray, failed: np.ndarray) -> None:
    """One connection's share of the requests. It notes when each was done, and whether it failed."""
    connection = http.client.HTTPConnection(HOST, port, timeout=30)
    for number in numbers:
        time.sleep(max(due[number] - time.perf_counter(), 0))
        try:
            connection.request("POST", "/predict", bodies[number % len(bodies)], {"Content-Type": "application/json"})
            reply = connection.getresponse()
            failed[number] = b'"radius_km"' not in reply.read() or reply.status != 200
        except (OSError, http.client.HTTPException):
            failed[number] = True
            connection.close()
        done[number] = time.perf_counter()
    connection.close()


def load_server(server: psutil.Process, port: int, bodies: list[bytes], options: argparse.Namespace) -> bool:
    n_requests, n_connections = round(options.rate * options.seconds), options.connections
    start = time.perf_counter() + 0.2
    due, done, failed = start + np.arange(n_requests) / options.rate, np.zeros(n_requests), np.zeros(n_requests, bool)
    edges, rss_mb = np.linspace(0, options.seconds, N_PERIODS + 1), []
    cpu_seconds_before = sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(n_connections) as pool:
        shares = [range(first, n_requests, n_connections) for first in range(n_connections)]
        senders = [pool.submit(send, port, bodies, share, due, done, failed) for share in shares]
        for edge in edges:
            time.sleep(max(start + edge - time.perf_counter(), 0))
            rss_mb.append(server.memory_info().rss / 1e6)
        for sender in senders:
            sender.result()

    def row(first: int, last: int, rate: float, memory: str) -> None:
        chosen = (due >= start + edges[first]) & (due < start + edges[last])
        latencies_ms = [f"{value:.1f}" for value in 1000 * np.percentile((done - due)[chosen], [50, 99, 100])]
        cells = [f"{edges[first]:g}-{edges[last]:g}", f"{rate:.0f}", str(failed[chosen].sum()), *latencies_ms, memory]
        print("|", " | ".join(cells), "|")

    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for period, rate in enumerate(np.histogram(done[~failed] - start, edges)[0] / np.diff(edges)):
        row(period, period + 1, rate, f"{rss_mb[period + 1]:.1f}")
    overall_rate = (~failed).sum() / (done.max() - start)
    row(0, N_PERIODS, overall_rate, f"{rss_mb[0]:.1f} to {rss_mb[-1]:.1f}")
    cpu_ms = 1000 * (sum(server.cpu_times()[:2]) - cpu_seconds_before) / n_requests
    print(f"\nThe server spent {cpu_ms:.2f} ms of CPU a request.")
    print("RSS includes the pages of the memory-mapped model that requests have touched.")
    return not failed.any() and overall_rate >= LEAST_SHARE_OF_RATE * options.rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?", type=Path)
    parser.add_argument("--texts", type=Path, default=Path("airports"), help="a file of texts to send, in turn")
    parser.add_argument("--rate", type=float, default=600, help="requests a second")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--connections", type=int, default=8)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or Path(scratch, "model")
        if not options.model:
            subprocess.run([*GEOVW, "train", "airports", "-o", model], check=True)
        bodies = request_bodies(options.texts, geovw.load(model).fields)
        with psutil.Popen([*GEOVW, "serve", model, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
            announcement = server.stderr.readline()
            if not (port := re.search(rf"{HOST}:(\d+)", announcement)):
                sys.exit(announcement + server.stderr.read())
            # Pass on what the server says, since a full pipe would stall it.
            with ThreadPoolExecutor(1) as relay:
                relay.submit(sys.stderr.writelines, server.stderr)
                try:
                    held = load_server(server, int(port[1]), bodies, options)
                finally:
                    server.terminate()
    sys.exit(0 if held else f"The server did not hold {options.rate:g} requests a second without error.")


if __name__ == "__main__":
    main()
