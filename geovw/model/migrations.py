"""Opening models of older formats. Nothing else in geovw knows of them.

A migration writes the parts that the next format adds or changes to a folder in the cache, beside links to the rest.
The model's own folder is never touched.
"""

from pathlib import Path
from typing import Any

import numpy as np

from geovw.runtime.files import atomic_write, cache_folder, digest, read_json
from geovw.runtime.sources import code_digest

Manifest = dict[str, Any]

_FORMAT_1 = Path(__file__).with_name("format-1.json")
"""What format 1 left to the code of its day: each kind of evidence's columns, and every constant."""


def upgraded(manifest: Manifest, arrays: Path) -> tuple[Manifest, Path]:
    """A model's manifest and folder of parts, in the current format."""
    if manifest["format_version"] > 1:
        return manifest, arrays
    frozen = read_json(_FORMAT_1)
    # Its `places` were towns alone, and other columns described them.
    evidence = ["towns" if kind == "places" else kind for kind in manifest["settings"]["evidence"]]
    manifest = manifest | {"settings": manifest["settings"] | {"evidence": evidence}}
    folder = cache_folder() / "migrated" / digest([str(arrays.resolve()), frozen, code_digest(__name__)])
    if not folder.exists():
        from geovw.model.relabel import relabelled

        changed = _added_since_format_1(manifest, arrays, frozen) | relabelled(manifest, arrays)
        with atomic_write(folder, replace=False) as draft:
            draft.mkdir()
            for name, values in changed.items():
                np.save(draft / f"{name}.npy", values)
            for path in arrays.resolve().glob("*.npy"):
                if not (draft / path.name).exists():
                    (draft / path.name).symlink_to(path)
    return manifest, folder


def _added_since_format_1(manifest: Manifest, arrays: Path, frozen: dict[str, Any]) -> dict[str, Any]:
    settings, added = manifest["settings"], dict(frozen["constants"])
    first_point, first_place, scales_km, nodes = (
        np.load(arrays / f"sites.{field}.npy") for field in ("first_point", "first_place", "scales_km", "node")
    )
    ranges = {"cells": (0, first_point), "neighbours": (first_point, first_place), "towns": (first_place, len(nodes))}
    columns = []
    for kind in frozen["columns"]:
        if kind == "cells" or kind in settings["evidence"]:
            added[f"{kind}-sites.first"], added[f"{kind}-sites.stop"] = ranges.get(kind, (0, 0))
            columns += [f"{kind}.{name}" for name in frozen["columns"][kind]]
    # Where the best cell answers, the blend has only the first few of the cells' columns.
    added["blend_columns.names"] = columns[: np.load(arrays / "blend.linear.npy").shape[1] - 1]
    added["towns.weights"] = np.array(added["towns.weights"], np.float32)
    added["words.reach_km"] = (scales_km[1:-1] * added.pop("words.reach_per_scale")).astype(np.float32)
    return added
