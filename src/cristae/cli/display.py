"""Messages and progress, on standard error."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


def say(message: str) -> None:
    """Headers end up in messages, and their control codes must not reach the terminal."""
    print("".join(sign if sign.isprintable() else " " for sign in message), file=sys.stderr)


def say_figures(figures: Mapping[str, Any]) -> None:
    for name, value in figures.items():
        if isinstance(value, Mapping):
            say_figures({f"{name} {inner}": each for inner, each in value.items()})
            continue
        say(f"  {name:<32}{f'{value:.3f}' if isinstance(value, float) else value}")


@contextmanager
def progress_bars(wanted: bool = True) -> Iterator[Callable[[str, int, int], None] | None]:
    """A callback that keeps a bar for each unfinished task; None where there is no terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=300,
    ) as bars:
        tasks = {}

        def update(name: str, done: int, total: int) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name, total=total)
            bars.update(tasks[name], completed=done, total=total)
            if done >= total:
                bars.remove_task(tasks.pop(name))

        yield update
