"""A block of records as the lines that a mapper command reads."""

from sparkmr.bridge_blocks import TextBlock
from sparkmr.core.blocks import PairBlock, Records
from sparkmr.hadoop.line_layout import LineLayout, command_bytes
from sparkmr.hadoop.record_text import decode


def mapper_input(block: Records, layout: LineLayout | None) -> bytes:
    """Return a line for each record. With no layout, a line is the value alone."""
    if isinstance(block, TextBlock):
        return _lines_of_text(block, layout)
    return _lines_of_pairs(block, layout)


def _lines_of_text(block: TextBlock, layout: LineLayout | None) -> bytes:
    if layout is None:
        return block.values.as_lines()
    lines = map(layout.join, block.keys.raw_items(), block.values.raw_items())
    return b"\n".join([*lines, b""])


def _lines_of_pairs(block: PairBlock, layout: LineLayout | None) -> bytes:
    separator = decode(layout.separator) if layout else "\t"
    lines = []
    for key, value in block.records:
        if layout is None:
            parts = [value]
        elif layout.key_only:
            parts = [key]
        else:
            parts = [part for part in (key, value) if part is not None]
        if parts:
            lines.append(command_bytes(tuple(parts), separator))
    return b"\n".join([*lines, b""])
