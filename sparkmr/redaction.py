"""Find the secrets among properties, and replace them with stars in a message."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote

SENSITIVE_KEYS = "hadoop.security.sensitive-config-keys"
"""Hadoop's property for the names of secrets: regular expressions, between commas or lines."""

_SPARK_PATTERN = "spark.redaction.regex"
_SHORTEST_SECRET = 4  # Hiding a shorter secret would blot out other words.
_LONGEST_CUT = 1000

# These patterns cover the defaults of Hadoop's and Spark's properties above, and more.
_SECRET_NAMES = (
    "secret",
    "passw",
    "token",
    "credential",
    "(access|account|api|private|encryption|session)[._-]?key",
    r"keystore\.pass",
    r"fs\.s3a\.(.+\.)?encryption\.",
    r"fs\.(azure|adl)\.(oauth2|sas)",
    r"fs\.gs\.(encryption|proxy|auth)",
    re.escape(SENSITIVE_KEYS),
)
_SECRET_NAME = re.compile("|".join(_SECRET_NAMES), re.IGNORECASE)

# As in ftp://ann:PASSWORD@host. Old S3 URLs have a key there, which may hold a slash.
_URL_PASSWORD = re.compile(
    r"""
    (://[\w.%+~@-]*:)         # The user.
    (?!\d*[/?,])              # A port is no password, as in hdfs://host:8020/user/ann@example.org.
    ([^\s"@]{1,256}(?:@[^\s"@/,;']+)*)
    (?=@)
    """,
    re.VERBOSE,
)
# As in ?password=SECRET&user=ann, a connection string's ;AccountKey=SECRET, or -Dtoken=SECRET.
_PARAMETER = re.compile(r"(?<![\w.-])([\w.-]+)=(?=(\"[^\"]*|'[^']*|[^\s&;]+))")
_SECRET_PARAMETERS = ("pwd", "sig", "signature", "x-amz-signature", "x-goog-signature")


class Secrets:
    """The secrets in some layers of properties.

    >>> secrets = Secrets({"db.password": "hunter2", "db.url": "jdbc:x://db?user=ann&pwd=sesame"})
    >>> secrets.hide("hunter2 and sesame do not open ftp://ann:other@host")
    '*** and *** do not open ftp://ann:***@host'
    >>> secrets.hide("a cut record: 'ann hunte...")
    "a cut record: 'ann ***..."
    """

    def __init__(self, *layers: Mapping[str, str]) -> None:
        patterns = [pattern for layer in layers for pattern in _own_patterns(layer)]
        found = set()
        for layer in layers:
            for name, value in layer.items():
                if is_secret(name, value) or _is_listed(name, value, patterns):
                    found.add(value)
                found.update(_secrets_inside(value))
        spellings = {spelling for secret in found for spelling in _spellings(secret)}
        # One secret may hold another, so the longest goes first.
        self._texts = sorted(spellings, key=lambda text: (-len(text), text))

    def hide(self, text: str) -> str:
        """Return `text` with stars in place of each secret, and of the password in any URL."""
        for secret in self._texts:
            text = text.replace(secret, "***")
        if "..." in text:  # A message shortens a long value, and so may cut a secret.
            for secret in self._texts:
                for length in reversed(range(_SHORTEST_SECRET, min(len(secret), _LONGEST_CUT))):
                    text = text.replace(f"{secret[:length]}...", "***...")
        return _URL_PASSWORD.sub(r"\1***", text)


def is_secret(name: str, value: str) -> bool:
    """Tell whether a property's name suggests that its value must not be shown."""
    return _SECRET_NAME.search(name) is not None and not _is_switch(value)


def name_lists(properties: Mapping[str, str]) -> dict[str, str]:
    """Return the properties that list further names of secrets."""
    names = (SENSITIVE_KEYS, f"spark.hadoop.{SENSITIVE_KEYS}", _SPARK_PATTERN)
    return {name: properties[name] for name in names if name in properties}


def _own_patterns(properties: Mapping[str, str]) -> Iterator[re.Pattern[str]]:
    """Yield the patterns for the names of secrets that a site or a job has set."""
    for name, value in name_lists(properties).items():
        texts = [value] if name == _SPARK_PATTERN else re.split("[,\n]", value)
        for text in filter(None, map(str.strip, texts)):
            try:
                yield re.compile(text)
            except re.error:  # Only Java can read this pattern, so every name counts as a match.
                yield re.compile("")


def _is_listed(name: str, value: str, patterns: Iterable[re.Pattern[str]]) -> bool:
    names = (name, name.removeprefix("spark.hadoop."))
    is_match = any(pattern.search(each) for pattern in patterns for each in names)
    return is_match and not _is_switch(value)


def _is_switch(value: str) -> bool:
    return value.strip().lower() in ("true", "false")


def _secrets_inside(value: str) -> Iterator[str]:
    """Yield the passwords of the URLs in a value, and the values of its secret parameters."""
    for _, password in _URL_PASSWORD.findall(value):
        yield password
    for name, text in _PARAMETER.findall(value):
        if is_secret(name, text) or name.lower() in _SECRET_PARAMETERS:
            yield text.lstrip("\"'")


def _spellings(secret: str) -> set[str]:
    """Return the ways in which a message may have a secret. A log is filtered line by line."""
    lines = [line.strip() for line in secret.splitlines()]
    texts = {secret.strip(), *lines, unquote(secret.strip()), repr(secret.strip())[1:-1]}
    return {text for text in texts if len(text) >= _SHORTEST_SECRET}
