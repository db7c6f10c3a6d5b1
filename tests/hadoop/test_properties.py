import getpass

import pytest

from sparkmr import UsageError
from sparkmr.hadoop.properties import Properties, read_xml
from tests.conftest import settings_of


def site(*entries):
    return f'<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{"".join(entries)}</configuration>'


def entry(name, value):
    return f"<property><name>{name}</name><value>{value}</value></property>"


def test_an_included_file_takes_the_place_of_its_element(here):
    absent = (
        f'<xi:include href="absent.xml"><xi:fallback>{entry("d", 4)}</xi:fallback></xi:include>'
    )
    here(
        {
            "conf/top.xml": site(entry("a", 0), '<xi:include href="in/one.xml"/>', entry("b", 2)),
            "conf/in/one.xml": site(entry("a", 1), entry("b", 0), '<xi:include href="two.xml"/>'),
            "conf/in/two.xml": site(entry("c", 3), absent),
        }
    )
    assert read_xml("conf/top.xml") == {"a": "1", "b": "2", "c": "3", "d": "4"}


@pytest.mark.parametrize(
    ("href", "said"),
    [("absent.xml", "absent.xml"), ("top.xml", "includes itself"), ("ftp://x/y", "local files")],
)
def test_an_include_that_cannot_be_read_is_refused(here, href, said):
    here({"top.xml": site(f'<xi:include href="{href}"/>')})
    with pytest.raises(UsageError, match=said):
        read_xml("top.xml")


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("${env.SET}/${env.UNSET}", "yes/${env.UNSET}"),
        ("${env.EMPTY:-a} ${env.EMPTY-b} ${env.UNSET-c} ${env.SET:-d}", "a  c yes"),
        ("/user/${user.name}", f"/user/{getpass.getuser()}"),
    ],
)
def test_variables_are_those_of_the_submitting_process(here, monkeypatch, text, expanded):
    monkeypatch.setenv("SET", "yes")
    monkeypatch.setenv("EMPTY", "")
    here({"job.xml": site(entry("own", text))})
    properties = settings_of("-conf", "job.xml").properties
    monkeypatch.setenv("SET", "changed, as on another host")
    assert properties["own"] == expanded


def test_a_switch_is_no_secret_whatever_its_name():
    given = {"spark.security.credentials.hive.enabled": "false", "db.password": "hunter2"}
    assert Properties({}, given).hide_secrets("false hunter2") == "false ***"
