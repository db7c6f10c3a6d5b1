"""Convert what user code writes to the classes named by -outputKeyClass and its siblings."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sparkmr.dotted_names import find_class
from sparkmr.errors import JobError
from sparkmr.hadoop.writables import IntWritable, LongWritable, Text, Writable, unbox
from sparkmr.step import Write

# These Writables check a value when it is set, so a box of exactly this class needs no conversion.
_CHECKED_BOXES = (Text, IntWritable, LongWritable)


class RecordClasses(NamedTuple):
    """The names of the classes that keys and values are converted to. None converts nothing."""

    key: str | None = None
    value: str | None = None
    converts_values: bool = True
    """Whether values are converted. If not, `value` is only the class of `outValue`."""


def converting(write: Write, classes: RecordClasses, flag_prefix: str) -> Write:
    """Return a function that converts a record, and passes it on to a sink's `write`.

    `flag_prefix` is `-output` or `-mapOutput`, for the error when something does not fit.
    """
    if classes.key is None and classes.value is None:
        return write
    key_class, value_class = _find(classes.key), _find(classes.value)
    convert_key = _converter(key_class, f"{flag_prefix}KeyClass")
    convert_value = _converter(
        value_class if classes.converts_values else None, f"{flag_prefix}ValueClass"
    )
    key_box = key_class if key_class in _CHECKED_BOXES else None
    value_box = value_class if value_class in _CHECKED_BOXES else None

    def convert_and_write(key: Any, value: Any) -> None:
        key = key.value if type(key) is key_box else convert_key(key)
        value = value.value if type(value) is value_box else convert_value(value)
        write(key, value)

    return convert_and_write


def new_box(class_name: str | None) -> Any:
    """Return a snippet's `outKey` or `outValue`: an empty instance of the flag's class."""
    kind = _find(class_name)
    try:
        return Writable() if kind is None else kind()
    except TypeError as error:
        return _MissingBox(f"outKey and outValue are built with no arguments, but {error}")


def _find(class_name: str | None) -> type[Any] | None:
    return find_class(class_name) if class_name else None


def _converter(kind: type[Any] | None, flag: str) -> Callable[[Any], Any]:
    if kind is None:
        return lambda value: value

    def convert(value: Any) -> Any:
        try:
            if issubclass(kind, Writable):
                return kind.convert(value)
            value = unbox(value)
            return value if isinstance(value, kind) else kind(value)
        except JobError as error:
            error.hint = f"write another value, or name a class that fits with {flag}"
            raise
        except (TypeError, ValueError) as error:
            raise JobError(f"{flag} {kind.__name__} cannot hold {value!r:.80}: {error}") from None

    return convert


class _MissingBox:
    """Stands in for a box that could not be built, and fails only if a snippet uses it."""

    def __init__(self, reason: str) -> None:
        vars(self)["_reason"] = reason

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # `copy` asks for such names, and must be told there are none.
            raise AttributeError(name)
        raise JobError(self._reason)

    def __setattr__(self, name: str, value: Any) -> None:
        raise JobError(self._reason)

    def __str__(self) -> str:
        raise JobError(self._reason)
