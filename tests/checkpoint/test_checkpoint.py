"""-checkpoint and -fromStep, and the stored format."""

import dataclasses
import datetime
import glob
import itertools
import json
import os
import pickle
import shutil
import sys
import zlib
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Command, Job, JobError, Step, UsageError
from sparkmr.checkpoint import stored as stored_format
from sparkmr.checkpoint.checkpoint_plan import CheckpointPlan
from sparkmr.checkpoint.properties_read import WatchedProperties
from sparkmr.formats.text import Text
from sparkmr.hadoop.java_values import Boolean, Bytes, Double, Float
from sparkmr.hadoop.paths import file_uri
from sparkmr.hadoop.splits import InputFile
from tests.conftest import ROOT, plan_of

JOB = """
import os
from sparkmr import Job, Step

def job(conf):
    def checked(number, function):
        def call(key, value, context):
            context.counter("calls", f"step {number}")
            with open(conf["log"], "a") as log:
                print(number, file=log)
            if os.path.exists(f"fail-{number}"):
                raise ValueError("asked to fail")
            yield function(key, value)
        return call

    return Job(
        Step(map=checked(1, lambda _, line: (int(line) % 3, {int(line)})), fold=set.union),
        Step(map=checked(2, lambda key, numbers: ((key, None), max(numbers))), reducers=2),
        Step(map=checked(3, lambda key, number: (key[0], number)), reduce="sum"),
    )
"""
RESULT = ["0\t6", "1\t4", "2\t5"]
_names = itertools.count()


@pytest.fixture
def pipeline(cli, here):
    """Runs a job of three steps. `ran` lists the steps whose code was called."""
    file = f"pipeline_{next(_names)}.py"
    log = here({file: JOB, "numbers": "1\n2\n3\n4\n5\n6\n"}) / "log"

    def run(*words, input="numbers"):
        log.write_text("")
        result = cli("run", file, "-input", input, "-D", f"log={log}", *words)
        result.ran = sorted(set(map(int, log.read_text().split())))
        return result

    return run


def files_in(folder):
    return {
        str(f.relative_to(folder)): f.read_bytes() for f in Path(folder).rglob("*") if f.is_file()
    }


def test_a_failed_run_gives_the_flags_that_finish_it(pipeline, here):
    here({"fail-3": "", "numbers": "1\n2\nbad\n3\n4\n5\n6\n"})
    flags = ["-maxBadRecords", 1, "-counters", "counted.json", "-output"]
    failed = pipeline(*flags, "resumed", "-checkpoint", "kept")
    assert failed.code == 1 and "run again with -checkpoint kept -fromStep 3" in failed.err
    assert sorted(os.listdir("kept")) == ["step-1", "step-2"] and not os.path.exists("resumed")

    os.remove("fail-3")
    assert pipeline(*flags, "resumed", "-checkpoint", "kept", "-fromStep", 3).ran == [3]
    counters = json.loads(Path("counted.json").read_text())
    assert pipeline(*flags, "whole").ran == [1, 2, 3]
    assert files_in("resumed") == files_in("whole") and os.listdir("whole/_bad")
    assert counters == json.loads(Path("counted.json").read_text())


def test_without_a_checkpoint_a_late_failure_names_the_flag(pipeline, here):
    here({"fail-2": ""})
    assert "with -checkpoint DIR" in pipeline().err
    here({"fail-1": ""})
    assert "resume" not in pipeline().err + pipeline("-checkpoint", "kept").err


def test_nothing_is_reused_unasked_and_a_new_step_deletes_the_later_ones(pipeline, here):
    assert pipeline("-checkpoint", "kept").lines == RESULT
    before = files_in("kept")
    here({"fail-1": ""})
    assert pipeline("-checkpoint", "kept").ran == [1] and files_in("kept") == before

    os.rename("fail-1", "fail-2")
    assert pipeline("-checkpoint", "kept").ran == [1, 2]
    assert os.listdir("kept") == ["step-1"]
    refused = pipeline("-checkpoint", "kept", "-fromStep", 3)
    assert refused.code == 2 and "does not have step 2" in refused.err


