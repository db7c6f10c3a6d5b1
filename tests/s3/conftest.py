import itertools
import os
import shutil

import pytest

from tests.s3 import store as seaweed

_bucket_numbers = itertools.count()


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """A real S3 server, with the folder of S3A's jars as its `jars`."""
    if missing := [tool for tool in ("mvn", "micromamba") if not shutil.which(tool)]:
        reason = f"S3A and the S3 server are fetched with {' and '.join(missing)}"
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must run the S3 tests, but {reason}", pytrace=False)
        pytest.skip(reason)
    jars = seaweed.fetch()
    with seaweed.running(tmp_path_factory.mktemp("s3")) as store:
        store.jars = jars
        yield store


@pytest.fixture
def store(s3_server, here, monkeypatch):
    """The server, with a new `bucket` whose `uri` holds the file `text`."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    s3_server.bucket = f"bucket-{next(_bucket_numbers)}"
    s3_server.uri = f"s3a://{s3_server.bucket}"
    s3_server.put(f"{s3_server.bucket}/text", b"tea jam\ntea\n")
    s3_server.requests.clear()
    s3_server.before_request = lambda request: None
    return s3_server
