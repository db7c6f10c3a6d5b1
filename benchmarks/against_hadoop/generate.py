"""Random jobs across Streaming's options, clear of the places where sparkmr differs on purpose."""

from dataclasses import replace
from random import Random

from benchmarks.against_hadoop import data
from benchmarks.against_hadoop.job import Job, Option

LIB = "org.apache.hadoop.mapred.lib"
IO = "org.apache.hadoop.io"
BYTES = ["\t", ",", " ", ".", ":", "|"]
SEPARATORS = [*BYTES, "::", "ab", "é", ", "]
MAPPERS = ["cat", "cat", "cat", "tr x '\\t'", "tr x '\\r'", "tr -d '\\n'", "sed p"]
SWAP = "awk -F '\\t' '{ print $2 \"\\t\" $1 }'"
# With the first, every record in is a record out. The second do not depend on the records' order.
PASSING = ["cat", "cat", "tr '\\t,' ',\\t'", "sed 's/$/;/'", "cut -f2-"]
ORDERLESS = ["env LC_ALL=C sort", "env LC_ALL=C sort -r", "wc -lc"]


def job(seed: int) -> Job:
    dice = Random(seed)
    family = dice.choice([_commands] * 6 + [_combiner, _aggregate, _classes, _classes])
    while (made := family(dice)).has_tied_splits():
        pass
    return made


def _commands(dice: Random) -> Job:
    cut = dice.choice(["\t", dice.choice(SEPARATORS)])
    key_cut = cut if cut in BYTES and dice.random() < 0.8 else dice.choice(BYTES)
    line = data.fields(dice, [cut] * 4 + [key_cut, "\t"])
    shuffle = [
        _set("stream.map.output.field.separator", cut),
        _set("mapreduce.map.output.key.field.separator", key_cut),
        *_some(dice, 0.7, _set("stream.num.map.output.key.fields", dice.randint(0, 4))),
        *_some(
            dice,
            0.25,
            _set("stream.map.input.field.separator", dice.choice(SEPARATORS)),
            _set("stream.reduce.input.field.separator", dice.choice(SEPARATORS)),
            _set("stream.reduce.output.field.separator", dice.choice(SEPARATORS)),
            _set("stream.num.reduce.output.key.fields", dice.randint(0, 3)),
        ),
        *_some(dice, 0.1, _set("stream.map.input.ignoreKey", dice.choice(["true", "false"]))),
        *_some(dice, 0.05, ("-io", "keyonlytext")),
        *_key_fields(dice),
    ]
    core: Option = ("-mapper", dice.choice([*MAPPERS, SWAP]))
    reducer = dice.choice([*PASSING, *ORDERLESS, None, None])
    if reducer:
        core += "-reducer", reducer
    reducers = dice.choice([0, 0, 1, 1, *range(8)])
    made = Job(
        _files(dice, line),
        (*core, "-numReduceTasks", str(reducers)),
        shuffle,
        _output(dice),
        record_for_record=reducers > 0 and reducer not in ORDERLESS,
    )
    return _with_input_format(dice, made, line)


def _with_input_format(dice: Random, made: Job, line: data.Line) -> Job:
    one_file = {"a.txt": data.file(dice, line)}
    option: Option
    match dice.randrange(12):
        case 0 | 1:
            cut = _set("key.value.separator.in.input.line", dice.choice([*BYTES, "::"]))
            option = "-inputformat", "KeyValueTextInputFormat", *cut
        case 2:
            lines = _set("mapreduce.input.lineinputformat.linespermap", dice.randint(4, 30))
            option = "-inputformat", f"{LIB}.NLineInputFormat", *lines
            made = replace(made, files=one_file)
        case 3:
            name = dice.choice(["SequenceFileInputFormat", "SequenceFileAsTextInputFormat"])
            core = *made.core, "-inputformat", name
            return replace(made, files=one_file, core=core, sequence_input=True)
        case 4:
            option = "-inputreader", "StreamXmlRecordReader,begin=<r>,end=</r>"
            made = replace(made, files={"a.xml": data.file(dice, data.elements(dice, line))})
        case 5:
            option = _set("textinputformat.record.delimiter", dice.choice(["a", "ab", "é", ","]))
        case 6:
            option = _set("mapreduce.input.linerecordreader.line.maxlength", dice.randint(4, 12))
        case _:
            return made
    return replace(made, shuffle=[*made.shuffle, option])


def _combiner(dice: Random) -> Job:
    """All borders cut alike, because sparkmr cuts a combiner's output as it does the map's."""
    cut = dice.choice(["\t", "\t", ",", ":"])
    borders = "map.output", "reduce.input", "reduce.output"
    core = sum((_set(f"stream.{border}.field.separator", cut) for border in borders), ())
    core += "-mapper", "cat", "-numReduceTasks", str(dice.randint(1, 7))
    if dice.random() < 0.5:
        core += "-combiner", dice.choice(["cat", "sed /b/d"]), "-reducer", "cat"
        files = _files(dice, data.fields(dice, [cut]))
        return Job(files, core, _key_fields(dice), _output(dice), record_for_record=True)
    total = (
        f"awk -F '{cut}' 'NR > 1 && $1 \"\" != key {{ print key FS sum; sum = 0 }}"
        ' { key = $1 ""; sum += $2 } END { if (NR) print key FS sum }\''
    )
    core += "-combiner", total, "-reducer", total
    return Job(_files(dice, data.counts(dice, cut)), core, [], _output(dice))


