"""Whatever our own parsers are given, they give a right result or a short error.

To fuzz them for some minutes each: pytest tests/test_parsers.py --hypothesis-profile=fuzz
"""

import contextlib
import csv
import io
import warnings

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sparkmr import Command, Job, SparkmrError, Step
from sparkmr.hadoop.key_fields import KeyFields
from sparkmr.hadoop.properties import Properties
from sparkmr.settings import table
from sparkmr.simulate import simulate
from tests.conftest import plan_of


def made_of(*pieces, most=14):
    """Text of these pieces, and now and then of any character."""
    piece = st.one_of(*[st.sampled_from(pieces)] * 6, st.characters(codec="utf-8"))
    return st.lists(piece, max_size=most).map("".join)


@contextlib.contextmanager
def or_a_short_error():
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of code such as `1()`.
            yield
    except SparkmrError as error:
        assert len(str(error).split("\n")) < 15
        # An error of Python's own must not just be passed on, where the input is at fault.
        assert "Error" not in error.message.partition(":")[0], error.detail


PYTHON = made_of(
    *["yield ", "yield from ", "return", "key", "value", "values", "x", "1", "'a'", "'''", "f'{"],
    *[", ", " = ", " := ", "; ", ": ", "(", ")", "[", "]", "{", "}", ".", "*", "#", "\\", "\0"],
    *["\n", "\r", "\n  ", "\n    ", "\n\t", "\f", "if x", "else", "for x in ", " for x in values"],
    *["def f()", "class C", "lambda", "global x", "nonlocal x", "import ", "from os import *"],
    *["await ", "try", "except", ".get()", "context.write", "sum(values)", "x: int", "\udcff"],
)


@given(st.sampled_from(["-map", "-combine", "-reduce", "-cleanup"]), PYTHON, PYTHON)
@example("-map", "yield 1, " + "1 + " * 5000 + "1", "")
@example("-map", "yield 1, " + "-" * 100_000 + "1", "")
@example("-map", "yield 1, 1\0", "")
@example("-map", "yield yield \udcff", "")
@example("-reduce", "yield 1, " + "x + " * 190 + "1", "x = " + "1 + " * 190 + "1")
def test_any_snippet_is_planned_or_refused(flag, snippet, setup):
    with or_a_short_error():
        plan_of(f"{flag}={snippet}", f"-setup={setup}", source="lines")


STATEMENTS = [
    ["yield value, 1"],
    ["yield from [(word, n) for n, word in enumerate(value.split())]"],
    ["text = '''one", "two'''", "yield text.split(), len(text) > 0"],
    ["for word in value.split():", "    if word == 'b': continue", "    yield word, 1"],
    ["if key: return", "else: yield key, None"],
    ["def twice(x):", "    yield x; yield x", "yield from twice((key, value))"],
    ["pair = (value,", "  key)", "yield pair  # yield nothing"],
]


@given(st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=4), st.integers(0, 12))
def test_a_snippet_does_what_the_same_generator_does_at_any_margin(statements, margin):
    lines = [line for statement in statements for line in statement]
    names = {}
    exec("def mapper(key, value):\n " + "\n ".join(lines), names)
    expected = [*names["mapper"](0, "a b c"), *names["mapper"](6, "d")]
    snippet = ("\n" + " " * margin).join(lines)
    plan = plan_of("-map", snippet, "-numReduceTasks", 0, source="lines")
    assert simulate(plan, [["a b c", "d"]]) == expected


def rows_of(text, input_format="csv", **conf):
    job = Job(Step(reducers=0), input_format=input_format)
    return [row for _, row in job.simulate([text], conf=conf)]


TABLE_TEXT = made_of(
    *["name", "a b", "1", "2024", "2024-01-02", "Total", "x:", "sep=", "sep=;\n"],
    *["\ufeff", "\udcff", "#", "\n# "],
    *[",", ",", ";", "\t", "|", " ", '"', '""', "\n", "\n", "\r\n", "\r", "\x1c", "\\"],
    most=30,
)


TABLE_FLAGS = st.fixed_dictionaries(
    {},
    optional={
        "sparkmr.input.columns": st.sampled_from(["name", "a,b"]),
        "sparkmr.input.separator": st.sampled_from(",; #a"),
        "sparkmr.input.skip.first": st.integers(0, 2),
        "sparkmr.input.skip.last": st.integers(0, 2),
    },
)


