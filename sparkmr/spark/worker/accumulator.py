"""The accumulator that carries the results of finished tasks to the driver."""

from pyspark import AccumulatorParam

from sparkmr.core.results import ResultsByTask


class LastAttemptWins(AccumulatorParam[ResultsByTask]):
    """Collects counters exactly: a task that runs again replaces its counts, and does not add."""

    def zero(self, value: ResultsByTask) -> ResultsByTask:
        return {}

    def addInPlace(self, value1: ResultsByTask, value2: ResultsByTask) -> ResultsByTask:
        value1.update(value2)
        return value1
