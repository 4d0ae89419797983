import pytest

from geovw.corpus import limits, streams
from geovw.corpus.formats import source
from geovw.errors import GeovwError
from tests.format_samples import write_lines

COMPRESSIONS = ["gz", "bz2", "xz", "zst"]


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_every_stream_of_an_archive_is_read_whatever_its_name(tmp_path, suffix):
    parts = [write_lines(tmp_path / f"{word}.{suffix}", [word]).read_bytes() for word in ("one", "two")]
    (tmp_path / "joined").write_bytes(b"".join(parts))
    assert list(streams.text_lines(tmp_path / "joined", "utf-8")) == [(1, "one"), (2, "two")]


@pytest.mark.parametrize("suffix", COMPRESSIONS)
@pytest.mark.parametrize(
    ("damage", "cause"), [(lambda whole: whole[:-20], "truncated"), (lambda _: b"plain text " * 9, "corrupt")]
)
def test_a_damaged_archive_is_named(tmp_path, suffix, damage, cause):
    path = write_lines(tmp_path / f"posts.{suffix}", map(str, range(5000)))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(GeovwError, match=f"posts.{suffix}: the archive is {cause}"):
        list(streams.text_lines(path, "utf-8"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GeovwError, match=r"absent\.gz: cannot be read: No such file"):
        streams.open_binary(tmp_path / "absent.gz")


def test_only_a_line_feed_ends_a_line(tmp_path):
    (tmp_path / "posts").write_bytes("\ufeffa\u2028b\rc\x0cd\r\n\nlast\t".encode())
    assert list(streams.text_lines(tmp_path / "posts", "utf-8")) == [(1, "a\u2028b\rc\x0cd"), (3, "last\t")]


def test_a_wrong_encoding_names_the_line_and_the_setting(tmp_path):
    path = write_lines(tmp_path / "posts", ["tea", "café"], "latin-1")
    with pytest.raises(GeovwError, match=r"posts, line 2: .*`encoding`"):
        list(streams.text_lines(path, "utf-8"))
    assert list(streams.text_lines(path, "latin-1"))[1] == (2, "café")


def test_an_oversized_line_is_refused(tmp_path):
    path = write_lines(tmp_path / "posts.zst", ["fine", "x" * (limits.MAX_RECORD_BYTES + streams.BLOCK_BYTES)])
    with pytest.raises(GeovwError, match="line 2: a record is longer than the limit of 64 MB"):
        list(streams.text_lines(path, "utf-8"))


def test_batches_are_bounded_in_rows_and_in_text():
    short = [{"text": "a"}] * (source.BATCH_ROWS + 1)
    long = [{"text": "a" * (source.BATCH_CHARACTERS // 2)}] * 3
    assert [len(batch) for batch in source.batched(short, lambda record: len(record["text"]))] == [source.BATCH_ROWS, 1]
    assert [len(batch) for batch in source.batched(long, lambda record: len(record["text"]))] == [2, 1]
