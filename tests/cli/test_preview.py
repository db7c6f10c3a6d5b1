import gzip
import os
import re

WORDS = ["-map", "print('once'); yield value, 1"]


def titles(result):
    return [line for line in result.lines if re.match(r"\S", line)]


def test_shows_each_phase_of_the_first_records_of_a_folder_in_name_order(offline, here):
    here({"in/b": "late\n" * 9, "in/a.gz": gzip.compress(b"x\r\nx\n")})
    total = "yield key, sum(values)"
    result = offline(
        "-input", "in", "-output", "out", *WORDS, "-combine", total, "-reduce", total, "-preview", 3
    )
    assert titles(result) == [
        "input: 3 records",
        "map: 3 records",
        "combine: 2 records",
        "reduce: 2 records",
    ]
    assert result.lines[-3:-1] == ["  'late'  1", "  'x'     2"]
    assert result.err == "once\n" * 3 and os.listdir() == ["in"]


def test_says_when_the_combiner_changes_the_result(offline, here):
    here(text="x\nx\n")
    size = "yield key, len(list(values))"
    assert (
        "the combiner changes the result"
        in offline("-input", "text", *WORDS, "-combine", size, "-reduce", size, "-preview", 2).out
    )


def test_a_failure_still_shows_the_phases_before_it(offline, here):
    here(text="x\n")
    result = offline("-input", "text", "-mapper", "cat", "-reducer", "false", "-preview", 1)
    assert result.code == 1 and "map: 1 record" in result.out and "status 1" in result.err


def test_pipelines_and_csv(offline, request):
    samples = request.config.rootpath / "jobs/samples/air"
    shown = titles(offline("run", "air-quality", "-input", samples, "-preview", 4))
    assert shown[0] == "input: 4 records" and shown[-1].startswith("step 2, reduce")


def test_reads_no_more_than_it_needs(offline, here):
    with open(here(huge="a\n" * 9000) / "huge", "ab") as file:
        file.truncate(1 << 36)
    assert titles(offline("-input", "huge", "-preview", 2))[0] == "input: 2 records"


def test_a_shell_glob_over_a_jobs_output(offline, here):
    here({"out/_SUCCESS": "", "out/part-00000": "a\n"})
    result = offline(
        "-input", "out/_SUCCESS", "out/part-00000", "-map", "value.upper()", "-preview", 5
    )
    assert titles(result)[0] == "input: 1 record" and "emits nothing" in result.err


def test_a_map_that_changes_its_record_gets_it_whole_in_each_run(offline, here):
    here(data='{"town": "Ayr"}\n')
    job = ["-map", "yield value.pop('town'), 1", "-combine", "yield key, sum(values)"]
    lines = offline("-input", "data", "-inputformat", "jsonl", *job, "-preview", 1).lines
    assert lines.count("  'Ayr'  1") == 3
