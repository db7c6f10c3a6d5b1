"""Splits as the text that the driver and the Java bridge exchange. Py4J is slow for objects."""

from itertools import chain

from sparkmr.hadoop.splits import Split
from sparkmr.plan.locality import best_hosts


def parse_split(description: str) -> Split:
    """Read "NUMBER START LENGTH HOSTS FILE", in which the hosts are a comma list.

    >>> parse_split("7 0 10 a,b hdfs:/my file").hosts, parse_split("7 0 10 localhost /x").hosts
    (('a', 'b'), ())
    """
    number, start, length, host_list, uri = description.split(" ", 4)
    # A file system that has no hosts, as an object store, names this one.
    hosts = tuple(host for host in host_list.split(",") if host not in ("", "localhost"))
    return Split(uri, int(start), int(length), int(number), hosts)


def describe_tasks(map_tasks: list[list[Split]]) -> str:
    """Return a line for each task: "@HOSTS", and then " NUMBER,RANK" for each split.

    A split's rank is the number that Hadoop would give its task.

    >>> describe_tasks([[Split("a", 0, 5, 7, ("h",))], [Split("b", 0, 5, 9)]])
    '@h 7,0\\n@ 9,1'
    """
    ranks = {split.number: rank for rank, split in enumerate(chain(*map_tasks))}
    lines = []
    for task in map_tasks:
        words = [f"{split.number},{ranks[split.number]}" for split in task]
        lines.append(" ".join(["@" + ",".join(best_hosts(task)), *words]))
    return "\n".join(lines)
