import gzip
from datetime import datetime

import pytest

from geovw.errors import GeovwError
from tests.format_samples import cophir_photo, write_cophir, write_lines
from tests.formats.reading import pick, read_as

PHOTO = {"text": "Bridge", "lat": 30.25, "lon": -97.75, "user": "toy"}


def yfcc_cells(tags="old+town,a%2Cb,caf%C3%A9,geo%3Alat%3D30.25", lon="-97.75", lat="30.25"):
    return ["5", "7@N00", "toy", "null", "86400", "Cam", "Old+bridge", "", tags, "geo:lon=-97", lon, lat, *"x" * 11]


def test_both_yfcc_layouts_give_tags_without_machine_tags(tmp_path):
    short = yfcc_cells()
    lines = [short, ["0", short[0], "hash", *short[1:]], yfcc_cells(lon="", lat=""), short[:9]]
    rows, set_aside = read_as("yfcc", write_lines(tmp_path / "photos.bz2", map("\t".join, lines)))
    expected = ("5", "7@N00", "old town\na,b\ncafé", 30.25, -97.75, "Old bridge", datetime(1970, 1, 2))
    assert pick(rows, "id", "user", "text", "lat", "lon", "title", "date") == [expected] * 2
    assert set_aside == {
        "not geotagged": (1, False),
        "neither 23 nor 25 columns": (1, True),
    }


def test_a_cophir_folder_is_split_by_owner(tmp_path):
    (tmp_path / "000").mkdir()
    for owner in (179, 180, 190):
        (tmp_path / "000" / f"{owner}.xml").write_text(
            f'<SapirMMObject><photo id="{owner}0"><owner nsid="{owner}@N00" location="Answerton"/>'
            '<location latitude="30.25" longitude="-97.75"><locality>Answerton</locality></location><tags>'
            '<tag raw=" Old Town ">oldtown</tag><tag raw="answerton" machine_tag="1"/></tags></photo></SapirMMObject>'
        )
    (tmp_path / "000" / "broken.xml").write_text("<SapirMMObject><pho")
    rows, set_aside = read_as("cophir", tmp_path)
    assert pick(rows, "id", "split", "text") == [
        ("1790", "train", "old town"),
        ("1800", "dev", "old town"),
        ("1900", "test", "old town"),
    ]
    assert "answerton" not in str(rows).lower()
    assert set_aside == {"not well-formed XML": (1, True)}


@pytest.mark.parametrize("kept_bytes", [1024, 1100, 1600])
def test_a_tar_cut_anywhere_is_refused(tmp_path, kept_bytes):
    [archive] = write_cophir(tmp_path, [PHOTO] * 3)
    (tmp_path / "cut.tar").write_bytes(gzip.decompress(archive.read_bytes())[:kept_bytes])
    with pytest.raises(GeovwError, match=r"cut\.tar.*truncated"):
        read_as("cophir", tmp_path / "cut.tar")


def test_cophir_entities_are_refused(tmp_path):
    (tmp_path / "5.xml").write_bytes(cophir_photo(5, PHOTO).replace(b"\n", b'<!DOCTYPE a [<!ENTITY a "aa">]>'))
    with pytest.raises(GeovwError, match=r"5\.xml: the XML declares entities"):
        read_as("cophir", tmp_path)
