import re
import zipfile

import pytest

from sparkmr.hadoop.properties import read_xml
from sparkmr.redaction import SENSITIVE_KEYS, is_secret
from sparkmr.settings.defaults import site_defaults
from sparkmr.spark import internals
from sparkmr.spark.launch.installation import spark_home
from tests.conftest import settings_of
from tests.hadoop.test_properties import entry, site


def hidden(text, properties, **layers):
    """The text as a task's error shows it."""
    words = [f"-D{name}={value}" for name, value in properties.items()]
    return settings_of(*words, **layers).properties.updated({"later": "1"}).hide_secrets(text)


def test_every_name_in_hadoops_own_list_is_a_secret(tmp_path):
    with zipfile.ZipFile(next(spark_home().glob("jars/hadoop-client-api-*"))) as jar:
        patterns = read_xml(jar.extract("core-default.xml", tmp_path))[SENSITIVE_KEYS].split()
    assert len(patterns) > 20
    for pattern in patterns:
        for filling in (".", ".bucket.x."):
            name = pattern.replace(".*", filling).removesuffix("$")
            if re.search(pattern, name):
                assert is_secret(name, "value") and is_secret(f"spark.hadoop.{name}", "value")


def test_every_name_in_sparks_own_pattern_is_a_secret(sc):
    config = getattr(internals.jvm().org.apache.spark.internal.config, "package$")
    pattern = getattr(config, "MODULE$").SECRET_REDACTION_PATTERN().defaultValueString()
    words = pattern.removeprefix("(?i)").replace("[.]", ".").split("|")
    names = [word.replace(".?", dot).upper() for word in words for dot in ("", ".")]
    assert "SECRET" in names and all(is_secret(name, "value") for name in names)


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("fs.azure.sas.box.acct.blob.core.windows.net", "sv=1&sig=hunter2", "***"),
        ("fs.s3a.bucket.b.encryption.key", "hunter2", "***"),
        ("db.url", "postgres://ann:hunter2@db:5432/x", "postgres://ann:***@db:5432/x"),
        ("db.url", "s3n://ID:a/hunter2@bucket/x@y", "s3n://ID:***@bucket/x@y"),
        ("db.url", "redis://:p@hunter2@db", "redis://:***@db"),
        ("db.url", "jdbc:x://db?password=hunter2&a=b", "jdbc:x://db?password=***&a=b"),
        ("db.url", "Server=db;Pwd=hunter2;A=b", "Server=db;Pwd=***;A=b"),
        ("link", "https://h/x?sv=1&sig=hunter2", "https://h/x?sv=1&sig=***"),
        ("options", "-Da=b -Dssl.keyStorePassword=hunter2", "-Da=b -Dssl.keyStorePassword=***"),
    ],
)
def test_a_secret_is_hidden_whole_or_inside_a_value(name, value, shown):
    assert hidden(value, {name: value}) == shown


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("ftp://ann:hunter%402@host", "hunter@2"),
        ("?token=hunter2", "hunter2"),
    ],
)
def test_a_password_is_hidden_apart_from_its_url(value, said):
    assert hidden(f"cannot use {said}", {"url": value}) == "cannot use ***"


def test_a_url_in_a_message_loses_its_password_although_no_property_has_it():
    assert hidden("no ftp://ann:pw@host/in here", {}) == "no ftp://ann:***@host/in here"


@pytest.mark.parametrize(
    "text",
    [
        "hdfs://host:8020/user/ann@example.org",
        "abfs://box@account/x:y",
        '{"url":"http://example.org","mail":"ann@example.org"}',
        "a=long&tokens=true",
    ],
)
def test_what_is_no_secret_is_shown(text):
    assert hidden(text, {"own": text}) == text


def test_no_part_of_a_secret_is_left():
    given = {"a.token": "hunt", "b.token": "hunter2", "private.key": "\n first line\n second\n"}
    assert hidden("hunter2, second", given) == "***, ***"


@pytest.mark.parametrize("pattern", ["other,\n ^door\\.pin$", r"door\.\p{Lower}+"])
def test_the_sites_own_list_of_names(no_site, here, monkeypatch, pattern):
    folder = here({"core-site.xml": site(entry(SENSITIVE_KEYS, pattern))})
    monkeypatch.setenv("HADOOP_CONF_DIR", str(folder))
    for name in ("door.pin", "spark.hadoop.door.pin"):
        assert hidden("it is 9137", {name: "9137"}, site=site_defaults()) == "it is ***"


@pytest.mark.parametrize("name", [f"spark.hadoop.{SENSITIVE_KEYS}", "spark.redaction.regex"])
def test_a_list_of_names_in_any_layer_adds_to_the_usual_ones(name):
    given = {"door.pin": "9137", "db.password": "hunter2", "colour": "green"}
    text, shown = "9137 hunter2 green", "*** *** green"
    assert hidden(text, given | {name: "pin$"}) == shown
    assert hidden(text, given, spark_submit={name: "pin$"}) == shown
    assert hidden(text, given, site={name: "pin$"}) == shown


def test_the_command_hides_the_secrets_of_spark_submits_options_and_of_the_site():
    settings = settings_of(spark_submit={"spark.a.token": "first"}, site={"spark.secret": "second"})
    assert settings.secrets.hide("first second") == "*** ***"
