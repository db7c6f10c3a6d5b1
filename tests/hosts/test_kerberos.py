"""A secured cluster, with a real KDC."""

import pytest

from tests.hosts import cluster
from tests.hosts.cluster import GATEWAY, USER
from tests.hosts.conftest import MODES, SAMPLES, WORDS
from tests.hosts.kerberos import REALM


def logged_in(hosts, user):
    """Return an environment that has this user's ticket."""
    env = hosts.env | {"KRB5CCNAME": str(hosts.root / f"{user}.ticket")}
    assert hosts.run("kinit", "-kt", hosts.root / f"{user}.keytab", user, env=env).code == 0
    return env


@pytest.fixture(scope="module")
def hosts():
    with cluster.running(is_secured=True) as started:
        started.without_ticket = started.env
        started.env = logged_in(started, USER)
        assert started.fs("-put", SAMPLES / "books", SAMPLES / "air", ".").code == 0
        yield started


@pytest.mark.parametrize(
    ("job", "mode", "credential"),
    [
        ("snippets", "client", "ticket"),
        ("snippets", "cluster", "keytab"),
        ("streaming", "client", "keytab"),
        ("streaming", "cluster", "ticket"),
        ("wordcount", "client", "ticket"),
        ("wordcount", "cluster", "keytab"),
        ("air-quality", "client", "keytab"),
        ("air-quality", "cluster", "ticket"),
    ],
)
def test_the_same_bytes_as_a_local_run(hosts, same_as_here, job, mode, credential):
    launcher = [*MODES[mode], "--num-executors", 1]
    if credential == "ticket":
        same_as_here(job, launcher)
    else:
        keytab = ["--principal", f"{USER}@{REALM}", "--keytab", hosts.root / f"{USER}.keytab"]
        same_as_here(job, [*launcher, *keytab], env=hosts.without_ticket)


def test_a_proxy_user_in_cluster_mode(hosts, same_as_here):
    launcher = [*MODES["cluster"], "--num-executors", 1, "--proxy-user", USER]
    same_as_here("snippets", launcher, env=logged_in(hosts, GATEWAY))
    assert hosts.hidden_on_hdfs() == []


def test_parquet_on_the_secured_hdfs_from_a_local_run_and_from_the_cluster(hosts, here):
    here()
    flags = ["-input", "books", *WORDS, "-outputformat", "parquet", "-output", "table"]
    result = hosts.run("sparkmr", *flags, "-checkpoint", "kept")
    assert result.code == 0, result.err
    flags = ["-input", "table", "-inputformat", "parquet", "-map", "yield tuple(value.values())"]
    assert "and\t10" in hosts.run("sparkmr", *flags).lines

    launcher = [*MODES["cluster"], "--num-executors", 1, "--"]
    result = hosts.run(*launcher, *flags, "-output", "from-table")
    assert result.code == 0, result.err
    assert "and\t10" in hosts.fs("-cat", "from-table/part-*").lines


@pytest.mark.parametrize(
    "command",
    [
        ["sparkmr", "fs", "-ls"],
        ["sparkmr", "-input", "books"],
        [*MODES["client"], "--", "-input", "books", "-output", "out"],
        [*MODES["cluster"], "--", "-input", "books", "-output", "out"],
    ],
    ids=["fs", "local", "client", "cluster"],
)
def test_with_no_ticket_the_error_says_kinit(hosts, here, command):
    here()
    result = hosts.run(*command, env=hosts.without_ticket)
    assert result.code != 0 and "kinit" in result.err and len(result.err.splitlines()) < 8
