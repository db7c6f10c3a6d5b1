"""-compress, in every output format."""

import pyarrow.orc
import pyarrow.parquet
import pytest

CODECS = {"gzip": ".gz", "bzip2": ".bz2", "zstd": ".zst", "snappy": ".snappy", "lz4": ".lz4"}
JOB = "-input", "text", "-map", "yield value, 1", "-output", "out"


@pytest.mark.parametrize(
    ("name", "codec"), [*(("text", codec) for codec in CODECS), ("csv", "zstd"), ("jsonl", "GZ")]
)
def test_text_is_compressed_and_read_back(cli, here, name, codec):
    folder = here(text="tea\n")
    assert cli(*JOB, "-outputformat", name, "-compress", codec).code == 0
    (part,) = folder.glob("out/part-*")
    assert part.suffix == CODECS.get(codec, ".gz")
    (line,) = cli("-input", "out", "-inputformat", name, "-map", "yield None, value").lines
    assert line.replace("'", "") in ("tea\t1", "{key: tea, value: 1}")


@pytest.mark.parametrize("codec", ["gzip", "bzip2", "snappy", "lz4"])
def test_a_sequence_file_is_compressed_and_read_back(cli, here, codec):
    folder = here(text="tea\n")
    result = cli(*JOB, "-outputformat", "SequenceFileOutputFormat", "-compress", codec)
    assert result.code == 0, result.err
    assert b"Codec" in (folder / "out/part-r-00000").read_bytes()
    reading = "-input", "out", "-inputformat", "SequenceFileInputFormat"
    assert cli(*reading, "-map", "yield key, value").lines == ["tea\t1"]


@pytest.mark.parametrize(
    ("codec", "in_parquet", "in_orc"),
    [("gzip", "GZIP", "ZLIB"), ("lz4", "LZ4", "LZ4"), ("none", "UNCOMPRESSED", "UNCOMPRESSED")],
)
def test_parquet_and_orc_use_the_codec_inside(cli, here, codec, in_parquet, in_orc):
    here(text="tea\n")
    site = "-D", "spark.sql.parquet.compression.codec=zstd"
    assert cli(*JOB, *site, "-outputformat", "parquet", "-compress", codec).code == 0
    metadata = pyarrow.parquet.read_metadata("out/part-r-00000.parquet")
    assert metadata.row_group(0).column(0).compression == in_parquet
    assert cli(*JOB, "-overwrite", "-outputformat", "orc", "-compress", codec).code == 0
    assert pyarrow.orc.ORCFile("out/part-r-00000.orc").compression == in_orc


def test_the_flag_beats_the_long_properties(cli, here):
    folder = here(text="tea\n")
    assert cli(*JOB, "-D", "mapred.output.compress=true", "-compress", "none").code == 0
    assert (folder / "out/part-r-00000").read_text() == "tea\t1\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*JOB, "-compress", "zip"], "not gzip, bzip2, zstd, snappy, lz4 or none"),
        ([*JOB, "-compress", "bzip2", "-outputformat", "parquet"], "parquet has no bzip2"),
        ([*JOB, "-compress", "zstd", "-outputformat", "SequenceFileOutputFormat"], "native code"),
        (["-input", "text", "-compress", "gzip"], "standard output is plain text"),
    ],
)
def test_misuse(offline, here, words, message):
    here(text="tea\n")
    result = offline(*words)
    assert result.code == 2 and message in result.err
