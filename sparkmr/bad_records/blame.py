"""Decide whether a record caused an exception in the map, or the code or the machine did.

-maxBadRecords passes over a record only if the record is at fault.
"""

import dis
import re
from bdb import BdbQuit
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from types import CodeType, NoneType, TracebackType

from sparkmr.column_hints import nearest_column
from sparkmr.errors import MissingField, PropertyNotSet, UsageError, WrongShape

_NEVER_THE_RECORDS = (
    # Mistakes in the code, or in how the job was started.
    NameError,
    ImportError,
    NotImplementedError,
    re.error,
    WrongShape,
    PropertyNotSet,
    UsageError,
    BdbQuit,
    # Trouble on the machine.
    MemoryError,
    ConnectionError,
    TimeoutError,
)
_WRONG_CALL = re.compile(
    r"(?<!'NoneType' object) is not callable|keyword argument|missing (\d+ )?required"
    r"|\(\) takes .*\bargument|expected .*\barguments?, got"
)
_DATA_TYPES = (str, bytes, int, float, Decimal, list, tuple, dict, datetime)


def is_the_records_fault(error: BaseException, record: object, *, is_row: bool) -> bool:
    """Tell whether the map raised this error because of what the record holds.

    `is_row` says that the record is a table's row, which has the same columns as all the others.
    """
    if not isinstance(error, Exception) or isinstance(error, _NEVER_THE_RECORDS):
        return False
    if isinstance(error, OSError):  # Decoders, such as gzip's, raise an OSError with no number.
        return error.errno is None
    if isinstance(error, AttributeError):
        return _met_another_kind_of_value(error)
    if isinstance(error, TypeError):
        return not _is_wrong_call(error)
    if isinstance(error, MissingField):
        return not is_row
    return not (is_row and (nearest_column(error, record) or _names_no_column(error, record)))


def _met_another_kind_of_value(error: AttributeError) -> bool:
    """Tell `None.group()` and `(5).split()` from a misspelt name, such as `value.splt()`."""
    if isinstance(error.obj, NoneType):
        return True
    is_known_name = any(hasattr(kind, error.name or "") for kind in _DATA_TYPES)
    return isinstance(error.obj, _DATA_TYPES) and is_known_name


def _is_wrong_call(error: TypeError) -> bool:
    """Tell whether a call is wrong for every record. `Point(*cells)` depends on the record."""
    if not _WRONG_CALL.search(str(error)) or not (place := _innermost(error)):
        return False
    instructions = _instructions_up_to(place.tb_frame.f_code, place.tb_lasti)
    return instructions[-1].opname != "CALL_FUNCTION_EX"


def _names_no_column(error: BaseException, row: object) -> bool:
    """Tell whether the error is from `value["cost"]`, where `value` is a row with no such name."""
    if type(error) is not KeyError or not isinstance(row, dict) or not (place := _innermost(error)):
        return False
    match _instructions_up_to(place.tb_frame.f_code, place.tb_lasti):
        case [*_, variable, name, _] if name.opname == "LOAD_CONST":
            # From Python 3.13 on, one instruction may have two variables.
            last = variable.argval[-1] if isinstance(variable.argval, tuple) else variable.argval
            indexed = place.tb_frame.f_locals.get(last)
            return isinstance(indexed, dict) and row.keys() <= indexed.keys()
    return False


def _innermost(error: BaseException) -> TracebackType | None:
    place = error.__traceback__
    while place and place.tb_next:
        place = place.tb_next
    return place


@lru_cache(64)
def _instructions_up_to(code: CodeType, offset: int) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.offset <= offset]
