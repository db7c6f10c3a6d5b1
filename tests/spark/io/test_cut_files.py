"""A file that is cut off fails the job, unless what is left is a whole file of its kind."""

import bz2
import gzip
from pathlib import Path

import pytest

from sparkmr import JobError
from sparkmr.local_files import read_file
from sparkmr.spark import internals
from sparkmr.spark.io.file_systems import FileSystems
from tests.conftest import COPY, MAP_ONLY

OLD_API = "org.apache.hadoop.mapred"
NEW_API = "org.apache.hadoop.mapreduce.lib.input"
CODECS = {
    ".gz": "org.apache.hadoop.io.compress.GzipCodec",
    ".deflate": "org.apache.hadoop.io.compress.DefaultCodec",
    ".bz2": "org.apache.hadoop.io.compress.BZip2Codec",
    ".snappy": "org.apache.hadoop.io.compress.SnappyCodec",
    ".lz4": "org.apache.hadoop.io.compress.Lz4Codec",
    ".zst": "sparkmr.Codecs$Zstd",
}
TEXTS = [b"tea\njam\n" * 9, b"bread and butter\n"]


@pytest.fixture(scope="module")
def cuts(sc, jar):
    """The class in java/Cuts.java."""
    return internals.jvm().testing.Cuts


def conf_for(sc, input_format, pieces=1, raw=False):
    properties = {
        "sparkmr.input.format": input_format,
        "sparkmr.input.raw": str(raw),
        "sparkmr.record.maxsize": "1000",
        "mapreduce.job.maps": str(pieces),
        "mapreduce.input.fileinputformat.split.maxsize": str(1000 // pieces),
    }
    return FileSystems(sc, {}).job_conf(properties)


def numbers(text):
    return set(map(int, text.split()))


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize(
    ("input_format", "raw"),
    [
        (f"{OLD_API}.TextInputFormat", False),
        (f"{OLD_API}.TextInputFormat", True),
        (f"{OLD_API}.KeyValueTextInputFormat", False),
        (f"{OLD_API}.lib.CombineTextInputFormat", False),
        (f"{NEW_API}.TextInputFormat", False),
    ],
)
def test_a_compressed_file_is_read_only_if_it_ends_with_a_member(
    sc, cuts, tmp_path, suffix, input_format, raw
):
    conf = conf_for(sc, input_format, raw=raw)
    first, second = (bytes(cuts.compress(conf, CODECS[suffix], text)) for text in TEXTS)
    (file := tmp_path / f"text{suffix}").write_bytes(first + second)
    assert numbers(cuts.thatAreRead(conf, str(file))) == {len(first), len(first + second)}


@pytest.mark.parametrize("suffix", CODECS)
def test_what_a_codec_writes_for_no_records_is_read(sc, cuts, tmp_path, suffix):
    conf = conf_for(sc, f"{OLD_API}.TextInputFormat")
    (file := tmp_path / f"text{suffix}").write_bytes(cuts.compress(conf, CODECS[suffix], b""))
    assert numbers(cuts.thatAreRead(conf, str(file))) == {file.stat().st_size}


@pytest.mark.parametrize("unit", ["NONE", "RECORD", "BLOCK"])
@pytest.mark.parametrize(
    ("input_format", "pieces"),
    [
        (f"{OLD_API}.SequenceFileInputFormat", 1),
        (f"{OLD_API}.SequenceFileAsTextInputFormat", 1),
        (f"{OLD_API}.SequenceFileAsBinaryInputFormat", 1),
        (f"{OLD_API}.lib.CombineSequenceFileInputFormat", 9),
        (f"{NEW_API}.SequenceFileInputFormat", 1),
    ],
)
def test_a_sequence_file_is_read_only_if_it_ends_with_a_record_or_a_block(
    sc, cuts, tmp_path, unit, input_format, pieces
):
    conf = conf_for(sc, input_format, pieces)
    file = str(tmp_path / "pairs")
    whole_lengths = numbers(cuts.writeSequenceFile(conf, file, unit))
    assert numbers(cuts.thatAreRead(conf, file)) == whole_lengths


@pytest.mark.parametrize(("suffix", "compress"), [(".gz", gzip.compress), (".bz2", bz2.compress)])
def test_a_preview_reads_a_file_only_if_it_ends_with_a_member(tmp_path, suffix, compress):
    first, second = map(compress, TEXTS)
    whole = first + second
    file = tmp_path / f"text{suffix}"
    for length in set(range(len(whole))) - {len(first)}:
        file.write_bytes(whole[:length])
        with pytest.raises(JobError, match=file.name):
            list(read_file(str(file)))


@pytest.mark.parametrize("name", ["empty.zst", "cut.gz"])
@pytest.mark.parametrize("how", [[], ["-preview", 99], ["-inputformat", "csv"]])
def test_a_cut_is_not_a_bad_record(cli, here, name, how):
    here({"empty.zst": b"", "cut.gz": gzip.compress(b"a,b\n1,2\n")[:-3]})
    result = cli("-input", name, *COPY, "-maxBadRecords", 99, *how)
    assert result.code == 1 and name in result.err
    assert "-maxBadRecords" not in result.err


@pytest.mark.parametrize("zeros", [1, 512, 200_000])
def test_zeros_after_a_gzip_member_are_padding(cli, here, zeros):
    padding = bytes(zeros)
    here({"text.gz": gzip.compress(b"tea\n") + padding + gzip.compress(b"jam\n") + padding})
    assert cli("-input", "text.gz", *COPY, *MAP_ONLY).lines == ["tea", "jam"]
    preview = cli("-input", "text.gz", *COPY, "-preview", 9)
    assert preview.code == 0 and "jam" in preview.out


@pytest.mark.parametrize("how", [[], ["-preview", 9]])
def test_other_bytes_after_the_padding_are_damage(cli, here, how):
    here({"text.gz": gzip.compress(b"tea\n") + bytes(99) + b"a line that was appended\n"})
    result = cli("-input", "text.gz", *COPY, *how)
    assert result.code == 1 and "text.gz" in result.err


def test_padding_is_passed_over_where_the_site_lists_hadoops_gzip_codec(cli, here):
    here({"text.gz": gzip.compress(b"tea\n") + bytes(99)})
    listed = f"io.compression.codecs={CODECS['.gz']},{CODECS['.deflate']}"
    assert cli("-input", "text.gz", *COPY, "-D", listed).lines == ["tea"]


def test_zstandard_with_a_window_of_two_gigabytes(cli, here):
    here()
    data = b"tea\njam\n"
    window = bytes([(31 - 10) << 3])
    last_raw_block = (len(data) << 3 | 1).to_bytes(3, "little")
    Path("text.zst").write_bytes(bytes.fromhex("28b52ffd00") + window + last_raw_block + data)
    assert cli("-input", "text.zst", *COPY, *MAP_ONLY).lines == ["tea", "jam"]