@given(TABLE_TEXT, st.sampled_from(["csv", "tsv"]), TABLE_FLAGS)
@example('sep="\na\n', "csv", {})
@example('\n\ufeff\n" "\n\n', "csv", {})
def test_any_text_is_read_as_a_table_or_refused(text, input_format, conf):
    with or_a_short_error():
        rows = rows_of(text, input_format, **conf)
        assert all(isinstance(cell, str) for row in rows for cell in row.values())


CELL = made_of("a", "1", " ", ",", ";", '"', "\n", "é", most=5).filter(str.isprintable)


@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.sampled_from(",;"), st.booleans())
def test_what_pythons_csv_writes_comes_back(cells, separator, quotes_all):
    rows = [{"id": str(n), "left": one, "right": two} for n, (one, two) in enumerate(cells)]
    file = io.StringIO()
    quoting = csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
    writer = csv.DictWriter(file, ["id", "left", "right"], delimiter=separator, quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    assert rows_of(file.getvalue()) == rows


@given(
    made_of("-k", "-k", "-n", "-r", " ", "0", "1", "2", "99", ",", ".", "n", "r", "٣"),
    st.lists(made_of("\t", ".", "-", "1", "07", "a", "\udcff", most=6), max_size=4),
)
@example("-k" + "9" * 5000, [])
@example("-k1n", ["9" * 5000, "1"])
def test_any_key_field_options_order_and_hash_any_keys_or_are_refused(options, texts):
    keys = [text.encode(errors="surrogatepass") for text in texts]
    with or_a_short_error():
        fields = KeyFields.parse(options, b"\t")
        assert sorted(sorted(keys, key=fields.sort_key)) == sorted(keys)
        assert all(isinstance(fields.hash(key), int) for key in keys)


@given(st.lists(st.text(min_size=1).filter(lambda word: not {"'", "\0"} & set(word)), min_size=1))
def test_quoted_words_are_a_commands_words(words):
    assert Command(" ".join(f"'{word}'" for word in words)).words == words


@given(
    made_of("cat", "sh -c", " ", "'", '"', "|", "/", "..", "#", "=", "\0", "\n", "a.B", "\udcff")
)
@example("cat " + "x" * 5000)
@example("cat \0")
def test_any_command_is_planned_or_refused(text):
    with or_a_short_error():
        plan_of(f"-mapper={text}", source="lines")


@given(
    st.dictionaries(st.sampled_from("abc"), made_of("${a}", "${b}", "${c}", "${", "}", "$", "x"))
)
@example({"a": "${a}" * 10})
def test_variables_are_expanded_or_refused_in_little_space(values):
    with or_a_short_error():
        properties = Properties({}).updated(values)
        for name, text in properties.items():
            assert len(text) <= 2 << 20
            assert text == values[name] or "${" in values[name]


VALUE = made_of(
    *["0", "1", "-1", "1.5", "9" * 11, "9" * 30, "9" * 400, "9" * 5000, "e9", "k", "M", "%"],
    *["true", "auto", "csv", "text", "local", "utf-16", "a", "a.B", "²", "\0", "\udcff"],
    *[",", ":", "-", "/", "#", "=", "*", "[", "]", "(", "(" * 500, "{", "}", "${", " "],
    most=4,
)
ONE_OF_EACH_TYPE = {row.type: row for row in table.ALL}.values()


@given(VALUE)
@example("9" * 400)
@example("0." + "0" * 5000 + "1%")
@example("0-99999999999")
@example("a{99999999999}")
@example("(" * 500)
def test_any_text_is_a_value_of_each_type_or_is_refused(text):
    for row in ONE_OF_EACH_TYPE:
        with or_a_short_error():
            value = row.parse(text, "it")
            assert type(value) is not int or abs(value) < 2**63


def test_the_largest_size_is_exact():
    """Scripts give it to keep Hadoop from splitting their files."""
    assert table.MIN_SPLIT_SIZE.parse("9223372036854775807", "it") == 2**63 - 1


@pytest.fixture(scope="module")
def _elsewhere(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("empty")):
        open("text", "w").close()
        yield


@pytest.mark.usefixtures("_elsewhere")
@given(st.lists(st.tuples(st.sampled_from([*table.BY_NAME, *table.BY_FLAG]), VALUE), max_size=3))
@example([("maxBadRecords", "9" * 5000)])
@example([("mapreduce.task.timeout", "9" * 400)])
def test_any_value_of_any_setting_is_planned_or_refused(settings):
    words = []
    for name, value in settings:
        words += [f"-{name}={value}"] if name in table.BY_FLAG else ["-D", f"{name}={value}"]
    with or_a_short_error():
        plan_of("-input", "text", *words)
