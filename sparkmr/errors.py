"""Every error that sparkmr raises.

SparkmrError
├── UsageError     the job cannot run as it was given; nothing was done (exit 2)
└── JobError       the job ran and failed (exit 1)
"""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(eq=False)
class SparkmrError(Exception):
    """What happened, where, and what to do. A fact that does not apply is None."""

    message: str
    hint: str | None = None
    step: int | None = None
    """The step of the job, from 1."""
    phase: str | None = None
    """setup, map, combine, reduce or cleanup."""
    code: str | None = None
    """The user's own lines that led to the error."""
    command: str | None = None
    status: int | None = None
    """The command's exit status; negative for a signal."""
    stderr: str | None = None
    """The end of the command's standard error."""
    file: str | None = None
    position: str | None = None
    """Where in the file: 'byte 120' or 'line 7'."""
    key: str | None = None
    record: str | None = None
    detail: str | None = None
    """The whole traceback, which is not part of the message."""

    def __str__(self) -> str:
        place = ", ".join(filter(None, [f"step {self.step}" if self.step else None, self.phase]))
        facts = {
            "in": place,
            "code": self.code,
            "command": self.command,
            "input": ", ".join(filter(None, [self.file, self.position])),
            "key": self.key,
            "record": self.record,
            "stderr": self.stderr,
            "hint": self.hint,
        }
        lines = [self.message]
        for label, text in facts.items():
            if text:
                lines.append(f"  {label + ':':9}" + text.replace("\n", "\n" + " " * 11))
        return "\n".join(lines)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message,), self.__dict__

    def to_json(self) -> dict[str, Any]:
        return {"usage": isinstance(self, UsageError), **asdict(self)}

    @staticmethod
    def from_json(facts: dict[str, Any]) -> "SparkmrError":
        return (UsageError if facts.pop("usage") else JobError)(**facts)


class UsageError(SparkmrError):
    """The job cannot run as it was given."""


class JobError(SparkmrError):
    """The job ran and failed."""
