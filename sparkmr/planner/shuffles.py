"""Choose a step's combiner and its Shuffle."""

from dataclasses import replace

from sparkmr.core.parts import Combiner, CombinerKind, Shuffle
from sparkmr.errors import UsageError
from sparkmr.planner import key_classes, snippet_checks
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.shuffle.bucket_shuffle import BucketShuffle
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.shuffle.object_runs import ObjectRuns
from sparkmr.shuffle.run_shuffle import RunShuffle
from sparkmr.shuffle.total_order import TotalOrder
from sparkmr.step import Command, Step
from sparkmr.stock import STOCK_COMBINERS, STOCK_REDUCERS
from sparkmr.streaming.command_plan import CommandPlan
from sparkmr.streaming.line_runs import LineRuns


def plan_key_rules(step: Step, settings: Settings, reducers: int, is_last: bool) -> KeyRules:
    """Return the rules for a step's keys. Raise UsageError for a class that cannot run here."""
    total_order = is_last and settings[table.TOTAL_ORDER]
    if total_order and not reducers:
        raise UsageError("-totalOrder needs reducers, since nothing is sorted without them")
    return KeyRules(
        reducers=reducers,
        partitioner=key_classes.choose_partitioner(settings),
        uses_hadoop_hash=settings.is_given(table.PARTITIONER),
        comparator=key_classes.choose_comparator(settings),
        sort_values=step.sort_values,
        total_order=total_order,
    )


def choose_combiner(step: Step, shuffles_text: bool, may_overflow: bool) -> Combiner | None:
    """Return what combines. `may_overflow` says that the map's values are too narrow for totals."""
    kind = _combiner_kind(step, shuffles_text)
    if kind is None:
        return None
    name = step.reduce if kind == "stock" else step.combine
    stock = STOCK_REDUCERS[name] if isinstance(name, str) else None
    return Combiner(
        kind=kind,
        stock=stock if kind == "stock" else None,
        takes_numbers=stock is not None and stock.takes_numbers,
        needs_map=snippet_checks.combiner_shares_state(step) or (may_overflow and kind != "stock"),
    )


def shuffle_of_lines(
    rules: KeyRules, combiner: Combiner | None, commands: CommandPlan, typed_keys: bool
) -> Shuffle:
    """Return the shuffle of a step that follows Streaming's rules."""
    runs = LineRuns(rules=rules, combiner=combiner, commands=commands, typed_keys=typed_keys)
    return _in_order(runs, rules)


def shuffle_of_objects(
    rules: KeyRules, combiner: Combiner | None, settings: Settings, is_auto: bool
) -> Shuffle:
    """Return the shuffle of a step in which only Python meets."""
    if combiner is None:
        return _in_order(ObjectRuns(rules=rules), rules)
    may_cut_ranges = rules.cuts_ranges or (rules.total_order and is_auto)
    if may_cut_ranges and combiner.needs_map:  # Only combine tasks could sort buckets into runs.
        return _in_order(ObjectRuns(rules=rules, combiner=combiner), rules)

    runs = ObjectRuns(rules=replace(rules, sort_values=False) if combiner.stock else rules)
    buckets = BucketShuffle(combiner=combiner, runs=runs, capacity=settings[table.BUFFER_SIZE])
    return _in_order(buckets, rules)


def _in_order(shuffle: RunShuffle | BucketShuffle, rules: KeyRules) -> Shuffle:
    return TotalOrder(shuffle) if rules.total_order else shuffle


def _combiner_kind(step: Step, shuffles_text: bool) -> CombinerKind | None:
    if isinstance(step.combine, Command):
        return "command"
    is_own_combiner = isinstance(step.reduce, str) and step.combine in (None, step.reduce)
    if not shuffles_text:
        if step.fold:  # No task has all of a key's values to sort, until the reducer.
            return None if step.sort_values else "fold"
        if is_own_combiner:
            return "stock"
    elif is_own_combiner:
        # The partial results of `count` and `mean` would not survive as text.
        return "stock" if step.combine in STOCK_COMBINERS else None
    return "python" if step.combine else None
