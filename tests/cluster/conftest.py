import os
import shutil
from collections.abc import Iterator

import pytest

from tests.cluster.minicluster import Cluster, running


@pytest.fixture(scope="session")
def cluster() -> Iterator[Cluster]:
    """Real HDFS and YARN, shared by the whole run."""
    if not shutil.which("mvn"):
        reason = "the test cluster is fetched with Maven, and mvn is not on PATH"
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must run the cluster tests, but {reason}", pytrace=False)
        pytest.skip(reason)
    with running() as started:
        yield started
