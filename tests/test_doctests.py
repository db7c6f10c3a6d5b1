import doctest

import pytest

from sparkmr import properties
from sparkmr.task import csv_rows, keyfields, text


@pytest.mark.parametrize(
    "module", [properties, csv_rows, keyfields, text], ids=lambda module: module.__name__
)
def test_examples_in_docstrings(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed
