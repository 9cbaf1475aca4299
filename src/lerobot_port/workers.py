"""Running tasks in child processes, so that a crash or a kill costs one task and never hangs the run."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any, Generic, TypeVar

import pyarrow as pa

from lerobot_port.allocator import keep_freed_memory
from lerobot_port.errors import RunError
from lerobot_port.resources import available_cores as available_cores
from lerobot_port.resources import default_workers

Task = TypeVar("Task")
Result = TypeVar("Result")

# Forking spares each worker the imports, and a copy of what it is to work on.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_PROGRESS_SECONDS = 0.2
_STARTING = threading.Lock()
_steps: Any = None  # In a worker, this is a count that it shares with its parent.


def advance() -> None:
    """Tell the parent, from inside a task, that one more step of the task is done."""
    if _steps is not None:
        _steps.value += 1


def worker_died(exit_code: int) -> RunError:
    cause = signal.Signals(-exit_code).name if exit_code < 0 else f"exit status {exit_code}"
    return RunError(
        f"A worker process was ended by {cause}. SIGKILL usually means that memory ran out.",
        "Rerun the same command, with fewer --workers if memory is short.",
    )


def _give_up(task: Task, steps: int, exit_code: int) -> Task:
    raise worker_died(exit_code)


def _forks() -> bool:
    return bool(_CONTEXT.get_start_method() == "fork")


def _pickler(forked: bool) -> Callable[[object], bytes]:
    """A worker that is not forked lacks the classes and functions of the user's script, so those are sent whole."""
    return pickle.dumps if forked else import_module("cloudpickle").dumps


@contextmanager
def _script_hidden() -> Iterator[None]:
    """A worker that is not forked would run the user's script again, unless that has a `__main__` guard."""
    if _forks():
        yield
        return
    with _STARTING:
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = script


def _serve(function: Callable[[Any], Any] | None, parent: Connection, steps: Any) -> None:
    global _steps
    _steps = steps
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C and ends us
    gc.freeze()  # A walk over what was inherited would copy its pages.
    gc.enable()
    keep_freed_memory(64 << 20)
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":  # Idle BLAS threads would spin on the other workers' cores.
        import_module("threadpoolctl").threadpool_limits(1, "blas")
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # SciPy loads a BLAS of its own, perhaps later.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    dumps = _pickler(forked=function is not None)
    function = parent.recv() if function is None else function
    while True:
        task = parent.recv()
        try:
            parent.send_bytes(dumps(("result", function(task))))
        except Exception as error:
            error.add_note(traceback.format_exc())
            parent.send_bytes(dumps(("error", error)))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _Worker(Generic[Task]):
    def __init__(self, function: Callable[[Task], Any]) -> None:
        self.pipe, theirs = _CONTEXT.Pipe()
        self._shared, self._dumps = _CONTEXT.RawValue("q"), _pickler(_forks())
        inherited = function if _forks() else None
        self.process = _CONTEXT.Process(target=_serve, args=(inherited, theirs, self._shared), daemon=True)
        # The warning is of forking beside threads.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning), _script_hidden():
            self.process.start()
        theirs.close()
        self._unsent = [] if _forks() else [function]

    def give(self, task: Task) -> None:
        self.task, self.steps, self._shared.value = task, 0, 0
        messages, self._unsent = [*self._unsent, task], []
        try:
            for message in messages:
                self.pipe.send_bytes(self._dumps(message))
        except OSError:
            self.process.kill()  # it died while idle; the next read of its pipe says so

    def new_steps(self) -> int:
        known, self.steps = self.steps, self._shared.value
        return int(self.steps - known)

    def hear(self) -> tuple[str, Any]:
        try:
            kind, value = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join()
            return "death", self.process.exitcode
        return kind, value

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int | None,
    on_steps: Callable[[int], object] = lambda steps: None,
    on_death: Callable[[Task, int, int], Task] = _give_up,
) -> Iterator[tuple[Task, Result]]:
    """Yield each task with its result as it finishes. An exception in a task is raised here.

    `on_death(task, steps done, exit code)` returns the task to run instead of one whose process died, or raises.
    """
    waiting = deque(tasks)
    pa.array([0])  # Arrow's first array may import pandas: once here, and not in every worker
    busy: dict[Any, _Worker[Task]] = {}

    def start(task: Task) -> None:
        worker = _Worker(function)
        busy[worker.pipe] = worker
        worker.give(task)

    try:
        for _ in range(min(workers or default_workers(), len(waiting))):
            start(waiting.popleft())
        while busy:
            ready = wait(list(busy), _PROGRESS_SECONDS)
            if steps := sum(worker.new_steps() for worker in busy.values()):
                on_steps(steps)
            for pipe in ready:
                worker = busy[pipe]
                task = worker.task
                kind, value = worker.hear()
                if kind == "error":
                    raise value
                if kind == "death":
                    busy.pop(pipe).end()
                    on_steps(-worker.steps)
                    start(on_death(task, worker.steps, value))
                else:
                    if waiting:
                        worker.give(waiting.popleft())
                    else:
                        busy.pop(pipe).end()
                    yield task, value
    finally:
        for worker in busy.values():
            worker.end()
