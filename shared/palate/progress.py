"""Progress and messages, on stderr."""

import time
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

Step = TypeVar("Step")

_SECONDS_BETWEEN_LINES = 10


@cache
def _console() -> "Console":
    """The stderr console. Rich is imported on use, so that a quick command does not wait for it."""
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _console().print(message)


def progress(steps: Iterable[Step], label: str, total: int) -> Iterator[Step]:
    """Yield the steps and show progress: a bar on a terminal, or else a line now and then."""
    if _console().is_terminal:
        from rich.progress import track

        yield from track(steps, label, total=total, console=_console(), transient=True)
        return
    spoke = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if time.monotonic() - spoke > _SECONDS_BETWEEN_LINES:
            say(f"{label}: {done / total:.0%}")
            spoke = time.monotonic()


class Watch(Protocol):
    """Passes on the steps of one stage of work, and may show them going by."""

    def __call__(self, steps: Collection[Step], label: str) -> Iterable[Step]: ...


def unwatched(steps: Collection[Step], label: str) -> Iterable[Step]:
    return steps


def watched(steps: Collection[Step], label: str) -> Iterable[Step]:
    say(label)
    return progress(steps, label, len(steps))