def _aggregate(dice: Random) -> Job:
    core = "-mapper", "cat", "-reducer", "aggregate", "-numReduceTasks", str(dice.randint(1, 7))
    return Job(_files(dice, data.aggregates(dice)), core, [], _output(dice))


def _classes(dice: Random) -> Job:
    cut = dice.choice(["\t", ",", ":"])
    key_values = "-inputformat", "KeyValueTextInputFormat"
    selection = f"{LIB}.FieldSelectionMapReduce"
    mapper, key, value = dice.choice(
        [
            ((), "LongWritable", "Text"),
            (("-mapper", f"{LIB}.IdentityMapper"), "LongWritable", "Text"),
            (("-mapper", f"{LIB}.IdentityMapper", *key_values), "Text", "Text"),
            (("-mapper", f"{LIB}.InverseMapper"), "Text", "LongWritable"),
            (("-mapper", f"{LIB}.InverseMapper", *key_values), "Text", "Text"),
            (("-mapper", selection), "Text", "Text"),
            (("-mapper", selection, *key_values), "Text", "Text"),
        ]
    )
    reducers = dice.randint(0, 7)
    reducer = dice.choice(["", "cat", f"{LIB}.IdentityReducer", selection if key == value else ""])
    core = (
        *mapper,
        *(("-reducer", reducer) if reducer else ()),
        *_set("mapreduce.map.output.key.class", f"{IO}.{key}"),
        *_set("mapreduce.map.output.value.class", f"{IO}.{value}"),
        *("-numReduceTasks", str(reducers)),
    )
    specs = ["0:1-", "1,0:2", "0-1:3,2-", "2:", ":0", "4,1:0-2"]
    shuffle = [
        _set("mapreduce.fieldsel.data.field.separator", cut),
        _set("mapreduce.fieldsel.map.output.key.value.fields.spec", dice.choice(specs)),
        _set("mapreduce.fieldsel.reduce.output.key.value.fields.spec", dice.choice(specs)),
        *(_key_fields(dice) if key == "Text" else []),
    ]
    files = _files(dice, data.fields(dice, [cut, cut, "\t"]))
    return Job(files, core, shuffle, _output(dice), record_for_record=reducers > 0)


def _key_fields(dice: Random) -> list[Option]:
    partition = dice.choice(
        [
            _set("mapreduce.partition.keypartitioner.options", _specs(dice, [""])),
            _set("mapred.text.key.partitioner.options", _specs(dice, [""])),
            _set("num.key.fields.for.partition", dice.randint(1, 3)),
            (),
        ]
    )
    order = _specs(dice, ["", "n", "r", "nr"])
    order = dice.choice([order, order, f"-n {order}", f"-r {order}", "-n", "-r", "-nr"])
    comparator = (
        *_set("mapreduce.job.output.key.comparator.class", f"{LIB}.KeyFieldBasedComparator"),
        *_set("mapreduce.partition.keycomparator.options", order),
    )
    partitioner = "-partitioner", f"{LIB}.KeyFieldBasedPartitioner", *partition
    return _some(dice, 0.5, partitioner, comparator)


def _specs(dice: Random, flags: list[str]) -> str:
    def position(field: int) -> str:
        return f"{field}.{dice.randint(1, 3)}" if dice.random() < 0.15 else str(field)

    def spec() -> str:
        first = dice.choice([1, 1, 2, 2, 3])
        end = dice.choice([f",{position(first)}"] * 3 + [f",{position(first + 1)}", ""])
        return f"-k{position(first)}{end}{dice.choice(flags)}"

    return " ".join(spec() for _ in range(dice.choice([1, 1, 2, 3])))


def _output(dice: Random) -> list[Option]:
    codec = dice.choice(["DefaultCodec", "GzipCodec", "BZip2Codec"])
    compression = (
        *_set("mapreduce.output.fileoutputformat.compress", "true"),
        *_set("mapreduce.output.fileoutputformat.compress.codec", f"{IO}.compress.{codec}"),
        *_set("mapred.output.compression.type", dice.choice(["RECORD", "BLOCK"])),
    )
    # Only a command sets the output's classes by itself.
    classes = _set("mapreduce.job.output.key.class", f"{IO}.Text") if dice.random() < 0.7 else ()
    return _some(
        dice,
        0.2,
        _set("mapreduce.output.textoutputformat.separator", dice.choice(SEPARATORS)),
        ("-outputformat", "org.apache.hadoop.mapred.SequenceFileOutputFormat", *classes),
        ("-lazyOutput", ""),
        compression,
    )


def _files(dice: Random, line: data.Line) -> dict[str, list[bytes]]:
    suffixes = [".txt"] * 9 + [".gz", ".bz2", ".deflate"]
    names = (name + dice.choice(suffixes) for name in "abc"[: dice.randint(1, 3)])
    return {name: data.file(dice, line) for name in names}


def _set(name: str, value: object) -> Option:
    return "-D", f"{name}={value}"


def _some(dice: Random, chance: float, *options: Option) -> list[Option]:
    return [option for option in options if dice.random() < chance]
