"""What training and scoring report as they go."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """How far training has come.

    `task` is `"download"` (counting bytes), `"encoder"` (words) or `"epoch"` (steps); later releases may add others.
    When an epoch has been scored there is one more report, which alone has a `loss`, and a `dev_f1` from 0 to 1 if
    there are dev posts.
    """

    task: str
    done: int
    total: int
    epoch: int | None = None
    loss: float | None = None
    dev_f1: float | None = None


@dataclass
class Listener:
    """Receives the native half's events. Lines go to `sys.stderr`, where a notebook shows them."""

    temporary_folder: Path
    quiet: bool = False
    progress: Callable[[Progress], object] | None = None
    _steps: int = 0

    def without_folder(self, text: str) -> str:
        """A record's line is its number, and the folder that it was written to is of no interest."""
        return text.replace(f"{self.temporary_folder}{os.sep}", "")

    def note(self, text: str) -> None:
        if not self.quiet:
            print(self.without_folder(text), file=sys.stderr, flush=True)

    def warning(self, text: str) -> None:
        print(f"warning: {self.without_folder(text)}", file=sys.stderr, flush=True)

    def step(self, task: str, epoch: int | None, done: int, total: int) -> None:
        self._steps = total
        if self.progress is not None:
            self.progress(Progress(task=task, done=done, total=total, epoch=epoch))

    def epoch(self, epoch: int, loss: float, dev_f1: float | None) -> None:
        if self.progress is not None:
            steps = self._steps
            self.progress(Progress(task="epoch", done=steps, total=steps, epoch=epoch, loss=loss, dev_f1=dev_f1))
