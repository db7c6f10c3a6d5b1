import numpy
import pytest

from sparkmr.hadoop.record_text import to_text


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (numpy.arange(2000), list(range(2000))),
        (numpy.array([[0.1234567890123], [2.0]]), [[0.1234567890123], [2.0]]),
        ({"v": [numpy.arange(2000)]}, {"v": [list(range(2000))]}),
        (numpy.float64(0.5), 0.5),
    ],
)
def test_an_array_is_written_whole_on_one_line(value, plain):
    assert to_text(value) == str(plain)