def test_the_summary_names_a_changed_file_that_a_step_may_have_read(pipeline, here):
    here(side="old")
    kept = ["-checkpoint", "kept", "-files", "side"]
    pipeline(*kept, "-D", "k=5")
    result = pipeline(*kept, "-fromStep", 2, "-D", "k=7", "-numReduceTasks", 2)
    assert sorted(result.lines) == RESULT and "Worth checking" not in result.err
    here(side="newer")
    assert "Step 1 ran with -files side=3 bytes" in pipeline(*kept, "-fromStep", 3).err


PARAMETERS = """
from sparkmr import Job, Step

def job(conf):
    factor = int(conf.get("factor", 1))

    def words(_, line, context):
        shortest = int(context.conf.get("shortest", 1))
        return [(word, 1) for word in line.split() if len(word) >= shortest]

    return Job(
        Step(map=words, reduce="sum"),
        Step(map=lambda word, n: [(conf.get("db.password", "all"), factor * n)], reduce="sum"),
        Step(map=lambda _, n, context: [(context.conf.get("label", "words"), n)]),
    )
"""


def test_a_step_that_read_a_changed_property_is_refused(cli, here):
    here({"text": "a bb ccc dddd\n", "parameters.py": PARAMETERS})
    flags = ["run", "parameters.py", "-input", "text", "-checkpoint", "kept"]
    flags += ["-D", "db.password=hunter2"]
    assert cli(*flags).lines == ["words\t4"]
    assert not any(b"hunter2" in Path(file).read_bytes() for file in glob.glob("kept/*/*.json"))
    resume = [*flags, "-fromStep", 3]
    assert cli(*resume, "-D", "label=n").lines == ["n\t4"]

    for change, step, said in [
        ("shortest=3", 1, "step 1 ran with no -D shortest"),
        ("factor=2", 2, "the code of step 2 has changed"),
        ("db.password=other", 2, "step 2 ran with -D db.password=***"),
    ]:
        for preview in ([], ["-preview", 1]):
            refused = cli(*resume, "-D", change, *preview)
            assert refused.code == 2 and said in refused.err and refused.out == ""
            assert f"with -checkpoint kept -fromStep {step}." in refused.err
    assert cli(*flags, "-fromStep", 2, "-D", "factor=2").lines == ["words\t8"]

    # The steps that a trusting run keeps remember that step 1 was made otherwise.
    changed = [*flags, "-D", "shortest=3", "-fromStep"]
    trusted = cli(*changed, 2, "-trustCheckpoint")
    assert trusted.lines == ["words\t4"] and "Under -trustCheckpoint, step 1 ran" in trusted.err
    assert "step 1 ran with no -D shortest" in cli(*changed, 3).err


def test_an_edit_is_refused_from_the_step_that_calls_it(process, here):
    job = "import helpers\nfrom sparkmr import Job, Step\n"
    job += "job = Job(Step(map=lambda _, line: [(helpers.first(line), 1)]),\n"
    job += "          Step(map=lambda key, n: [(helpers.second(key), n)]))"
    helpers = "SKIP = {'x', 'y', 'z'}\ndef first(x): return x not in SKIP and x\n"
    helpers += "def second(x): return x * 2\n"
    here({"text": "a\n", "edited.py": job, "helpers.py": helpers})
    flags = ["run", "edited.py", "-input", "text", "-checkpoint", "kept"]
    assert process(*flags).lines == ["aa\t1"]
    here({"edited.py": "# A remark.\n" + job, "helpers.py": helpers.replace("2", "2 + '!'")})
    assert process(*flags, "-fromStep", 2).lines == ["aa!\t1"]
    here({"helpers.py": helpers.replace("'x'", "'abc'")})
    assert "the code of step 1 has changed" in process(*flags, "-fromStep", 2).err


def test_how_a_step_was_run_counts_as_its_code_does(sc, here):
    class Numbers:
        def __init__(self, context):
            self.factor = int(Path(context.conf["factors"]).read_text())

        def __call__(self, key, line):
            yield "sum", self.factor * int(line)

    here(text="x\n1\n", factors="2")
    job = Job(Step(map=Numbers, reduce="sum"), Step())
    given = {"checkpoint": "kept", "files": ["factors"], "conf": {"factors": "factors"}}
    job.collect("text", max_bad_records=1, **given)
    assert job.collect("text", from_step=2, max_bad_records=1, **given) == [("sum", 2)]

    with pytest.raises(UsageError, match=r"step 1 ran with -D sparkmr.input.bad.records.max=1"):
        job.collect("text", from_step=2, **given)
    per_task = Job(Step(map=Numbers, reduce="sum", setup_per_task=True), Step())
    with pytest.raises(UsageError, match="the code of step 1 has changed"):
        per_task.collect("text", from_step=2, max_bad_records=1, **given)
    here(factors="3")
    with pytest.raises(UsageError, match="the code of step 1 has changed"):
        job.collect("text", from_step=2, max_bad_records=1, **given)


