import re

from sparkmr.explain import explain
from sparkmr.hadoop.splits import Split
from sparkmr.plan.listing import Listing, complete_plan
from tests.conftest import plan_of


def described(plan, listing, executor_sizes):
    """Return the lines of -explain, but for the number of buckets, which is only tuning."""
    text = explain(plan, listing, "file:/out", executor_sizes)
    return re.sub(r"\d+ buckets", "N buckets", text).splitlines()


def test_a_completed_plan_as_text(here):
    here(text="a\n")
    words = ["-input", "text", "-output", "out", "-map", "yield 'hunter2', 1", "-reduce", "sum"]
    words += ["-numReduceTasks", "auto", "-D", "db.password=hunter2", "-D", "mapred.job.name=n"]
    plan = plan_of(*words, spark_submit={"spark.python.worker.reuse": "false"})
    tasks = [[Split("a", 0, 6_000_000)], [Split("a", 6_000_000, 10), Split("b", 0, 4_000_000)]]
    listing = Listing(input_uris=["a", "b"], map_tasks=tasks, cores=8)

    plan = complete_plan(plan, listing, "file:/out")

    assert plan.steps[0].properties["mapreduce.job.reduces"] == "3"
    assert described(plan, listing, {"spark.executor.cores": "4"}) == [
        "input: 2 file(s) of text, 10,000,010 bytes",
        "  3 split(s) in 2 task(s); the largest reads 6,000,000 bytes",
        "step 1",
        "  mapPartitions  map: yield '***', 1",
        "                 combine: sum",
        "  reduceByKey    partial results in N buckets, to 3 reducer(s)",
        "  mapPartitions  sort, then reduce: sum",
        "output: file:/out",
        "",
        "settings, on local[*]",
        "  mapreduce.input.fileinputformat.split.maxsize=512M (default)",
        "    -> spark.hadoop.mapreduce.input.fileinputformat.split.maxsize=536870912",
        "  mapreduce.job.jvm.numtasks (set in Spark)",
        "    -> spark.python.worker.reuse=false",
        "  mapreduce.job.name=n",
        "    -> spark.app.name=n",
        "  mapreduce.job.reduces=3 (auto)",
        "    -> the shuffle's partitions",
        "  spark.executor.cores=4",
    ]


def test_many_map_tasks_get_a_stage_that_combines_again(here):
    here(text="a\n")
    plan = plan_of("-input", "text", "-combine", "max", "-reduce", "yield key, max(values)")
    listing = Listing(input_uris=["a"], map_tasks=[[Split("a", 0, 10)]] * 200, cores=8)
    assert described(complete_plan(plan, listing, ""), listing, {})[3:9] == [
        "  mapPartitions  map: identity",
        "                 combine: max",
        "  combineByKey   partial results in N buckets, to 8 tasks",
        "  mapPartitions  combine again, then sort",
        "  partitionBy    sorted runs, to 1 reducer(s)",
        "  mapPartitions  merge, then reduce: yield key, max(values)",
    ]


def test_a_total_order_and_a_step_with_no_reducers(here):
    here(text="a\n")
    listing = Listing(input_uris=["a"], map_tasks=[[Split("a", 0, 10)]], cores=8)

    def stages(*flags):
        plan = complete_plan(plan_of("-input", "text", *flags), listing, "")
        lines = described(plan, listing, {})
        return lines[3 : lines.index("output: standard output")]

    assert stages("-totalOrder", "-numReduceTasks", "4") == [
        "  mapPartitions  map: identity",
        "  persist        sorted runs, then sample their keys and cut them into ranges",
        "  partitionBy    sorted runs, to 4 reducer(s)",
        "  mapPartitions  merge, then reduce: identity",
    ]
    assert stages("-numReduceTasks", "0") == [
        "  mapPartitions  map: identity",
        "                 no reducers, so no shuffle",
    ]
