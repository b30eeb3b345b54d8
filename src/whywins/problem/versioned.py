"""Anything whose results a store keeps, and may reuse only while it stays the same."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from whywins.base.provenance import Whereabouts

Identity = dict[str, Any]  # JSON
Uses = dict[str, dict[str, str]]  # by the version of a piece of code: each thing that it used, and that thing's hash


class Code(Protocol):
    """A user's code. Its sources give its version; what else it uses shows only as it runs."""

    @property
    def version(self) -> str: ...

    @property
    def uses(self) -> dict[str, str]: ...

    def whereabouts(self) -> Whereabouts: ...

    def refresh(self) -> None:
        """Start afresh if something that it used has changed."""

    def matches(self, uses: Mapping[str, str]) -> bool:
        """Whether all of these are still as they were."""

    def adopt(self, uses: Mapping[str, str]) -> None:
        """Take note of what it used in another process."""


class Versioned(ABC):
    name: str

    @property
    @abstractmethod
    def identity(self) -> Identity:
        """Method, version and parameters."""

    @property
    def codes(self) -> Sequence[Code]:
        """The users' code in it."""
        return ()

    @property
    def uses(self) -> Uses:
        return {code.version: code.uses for code in self.codes}

    def matches(self, uses: Uses) -> bool:
        return all(code.matches(uses.get(code.version, {})) for code in self.codes)

    def adopt(self, uses: Uses) -> None:
        for code in self.codes:
            code.adopt(uses.get(code.version, {}))