def test_a_commands_scripts_and_the_files_that_code_names_are_code(sc, here):
    files = {"first.py": "import lib\nprint(lib.X, open('table').read())", "lib.py": "X = 1"}
    files |= {"table": "t", "second.py": "print(2)", "lookup": "a", "text": "a\n"}
    here(files)
    job = Job(
        Step(map=Command("first.py")),
        Step(map=lambda key, _: [(key, Path("lookup").read_text())]),
        Step(map=Command("second.py")),
    )
    arguments = {"checkpoint": "kept", "files": ["table", "lookup", "second.py"]}
    job.collect("text", **arguments)
    here({"second.py": "print(3)"})
    assert job.collect("text", from_step=3, **arguments) == [("3", "")]
    for name, step in [("first.py", 1), ("lib.py", 1), ("table", 1), ("lookup", 2)]:
        here({name: files[name] + " "})
        with pytest.raises(UsageError, match=f"the code of step {step} has changed"):
            job.collect("text", from_step=3, **arguments)
        here({name: files[name]})
    with pytest.raises(UsageError, match="step 1 ran with no -D any"):
        job.collect("text", from_step=3, conf={"any": 1}, **arguments)


OWN_CLASSES = """
import dataclasses, enum, sys
from sparkmr import Job, Step

def job(conf):
    Side = enum.Enum("Side", "LEFT RIGHT")

    @dataclasses.dataclass
    class Order:
        side: Side

        def label(self):
            return "old method"

    def check(key, order):
        yield order == Order(Side.LEFT), order.label()

    return Job(Step(map=lambda key, line: [(key, Order(Side.LEFT))]), Step(map=check))
"""


def test_kept_records_have_the_classes_of_the_run_that_reads_them(process, here):
    here({"text": "a\n", "own.py": OWN_CLASSES})
    flags = ["run", "own.py", "-input", "text", "-checkpoint", "kept"]
    assert process(*flags).lines == ["True\told method"]
    here({"own.py": OWN_CLASSES.replace("old method", "mended")})
    flags += ["-fromStep", 2]
    assert process(*flags).lines == ["True\tmended"]
    assert "  True  'mended'" in process(*flags, "-preview", 1).lines
    here({"own.py": OWN_CLASSES.replace("Order", "Renamed")})
    assert "no class job.<locals>.Order" in process(*flags, "-preview", 1, "-trustCheckpoint").err


def test_another_input_is_refused(pipeline):
    pipeline("-checkpoint", "kept")
    resume = ["-checkpoint", "kept", "-fromStep", 3]
    shutil.copy2("numbers", "twin")
    refused = []
    for preview in ([], ["-preview", 1]):
        refused.append(pipeline(*resume, *preview, input="twin"))
        refused.append(pipeline(*resume, *preview, "-input", "numbers"))
        refused.append(pipeline(*resume, *preview, "-encoding", "latin-1"))
    Path("numbers").write_text("7\n2\n3\n4\n5\n6\n")
    refused.append(pipeline(*resume))
    for result in refused:
        assert (result.code, result.ran) == (2, []) and "is of another input" in result.err


