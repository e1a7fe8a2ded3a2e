"""The shape of a rule's file."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Message(_Strict):
    text: str
    """A `str.format` template. A type prints in quotes, with Clang's `aka` where Clang adds one."""
    clang: str | None = None
    """Clang's id for the diagnostic."""
    severity: Literal["error", "warning"] | None = None
    """Where it differs from the rule's."""


class Example(_Strict):
    std: str
    faulty: str
    correct: str


class Rule(_Strict):
    family: str
    severity: Literal["error", "warning"]
    origin: Literal["clang", "asspace"]
    default: bool
    summary: str
    why: str
    spec: str
    example: Example
    messages: dict[str, Message]
    notes: dict[str, str] = {}
    """Templates of notes and of the titles of fixes."""

    @model_validator(mode="after")
    def _clang_ids_match_origin(self) -> Self:
        for key, message in self.messages.items():
            if (message.clang is not None) != (self.origin == "clang"):
                raise ValueError(f"message {key!r} must have a Clang id if and only if the rule's origin is clang")
        return self
