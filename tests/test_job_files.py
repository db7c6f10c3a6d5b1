import pytest

from sparkmr import JobError
from sparkmr.job_files import check_committed, foreign


@pytest.mark.parametrize(
    ("written", "committed"),
    [
        (
            ["0 a/", "5 a/part-00000", "0 a/", "0 a/part-00001"],
            {"a/part-00000": 5, "a/part-00001": 0},
        ),
        (["? 0", "? 2"], {"out-r-00000.avro": 1, "out-r-00002.avro": 1}),
        (["? 0", "? 1"], {"one.bin": 1, "other.bin": 1}),
    ],
)
def test_what_is_all_there_passes_and_fails_without_any_one_file(written, committed):
    check_committed(written, committed)
    for lost in committed:
        with pytest.raises(JobError, match="is not in the output"):
            check_committed(written, {name: n for name, n in committed.items() if name != lost})


@pytest.mark.parametrize(
    ("written", "committed"),
    [
        (["5 part-00000"], {"part-00000": 4}),
        (["? 0"], {"part-r-00000": 0, "part-r-00001": 0, "_SUCCESS": 9}),
        (["? 0", "? 1"], {"a/": 9, "a/part-r-00000": 1, "b/": 9, "b/part-r-00000": 1}),
    ],
)
def test_no_other_file_stands_in_for_a_part(written, committed):
    with pytest.raises(JobError, match="is not in the output"):
        check_committed(written, committed)


def test_only_litter_is_passed_over_among_the_files_that_no_job_listed():
    litter = [".DS_Store", "._part-00000", "desktop.ini", ".sparkmr-0123456789ab-mark/"]
    data = [".notes", ".DS_Store.txt", ".directory/", "._/", ".sparkmr-0123456789ab-old/"]
    assert foreign([*litter, *data, "part-00000"], listed=[]) == sorted(data)