def flip_a_bit(file):
    data = bytearray(Path(file).read_bytes())
    data[len(data) // 2] ^= 1
    Path(file).write_bytes(data)


def test_damage_is_refused_and_the_hint_mends_it(pipeline):
    pipeline("-checkpoint", "sound")
    for damage in [
        lambda: flip_a_bit("part-00000"),
        lambda: flip_a_bit("_checkpoint.json"),
        lambda: os.truncate("part-00000", 0),
        lambda: os.truncate("_checkpoint.json", 40),
        lambda: os.remove("part-00001"),
        lambda: shutil.copy("part-00000", "part-00002"),
        lambda: shutil.copytree("../step-1", ".", dirs_exist_ok=True),
    ]:
        shutil.rmtree("kept", ignore_errors=True)
        shutil.copytree("sound", "kept")
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir("kept/step-2")
            damage()
        for preview in ([], ["-preview", 9]):
            result = pipeline("-checkpoint", "kept", "-fromStep", 3, *preview)
            assert result.code == 2 and "step 2 of the checkpoint kept is damaged" in result.err
            assert "-checkpoint kept -fromStep 2" in result.err and result.out == ""
    assert pipeline("-checkpoint", "kept", "-fromStep", 2).lines == RESULT


def test_no_other_folder_is_replaced(pipeline, here):
    pipeline("-checkpoint", "added-to")
    here({"added-to/step-2/notes": "x", "mine/notes": "x", "output/step-1/part-00000": "x"})
    os.mkdir("linked")
    os.symlink("../added-to/step-1", "linked/step-1")
    before = files_in(".")
    for folder in ("added-to", "mine", "output", "linked", "numbers"):
        result = pipeline("-checkpoint", folder)
        assert result.code == 2 and f"{folder} is not a checkpoint" in result.err
    assert files_in(".") == before | {"log": b""}


def test_it_lies_apart_from_the_input_and_the_output(pipeline, here):
    here({"in/a": "1\n"})
    for words in (["in/kept"], ["out/kept", "-output", "out"], ["kept", "-output", "kept/out"]):
        result = pipeline("-checkpoint", *words, input="in")
        assert result.code == 2 and "must lie apart" in result.err


@pytest.mark.parametrize(
    "words",
    [
        ["viewfs://site/m/in/kept"],
        ["viewfs://site/m/out/kept", "-output", "out"],
        ["kept", "-output", "viewfs://site/m/kept/out"],
    ],
)
def test_it_lies_apart_from_them_under_any_name(pipeline, here, words):
    folder = here({"in/a": "1\n"})
    mount = ["-D", f"fs.viewfs.mounttable.site.link./m=file:{folder}"]
    mount += ["-D", "fs.viewfs.impl.disable.cache=true"]
    result = pipeline("-checkpoint", *words, *mount, input="in")
    assert result.code == 2 and "must lie apart" in result.err
    assert not any(map(os.path.exists, ["kept", "out", "in/kept"]))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-fromStep", 1], "-fromStep needs -checkpoint"),
        (["-checkpoint", "kept", "-fromStep", 2], "the job has 1 step"),
        (["-checkpoint", "kept", "-fromStep", 0], "not a whole number from 1"),
        (["-checkpoint", "kept", "-input", "-"], "save the input to a file"),
        (["-checkpoint", "kept", "-trustCheckpoint"], "-trustCheckpoint needs -fromStep"),
        (["-checkpoint", ""], "needs the name of a folder"),
    ],
)
def test_misuse(offline, here, words, said):
    here(text="a\n")
    result = offline("-input", "text", *words)
    assert result.code == 2 and said in result.err


def test_a_preview_knows_nested_input_again(pipeline, here):
    here({"in/sub/a": "1\n", "in/sub.txt": "2\n"})
    flags = ["-checkpoint", "kept", "-D", "mapred.input.dir.recursive=true"]
    assert pipeline(*flags, input="in").code == 0
    assert pipeline(*flags, "-fromStep", 3, "-preview", 1, input="in").code == 0


def test_a_preview_runs_on_the_kept_records_and_changes_nothing(pipeline):
    through_hadoop = ["-inputformat", "NLineInputFormat"]
    for reading in ([], through_hadoop):
        assert pipeline("-checkpoint", "kept", *reading).lines == RESULT
        before = files_in("kept")
        result = pipeline("-checkpoint", "kept", "-fromStep", 3, "-preview", 9, *reading)
        assert result.lines[0] == "step 2, from the checkpoint: 3 records"
        assert "  (0, None)  6" in result.lines and result.ran == [3]
        assert files_in("kept") == before


def test_explain_runs_nothing(pipeline):
    assert (
        "  checkpoint     its records, to kept" in pipeline("-checkpoint", "kept", "-explain").lines
    )
    assert not os.path.exists("kept")


