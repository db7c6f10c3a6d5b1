"""Job properties as Hadoop keeps them: with old and new names, `${name}`, and XML files."""

import getpass
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from xml.etree import ElementTree

from sparkmr.errors import PropertyNotSet, UsageError
from sparkmr.hadoop.paths import local_path
from sparkmr.redaction import Secrets

_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
_ENVIRONMENT_VARIABLE = re.compile(r"\$\{env\.(\w+)(?:(:?-)([^}$ ]*))?\}")
_XINCLUDE = "{http://www.w3.org/2001/XInclude}"
_MAX_EXPANSIONS = 20  # This is Hadoop's own limit.
_MOST_ADDED = 1 << 20


class Properties(Mapping[str, str]):
    """A read-only mapping that knows each property by its new name and by its old ones.

    >>> names = {"mapred.reduce.tasks": "mapreduce.job.reduces"}
    >>> conf = Properties(names).updated({"mapred.reduce.tasks": 3})
    >>> conf = conf.updated({"label": "${mapreduce.job.reduces} parts"})
    >>> list(conf), conf["label"]
    (['mapreduce.job.reduces', 'label'], '3 parts')
    """

    def __init__(
        self,
        new_names: Mapping[str, str],
        values: Mapping[str, str] | None = None,
        secret_names: Sequence[Mapping[str, str]] = (),
    ) -> None:
        """`new_names` maps each old name to its new one. `values` has new names only.

        `secret_names` has the site's own lists of secrets, as `redaction.name_lists` returns them.
        """
        self._new_names = new_names
        self._values = dict(values or {})
        self._secret_names = secret_names

    def updated(self, changes: Mapping[str, object]) -> "Properties":
        """Return a copy with the changes made. An empty value removes a property.

        Where `changes` has both of a property's names, the new one wins.
        """
        values = dict(self._values)
        old_names_first = sorted(changes, key=lambda name: name not in self._new_names)
        for name in old_names_first:
            values[self._new_name(name)] = _with_environment(property_text(changes[name]))
        values = {name: text for name, text in values.items() if text}
        return Properties(self._new_names, values, self._secret_names)

    def __getitem__(self, name: str) -> str:
        if self._new_name(name) not in self._values:
            raise PropertyNotSet(name)
        text = self._values[self._new_name(name)]
        for _ in range(_MAX_EXPANSIONS):
            if "${" not in text:
                break
            added = sum(len(self._variable_value(each)) for each in _VARIABLE.finditer(text))
            if added > _MOST_ADDED:
                raise UsageError(
                    f"the variables in {name} expand to more than {_MOST_ADDED:,} characters",
                    hint="look for a property whose value names itself",
                )
            text = _VARIABLE.sub(self._variable_value, text)
        return text

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def hide_secrets(self, text: str) -> str:
        """Return `text` with stars in place of the secrets in these properties."""
        return self._secrets.hide(text)

    @cached_property
    def _secrets(self) -> Secrets:
        return Secrets(self, *self._secret_names)

    def _new_name(self, name: str) -> str:
        return self._new_names.get(name, name)

    def _variable_value(self, variable: re.Match[str]) -> str:
        """Return the value for `${name}`. An unknown name stays as it was written."""
        return self._values.get(self._new_name(variable[1]), variable[0])


def property_text(value: object) -> str:
    """Return a Python value as Hadoop and Spark spell it in a property."""
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def read_xml(path: str) -> dict[str, str]:
    """Return the properties in a file of Hadoop's own format, such as core-site.xml."""
    root = _parse_xml(path)
    if root.tag != "configuration":
        raise UsageError(f"{path} holds <{root.tag}>, not Hadoop's <configuration>")
    return dict(_properties_in(root, files=[path]))


def _parse_xml(path: str) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise UsageError(f"cannot read the properties in {path}: {error}") from None


def _properties_in(element: ElementTree.Element, files: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each name with its value. `files` is the chain of includes down to the element."""
    if element.tag == "property":
        # Hadoop takes the name and the value as child elements, or as attributes.
        name = element.findtext("name", element.get("name", ""))
        yield name.strip(), element.findtext("value", element.get("value", ""))
    elif element.tag == f"{_XINCLUDE}include":
        yield from _included(element, files)
    else:
        for child in element:
            yield from _properties_in(child, files)


def _included(element: ElementTree.Element, files: list[str]) -> Iterator[tuple[str, str]]:
    href = element.get("href", "")
    if (local := local_path(href)) is None:
        raise UsageError(f"{files[-1]} includes {href}, and only local files can be included")
    path = os.path.join(os.path.dirname(files[-1]), local)
    if os.path.realpath(path) in map(os.path.realpath, files):
        raise UsageError(f"{path} includes itself")
    fallback = element.find(f"{_XINCLUDE}fallback")
    if fallback is not None and not os.path.exists(path):
        return _properties_in(fallback, files)
    return _properties_in(_parse_xml(path), [*files, path])


def _with_environment(text: str) -> str:
    """Put in ${user.name} and ${env.NAME}, as they are here, for tasks on any host to see.

    After the name, `-DEFAULT` is for an unset variable, and `:-DEFAULT` for an empty one too.
    """

    def value_of(variable: re.Match[str]) -> str:
        name, operator, default = variable.groups()
        value = os.environ.get(name)
        if value is None or (operator == ":-" and not value):
            return variable[0] if operator is None else default
        return value

    if "${user.name}" in text:
        text = text.replace("${user.name}", getpass.getuser())
    return _ENVIRONMENT_VARIABLE.sub(value_of, text)
