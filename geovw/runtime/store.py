"""The file format of models and of the workflow's intermediate files.

A *part* is a named tuple of arrays and numbers, saved as one `{part}.{field}.npy` a field and memory-mapped to read.
A *model folder* is `model.json` beside a subfolder of parts that is named after the model's id. Replacing that one
JSON file switches models, so a reader sees the old model or the new one and never a mixture.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from geovw.errors import GeovwError
from geovw.runtime import checksums, files

FORMAT_VERSION = 2
MANIFEST = "model.json"
_ABOUT_FILE = "ABOUT.txt"
_ABOUT = """A geovw model. Use it with `geovw predict` or `geovw.load`, and copy or move the folder whole.
Its places come from GeoNames (geonames.org, CC BY 4.0), Natural Earth, Wikidata, Unicode CLDR, iso-codes, the US Census
Bureau, airportsdata, countryinfo and searoute, its borders from Natural Earth, and word frequencies from wordfreq
(CC BY-SA 4.0). See docs/gazetteer.md and docs/tagging.md in geovw for their licences.
"""
_ARRAYS_FOLDER = re.compile(f"arrays-[0-9a-f]{{{checksums.ID_DIGITS}}}")

Part = TypeVar("Part", bound=tuple)


def save(folder: Path, name: str, part: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for field, value in part._asdict().items():
        array = np.asarray(value, order="C")
        with (folder / f"{name}.{field}.npy").open("wb") as file:
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
            # Unlike np.save, a plain write says why it failed when the disk is full.
            file.write(array.reshape(-1).data)


def load(folder: Path, name: str, kind: type[Part]) -> Part:
    fields: tuple[str, ...] = kind._fields  # type: ignore[attr-defined]
    return kind(*(_map(folder / f"{name}.{field}.npy") for field in fields))


def _map(path: Path) -> Any:
    try:
        # Copy-on-write arrays count as writable, so numba compiles one version of a kernel for them and fresh ones.
        array = np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
    except (ValueError, EOFError) as error:
        raise GeovwError(f"{path}: the file is damaged or cut short. Delete its folder and make it again.") from error
    return array.item() if array.ndim == 0 else array


def cached(name: str, kind: type[Part], make: Callable[[], Part]) -> Part:
    """A part that is the same for every corpus, made once for each user. `name` must change when it would."""
    folder = files.cache_folder() / name
    if not folder.exists():
        part = make()
        with files.atomic_write(folder, replace=False) as draft:
            save(draft, "part", part)
    return load(folder, "part", kind)


def is_model(folder: Path) -> bool:
    try:
        manifest = files.read_json(folder / MANIFEST)
        return manifest["format"] == "geovw" and {"format_version", "id", "file_bytes", "settings"} <= manifest.keys()
    except (OSError, ValueError, KeyError, TypeError):
        return False


def check_replaceable(folder: Path) -> None:
    """Refuse to write a model where it would destroy or litter something else."""
    if folder.exists() and not is_model(folder) and not (folder.is_dir() and _holds_only_remains(folder)):
        raise GeovwError(f"{folder}: it exists and is not a geovw model, so it will not be overwritten.")


def _holds_only_remains(folder: Path) -> bool:
    """Whether a folder is empty, or holds nothing but a model that is unfinished or has a damaged manifest."""
    names = {path.name for path in folder.iterdir()}
    # Other programs too write a `model.json`.
    if any(map(_ARRAYS_FOLDER.fullmatch, names)):
        names -= {MANIFEST, _ABOUT_FILE}
    return all(map(_is_ours, names))


def _is_ours(name: str) -> bool:
    return name.startswith(files.DRAFT_PREFIX) or bool(_ARRAYS_FOLDER.fullmatch(name))


def publish(arrays: Path, manifest: dict[str, Any], folder: Path, *, keep: bool = False) -> None:
    """Make a finished folder of parts the model folder's current model, and delete it unless asked to `keep` it."""
    check_replaceable(folder)
    manifest = _with_identity(manifest, arrays)
    current = folder / f"arrays-{manifest['id']}"
    folder.mkdir(parents=True, exist_ok=True)
    # A second writer would take this one's parts for leftovers.
    with files.file_lock(folder):
        _remove_leftovers(folder)
        try:
            # File by file, as the same model may be there already, in use. Links cost nothing, and are safe because
            # no file of a model is ever changed in place.
            for name in manifest["file_bytes"]:
                with files.atomic_write(current / name) as draft:
                    files.link_or_copy(arrays / name, draft)
                files.sync(current / name)
            # In this order, a power cut cannot leave a manifest whose parts are not there.
            files.sync(current)
            files.sync(folder)
            with files.atomic_write(folder / MANIFEST) as draft:
                draft.write_text(json.dumps(manifest, indent=2, allow_nan=False) + "\n", "utf-8")
                files.sync(draft)
            files.sync(folder)
            files.sync(folder.parent)
        finally:
            _remove_leftovers(folder)
        with files.atomic_write(folder / _ABOUT_FILE) as draft:
            draft.write_text(_ABOUT)
    if not keep:
        files.remove(arrays)


def _with_identity(manifest: dict[str, Any], arrays: Path) -> dict[str, Any]:
    sizes = files.file_sizes(arrays)
    manifest = manifest | {
        "format": "geovw",
        "format_version": FORMAT_VERSION,
        "id": checksums.content_id(manifest["settings"], (arrays / name for name in sizes)),
        "file_bytes": sizes,
        "file_checksums": {name: checksums.file_checksum(arrays / name) for name in sizes},
    }
    return manifest | {"checksum": checksums.manifest_checksum(manifest)}


def _remove_leftovers(folder: Path) -> None:
    """Delete drafts, and the parts of every model but the current one."""
    current = f"arrays-{files.read_json(folder / MANIFEST)['id']}" if is_model(folder) else None
    if current is None:
        # Without its parts, a damaged manifest would look like somebody else's file.
        files.remove(folder / MANIFEST)
        files.remove(folder / _ABOUT_FILE)
    for path in list(folder.iterdir()):
        if path.name == current:
            files.remove_drafts(path)
        elif _is_ours(path.name):
            files.remove(path)


def open_model(folder: Path) -> tuple[dict[str, Any], Path]:
    """A model's manifest and its folder of parts, once every file is known to be there and undamaged."""
    if not is_model(folder):
        cause = f"it has no readable {MANIFEST}" if folder.exists() else "there is no such folder"
        raise GeovwError(f"{folder}: not a geovw model: {cause}.")
    manifest = files.read_json(folder / MANIFEST)
    if manifest["format_version"] > FORMAT_VERSION:
        raise GeovwError(f"{folder}: the model's format ({manifest['format_version']}) is newer. Upgrade geovw.")
    arrays = folder / f"arrays-{manifest['id']}"
    if "checksum" in manifest and manifest["checksum"] != checksums.manifest_checksum(manifest):
        raise checksums.damaged(folder / MANIFEST)
    if found := files.size_mismatch(arrays, manifest["file_bytes"]):
        raise GeovwError(f"{found} Copy or train the model again.")
    checksums.verify(manifest, arrays)
    return manifest, arrays