@pytest.mark.parametrize(
    "flags",
    [
        ["-mapper", "cat", "-reducer", "uniq -c", "-numReduceTasks", 2],
        ["-mapper", "cat", "-reducer", "NONE", "-io", "keyonlytext"],
        ["-map", "yield value[:1], len(value)", "-outputByKey", "-outputformat", "csv"],
        ["-map", "yield value, key", "-totalOrder", "-numReduceTasks", 2],
        ["-map", "yield value, 0.1", "-outputValueClass", "FloatWritable"],
        ["-map", "yield value, None", "-D", "mapred.output.compress=true", "-lazyOutput"],
        ["-setup", "P = collections.namedtuple('P', 'n')", "-map", "yield value, P(key)"],
    ],
    ids=["commands", "map-only", "table", "total-order", "class", "compressed", "setup-class"],
)
def test_the_output_is_the_same_with_a_checkpoint(cli, here, flags):
    here({"in/a": b"b\tx\na\nb\tx\n\xff\n", "in/b": "c d\n\n", "in/empty": ""})
    assert cli("-input", "in", *flags, "-output", "plain").code == 0
    assert cli("-input", "in", *flags, "-output", "through", "-checkpoint", "[k]ept").code == 0
    assert files_in("through") == files_in("plain")


def test_a_step_can_be_added_after_the_last_one(sc, here):
    here(text="a b\nb\n", empty="")
    count = Step(map=lambda _, line: [(word, 1) for word in line.split()], reduce="sum")
    flip = Step(map=lambda word, n: [(n, word)], reducers=0)
    assert Job(count).collect("text", checkpoint="kept") == [("a", 1), ("b", 2)]

    unused = Step(map=lambda key, value: 1 / 0)
    result = Job(count, flip).collect("text", checkpoint=Path("kept"), from_step=2)
    assert result == [(1, "a"), (2, "b")]
    assert result.counters["Map-Reduce Framework"]["Job output records"] == 2
    resume = {"checkpoint": "kept", "from_step": 2}
    with pytest.raises(UsageError, match="the code of step 1 has changed"):
        Job(unused, flip).collect("text", **resume)
    assert Job(unused, flip).collect("text", trust_checkpoint=True, **resume) == result
    with pytest.raises(JobError) as failure:
        Job(count, unused).run("text", "out", checkpoint="kept", from_step=2)
    assert failure.value.resume.endswith("-fromStep 2")
    assert Job(flip, flip).collect("empty", checkpoint="kept") == []


PLAN = CheckpointPlan(path="kept", local_path="kept", from_step=2, given={})
SAMPLE = ROOT / "tests/checkpoints/version-1"
SAMPLE_INPUT = stored_format.fingerprint(
    [InputFile("file:/data/lines", 9, 1_700_000_000_000)], Text()
)
SAMPLE_VALUES = [
    None,
    "caf\xe9 \udcff",
    b"\0\n",
    1 << 70,
    Decimal("0.10"),
    datetime.date(2024, 2, 29),
    {"a": [(1, 2.5), {True}]},
    Float(0.5),
    Double(0.1),
    Boolean(True),
    Bytes(b"x"),
]


def sample_class():
    @dataclasses.dataclass
    class Own:
        n: int

    return Own


def open_sample(sample=SAMPLE):
    folder = sample / "step-1"
    sizes = {name: len(data) for name, data in files_in(folder).items()}
    return stored_format.open_step(
        PLAN, SAMPLE_INPUT, sizes, lambda name: (folder / name).read_bytes()
    )


