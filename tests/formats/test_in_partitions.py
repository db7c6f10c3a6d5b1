"""CSV and JSON Lines read the NAME=VALUE folders inside an input folder as columns."""

import datetime

import pytest

from sparkmr import Job, Step, UsageError

TEXTS = {"csv": "item,n\n{},1\n", "jsonl": '{{"item": "{}", "n": "1"}}\n'}
FOLDERS = {
    "day=2024-05-01/_shop=7": "tea",
    "day=2024-05-02/_shop=__HIVE_DEFAULT_PARTITION__": "jam",
    "day=2024-05-02/_shop=8/item=a%2Fb": "oil",
}


@pytest.fixture(params=TEXTS)
def rows(request, sc, here):
    text = TEXTS[request.param]
    here({f"table/{folder}/part": text.format(item) for folder, item in FOLDERS.items()})
    job = Job(Step(reducers=0), input_format=request.param)
    return lambda path, **options: [row for _, row in job.collect(path, **options)]


def test_folders_give_typed_columns_and_a_rows_own_value_comes_first(rows):
    first, second = datetime.date(2024, 5, 1), datetime.date(2024, 5, 2)
    assert rows("table") == [
        {"item": "tea", "n": "1", "day": first, "_shop": 7},
        {"item": "oil", "n": "1", "day": second, "_shop": 8},
        {"item": "jam", "n": "1", "day": second, "_shop": None},
    ]


def test_the_input_folder_itself_gives_no_column(rows):
    assert rows("table/day=2024-05-01") == [{"item": "tea", "n": "1", "_shop": 7}]
    assert rows("table/day=2024-05-01/*/part") == [{"item": "tea", "n": "1"}]


def test_other_folders_follow_hadoops_settings(rows, here):
    here({"table/old/empty": ""})
    with pytest.raises(UsageError, match=r"holds the folder .*table/old"):
        rows("table")
    assert len(rows("table", conf={"mapred.input.dir.recursive": True})) == 3
    ignore = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
    assert rows("table", conf={ignore: True}) == []


def test_a_preview_has_the_columns_too(offline, here):
    here({"table/year=2024/a.csv": "item,n\ntea,1\n"})
    shown = offline("-input", "table", "-inputformat", "csv", "-preview", 1).out
    assert "{'item': 'tea', 'n': '1', 'year': 2024}" in shown
