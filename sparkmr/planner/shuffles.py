"""Choose a step's combiner and its Shuffle."""

from dataclasses import replace

from sparkmr.core.parts import Combiner, CombinerKind
from sparkmr.planner import key_classes, snippet_checks
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.shuffle.bucket_shuffle import BucketShuffle
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.shuffle.object_runs import ObjectRuns
from sparkmr.step import Command, Step
from sparkmr.stock.parser import parse_aggregation
from sparkmr.stock.reducers import STOCK_COMBINERS


def plan_key_rules(settings: Settings) -> KeyRules:
    """Return the job's rules for keys. Raise UsageError for a class that cannot run here."""
    return KeyRules(
        partitioner=key_classes.choose_partitioner(settings),
        uses_hadoop_hash=settings.is_given(table.PARTITIONER),
        comparator=key_classes.choose_comparator(settings),
    )


def choose_combiner(step: Step, shuffles_text: bool, may_overflow: bool) -> Combiner | None:
    """Return what combines. `may_overflow` says that the map's values are too narrow for totals."""
    kind = _combiner_kind(step, shuffles_text)
    if kind is None:
        return None
    name = step.reduce if kind == "stock" else step.combine
    stock = parse_aggregation(name) if isinstance(name, str) else None
    return Combiner(
        kind=kind,
        stock=stock if kind == "stock" else None,
        first_reader=stock,
        needs_map=snippet_checks.combiner_shares_state(step) or (may_overflow and kind != "stock"),
    )


def shuffle_of_objects(
    rules: KeyRules, combiner: Combiner | None, settings: Settings
) -> ObjectRuns | BucketShuffle:
    """Return the shuffle of a step whose code is all Python, set up for one reducer."""
    if combiner is None:
        return ObjectRuns(rules=rules)
    runs = ObjectRuns(rules=replace(rules, sort_values=False) if combiner.stock else rules)
    if combiner.stock and not combiner.stock.shrinks:  # Spark would hold a key's values whole.
        return runs.with_combiner(combiner)
    return BucketShuffle(combiner=combiner, runs=runs, capacity=settings[table.BUFFER_SIZE])


def _combiner_kind(step: Step, shuffles_text: bool) -> CombinerKind | None:
    if isinstance(step.combine, Command):
        return "command"
    is_own_combiner = isinstance(step.reduce, str) and step.combine in (None, step.reduce)
    if not shuffles_text:
        if step.fold:  # No task has all of a key's values to sort, until the reducer.
            return None if step.sort_values else "fold"
        if is_own_combiner:
            return None if step.sort_values and _depends_on_order(str(step.reduce)) else "stock"
    elif is_own_combiner:
        # The partial results of `count` and `mean` would not survive as text.
        return "stock" if step.combine in STOCK_COMBINERS else None
    return "python" if step.combine else None


def _depends_on_order(stock_names: str) -> bool:
    return any(each.reducer.depends_on_order for each in parse_aggregation(stock_names).aggregates)