def copy_sample(sample, here):
    """A sample is what a release wrote, and is never changed. Only its input is replaced here."""
    status = (here(lines="ok\n") / "lines").stat()
    file = InputFile(file_uri("lines"), status.st_size, status.st_mtime_ns // 1_000_000)
    digest = stored_format.fingerprint([file], Text()).digest
    shutil.copytree(sample, "kept")
    description = Path("kept/step-1/_checkpoint.json")
    stored = json.loads(description.read_text())
    assert open_sample(sample).input_digest == stored["fields"]["input_digest"]
    stored["fields"]["input_digest"] = digest
    stored["crc32"] = zlib.crc32(json.dumps(stored["fields"]).encode())
    description.write_text(json.dumps(stored))


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the sample's code is Python 3.11's")
def test_version_2_opens_and_knows_its_code_again(sc, here):
    def words(_, line, context):
        return [(word, int(context.conf["weight"])) for word in line.split()]

    copy_sample(SAMPLE.with_name("version-2"), here)
    job = Job(Step(map=words, reduce="sum"), Step(reducers=0))
    resume = {"checkpoint": "kept", "from_step": 2}
    assert job.collect("lines", conf={"weight": 5}, **resume) == [("a", 5), ("b", 10)]
    with pytest.raises(UsageError, match="ran with -D weight=5"):
        job.collect("lines", conf={"weight": 6}, **resume)


def test_version_1_opens_whole(sc, here):
    copy_sample(SAMPLE, here)
    own = sample_class()
    job = Job(Step(map=lambda key, line: [("own", own(7))]), Step(reducers=0))
    result = job.collect("lines", checkpoint="kept", from_step=2)
    assert [value for key, value in result if key == "filler"] == ["x" * 3000] * 400
    values = [value for key, value in result if key == "value"]
    assert [(type(x), x) for x in values] == [(type(x), x) for x in SAMPLE_VALUES]
    assert ("own", own(7)) in result
    assert result.counters["Skipped input"] == {"Bad records": 1}
    assert list(result.counters["Worth checking"])[1:] == [
        "Step 1 ran with -D k=5, and has not run again",
        "Step 1 was kept with no record of its code",
    ]

    job.run("lines", "out", checkpoint="kept", from_step=2)
    assert json.loads(Path("out/_bad/part-m-00000.jsonl").read_text())["record"] == "bad"


def test_a_later_version_is_refused():
    with pytest.raises(UsageError, match="of version 3, and this sparkmr reads up to version 2"):
        stored_format.open_step(
            PLAN, SAMPLE_INPUT, {"_checkpoint.json": 0}, lambda _: b'{"version": 3}'
        )


@given(st.lists(st.binary(max_size=20), max_size=4), st.integers(1, 40), st.data())
def test_frames_come_back_from_any_chunks_and_no_changed_byte_passes(blocks, chunk_size, data):
    part = b"".join(stored_format.to_frames("id", 0, blocks))
    kept = replace(open_sample(), id="id", files={"part-00000": len(part)})

    def read(part):
        chunks = [part[start : start + chunk_size] for start in range(0, len(part), chunk_size)]
        return list(stored_format.from_frames(PLAN, kept, 0, chunks))

    assert read(part) == blocks
    if part:
        changed = bytearray(part)
        changed[data.draw(st.integers(0, len(part) - 1))] ^= data.draw(st.integers(1, 255))
        other_steps = b"".join(stored_format.to_frames("other", 0, blocks))
        for wrong in (bytes(changed), part[:-1], other_steps):
            with pytest.raises(UsageError, match="is damaged"):
                read(wrong)


@pytest.mark.parametrize(
    ("flags", "digest"),
    [
        ("", "2ee6eebb42c2"),
        ("-encoding cp1252", "c6839d0ef369"),
        ("-D textinputformat.record.delimiter=;", "d9a0d06b6b0f"),
        ("-D mapreduce.input.linerecordreader.line.maxlength=80", "f6f605c8a2f5"),
        (
            "-inputformat KeyValueTextInputFormat -D key.value.separator.in.input.line=,",
            "331e387a6bef",
        ),
        ("-inputformat csv", "637f62b40717"),
        ("-inputformat tsv -inputColumns a,b", "2e4e2c690337"),
        ("-inputformat jsonl", "53ea75996989"),
        ("-inputformat wholefile", "34f001c04cb3"),
        ("-inputformat parquet -inputColumns a", "3c9b0e8d2d64"),
        ("-inputformat orc", "d1395a8f3a26"),
        ("-inputformat NLineInputFormat", "7a40e9ea7a18"),
        ("-inputformat SequenceFileInputFormat", "1131fd6d17ff"),
        ("-inputreader StreamXmlRecordReader,begin=<a>,end=</a>", "e90b097939c9"),
    ],
)
def test_each_format_keeps_the_digest_that_version_1_gave_it(here, flags, digest):
    here(lines="a\n")
    input_format = plan_of("-input", "lines", *flags.split()).steps[0].inputs[0].format
    file = InputFile("file:/data/lines", 9, 1_700_000_000_000)
    assert stored_format.fingerprint([file], input_format).digest.startswith(digest)


def test_a_record_may_name_a_module_that_has_moved():
    data = pickle.dumps([("conf", WatchedProperties({"a": "1"}))], protocol=0)
    data = data.replace(b"checkpoint.properties_read", b"core.code.properties_read")
    *_, block = stored_format.from_kept_step([data])
    assert block.records == [("conf", {"a": "1"})]
