"""A new format takes one class, and one line in the planner."""

from dataclasses import dataclass

import pytest

from sparkmr.formats.lines.record_per_line import RecordPerLine
from sparkmr.planner import input_formats

PREVIEW = ["-input", "text", "-inputformat", "numbers", "-preview", 9, "-map", "yield key, value"]


@dataclass(frozen=True, kw_only=True)
class Numbers(RecordPerLine):
    name: str = "numbers"

    def parse_line(self, line):
        return [int(word) for word in line.split()]


@pytest.fixture(autouse=True)
def _named(monkeypatch):
    monkeypatch.setitem(input_formats.INPUT_FORMATS, "numbers", Numbers())


def test_blank_lines_and_the_boms_of_joined_files_are_no_records(offline, here):
    here(text="1 2\n \n\ufeff3\n")
    lines = [line.split(None, 1) for line in offline(*PREVIEW).lines]
    assert lines[0] == ["input:", "2 records"] and lines[2:4] == [["0", "[1, 2]"], ["6", "[3]"]]


def test_a_bad_line_has_its_place_and_can_be_passed_over(offline, here):
    here(text="1\nx\n2\n")
    assert "text, byte 2" in offline(*PREVIEW).err
    assert "bad: 1 record" in offline(*PREVIEW, "-maxBadRecords", 1).lines


def test_a_bad_last_line_with_no_end_is_a_cut(offline, here):
    here(text="1\n2 -")
    assert "seems cut off" in offline(*PREVIEW, "-maxBadRecords", 1).err
