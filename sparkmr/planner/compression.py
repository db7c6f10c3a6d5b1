"""-compress NAME, which stands for the properties that compress each output format."""

from sparkmr.errors import UsageError
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings

_HADOOP_CODECS = {
    "gzip": "GzipCodec",
    "bzip2": "BZip2Codec",
    "zstd": "ZStandardCodec",
    "snappy": "SnappyCodec",
    "lz4": "Lz4Codec",
}


def columnar_codec(settings: Settings, format_name: str) -> str:
    """Return Spark's name for the codec of Parquet or ORC output."""
    codec = settings.get(table.COMPRESSION)
    if codec is None:
        return settings[table.PARQUET_CODEC if format_name == "parquet" else table.ORC_CODEC]
    if codec == "bzip2":
        raise UsageError(f"{format_name} has no bzip2", hint="give gzip, zstd, snappy or lz4")
    return "zlib" if (format_name, codec) == ("orc", "gzip") else codec  # ORC's name for gzip.


def hadoop_properties(settings: Settings) -> dict[str, str]:
    """Return the properties with which Hadoop's OutputFormats compress, if -compress is given."""
    codec = settings.get(table.COMPRESSION)
    if codec is None:
        return {}
    if codec == "none":
        return {str(table.COMPRESS.name): "false"}
    return {
        str(table.COMPRESS.name): "true",
        str(table.CODEC.name): f"org.apache.hadoop.io.compress.{_HADOOP_CODECS[codec]}",
    }
