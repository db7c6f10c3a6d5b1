"""What a function's bytecode says: the globals that it uses, and the modules that it imports."""

import dis
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple


class Import(NamedTuple):
    """An import statement inside a function."""

    name: str
    """The module, with the leading dots of a relative import."""
    members: tuple[str, ...]
    """What follows `from ... import`."""


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


def operations(code: CodeType) -> list[tuple[str, object]]:
    """Return the code's instructions, without its file, line numbers, docstring or name.

    A jump's target is given as a position in this list, since a new line can add a NOP.
    """
    positions: dict[int, int] = {}
    instructions: list[dis.Instruction] = []
    for instruction in dis.get_instructions(code):
        positions[instruction.offset] = len(instructions)
        if instruction.opname not in ("NOP", "EXTENDED_ARG"):
            instructions.append(instruction)

    found: list[tuple[str, object]] = [("arguments", (code.co_argcount, code.co_varnames))]
    for instruction in instructions:
        argument = instruction.argval
        if instruction.opcode in dis.hasjrel:
            argument = positions[argument]
        elif instruction.opcode in dis.hasconst:  # `argval` is not filled in for all of these.
            argument = code.co_consts[instruction.arg or 0]
        found.append((instruction.opname, argument))
    for entry in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        places = [positions.get(offset) for offset in (entry.start, entry.end, entry.target)]
        found.append(("try", places))
    return found


def globals_used(code: CodeType) -> set[str]:
    """Return the global names that the code, or any code inside it, reads."""
    return {
        instruction.argval
        for each in with_inner_code(code)
        for instruction in dis.get_instructions(each)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }


def imports(code: CodeType) -> Iterator[Import]:
    """Yield the imports in the code, and in any code inside it."""
    for each in with_inner_code(code):
        steps = operations(each)
        for index, (operation, name) in enumerate(steps):
            # The two instructions before load the import's level and members.
            if operation == "IMPORT_NAME":
                (_, level), (_, members) = steps[index - 2 : index]
                dots = "." * level if isinstance(level, int) else ""
                yield Import(f"{dots}{name}", members if isinstance(members, tuple) else ())
