"""A sandbox's core-site.xml, which has the user's settings beside those that the sandbox needs."""

import logging
import shutil
from pathlib import Path
from xml.etree import ElementTree

from sparkmr.errors import UsageError
from sparkmr.hadoop.properties import read_xml

_log = logging.getLogger(__name__)


def write_core_site(file: Path, template: str) -> None:
    """Write the template. If the file exists, give it only the template's final properties.

    A file that has those properties already is left as it is. Any other file is first copied to
    core-site.xml.old.
    """
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(template)
        return

    ours = list(ElementTree.fromstring(template))
    needed = {_name(each): each.findtext("value") for each in ours if each.findtext("final")}
    try:
        theirs = read_xml(str(file))
    except UsageError as error:
        old = _keep_copy(file)
        file.write_text(template)
        _log.warning(
            f"{error.message}\n  The file has been written anew, and your version is now {old}"
        )
        return
    if needed.items() <= theirs.items():
        return

    if "fs.default.name" in theirs:  # This is the old name, which many courses still use.
        theirs.setdefault("fs.defaultFS", theirs["fs.default.name"])
    missing = [each for each in ours if _name(each) in needed or _name(each) not in theirs]
    old = _keep_copy(file)
    _set_properties(file, missing)
    _log.warning(f"{file} now has the sandbox's settings beside yours. The old file is {old}")


def _set_properties(file: Path, properties: list[ElementTree.Element]) -> None:
    """Add the properties to the file, in place of any of the same names."""
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    tree = ElementTree.parse(file, parser)
    root = tree.getroot()
    names = {_name(each) for each in properties}
    root[:] = [each for each in root if _name(each) not in names] + properties
    ElementTree.indent(tree)
    tree.write(file, encoding="UTF-8", xml_declaration=True)


def _name(element: ElementTree.Element) -> str:
    return element.findtext("name", element.get("name", "")).strip()


def _keep_copy(file: Path) -> str:
    """Copy the file beside itself, and return the copy's name."""
    copy = file.with_name(f"{file.name}.old")
    shutil.copyfile(file, copy)
    return copy.name
