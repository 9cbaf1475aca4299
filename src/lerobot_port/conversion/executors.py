"""Where units run: in this machine's processes, or on a Ray cluster. Either way each leaves a part."""

import signal
import traceback
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from lerobot_port.conversion.parts import commit
from lerobot_port.conversion.plan import ConversionPlan
from lerobot_port.conversion.units import Unit
from lerobot_port.conversion.worker import convert_unit
from lerobot_port.errors import OptionError, OutputError, RunError
from lerobot_port.workers import run_tasks, worker_died

_FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGVTALRM)
_RETRIES = 2
_CLUSTER_RETRIES = 8

Progress = Callable[[int], object]
_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


@dataclass
class UnitBatch:
    """The units of one source. An error ends its batch, and the other batches go on."""

    plan: ConversionPlan
    parts: Path
    units: Sequence[Unit]
    error: Exception | None = None


@dataclass(frozen=True)
class _PoolTask:
    batch: int
    unit: Unit | None  # It is None once it is given up.
    failed: set[int]  # All tasks share this, and a worker gets it as it is when the task is handed over.


def _after_death(unit: Unit, done: int, exit_code: int) -> Unit:
    """Return the unit to retry. A crash is blamed on its episode; a kill, as for lack of memory, is not."""
    if -exit_code in _FAULTS and done < unit.shard.count and unit.crashes.count(unit.shard.start + done) < _RETRIES:
        return replace(unit, crashes=(*unit.crashes, unit.shard.start + done))
    if unit.deaths == _RETRIES:
        raise worker_died(exit_code)
    return replace(unit, deaths=unit.deaths + 1)


def _attempt(batches: Sequence[UnitBatch], task: _PoolTask) -> Path | Exception | None:
    if task.unit is None or task.batch in task.failed:
        return None
    try:
        return convert_unit(batches[task.batch].plan, batches[task.batch].parts, task.unit)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return error


def _largest_first(batches: Sequence[UnitBatch]) -> list[tuple[int, Unit]]:
    """In this order all cores stay busy to the end."""
    units = [(number, unit) for number, batch in enumerate(batches) for unit in batch.units]
    return sorted(units, key=lambda pair: -pair[1].shard.size)


def run_in_pool(batches: Sequence[UnitBatch], workers: int | None, progress: Progress) -> None:
    failed: set[int] = set()

    def fail(number: int, error: Exception) -> None:
        failed.add(number)
        batches[number].error = batches[number].error or error

    def after_death(task: _PoolTask, done: int, exit_code: int) -> _PoolTask:
        if task.unit is None:  # Not even a task that does nothing survives.
            raise worker_died(exit_code)
        try:
            return replace(task, unit=_after_death(task.unit, done, exit_code))
        except RunError as error:
            fail(task.batch, error)
            return replace(task, unit=None)

    tasks = [_PoolTask(number, unit, failed) for number, unit in _largest_first(batches)]
    for task, result in run_tasks(partial(_attempt, batches), tasks, workers, progress, after_death):
        if isinstance(result, Exception):
            fail(task.batch, result)
        elif result:
            commit(result)
        if len(failed) == len(batches):
            return


def run_here(plan: ConversionPlan, parts: Path, units: Sequence[Unit], workers: int | None, progress: Progress) -> None:
    run_in_pool([batch := UnitBatch(plan, parts, units)], workers, progress)
    if batch.error:
        raise batch.error


def _run_on_node(plan: ConversionPlan, parts: Path, unit: Unit) -> int:
    if not parts.is_dir():
        raise OutputError(f"A node cannot see {parts}.", "Write to a folder that every node mounts at the same path.")
    run_here(plan, parts, [unit], 1, lambda steps: None)
    return unit.shard.count


def run_on_ray(batches: Sequence[UnitBatch], workers: int | None, progress: Progress) -> None:
    functions = [partial(_run_on_node, batch.plan, batch.parts.resolve()) for batch in batches]
    units = (pair for pair in _largest_first(batches) if not batches[pair[0]].error)
    with closing(run_tasks_on_ray(functions, units, workers)) as results:
        for number, result in results:
            if isinstance(result, Exception):
                batches[number].error = batches[number].error or result
            else:
                progress(result)
            if all(batch.error for batch in batches):
                return


def _call_on_node(function: Callable[[_Task], _Result], task: _Task, variables: Mapping[str, str]) -> _Result:
    from lerobot_port.remote.delegating import delegated

    with delegated(variables):
        return function(task)


def run_tasks_on_ray(
    functions: Sequence[Callable[[_Task], _Result]],
    tasks: Iterable[tuple[int, _Task]],
    workers: int | None,
    gpu: bool = False,
) -> Generator[tuple[int, _Result | Exception], None, None]:
    """Yield what each task returns or raises, with the number of its function. With `gpu`, each takes one if it can.

    They run on the cluster at RAY_ADDRESS, or on this machine's. Ray reruns the tasks of a node that is lost.
    """
    from lerobot_port.remote.delegating import delegation

    try:
        import ray
    except ImportError as error:
        raise OptionError("--executor ray needs Ray.", "Install lerobot-port with its [ray] extra.") from error
    ours = not ray.is_initialized()
    try:
        if ours:
            ray.init(address="auto", logging_level="error")
    except ConnectionError as error:
        raise RunError("No Ray cluster answers.", "Start one with `ray start --head`, or set RAY_ADDRESS.") from error
    gpus = int(gpu and ray.cluster_resources().get("GPU", 0) > 0)
    call = ray.remote(num_cpus=1, num_gpus=gpus, max_calls=0, max_retries=_CLUSTER_RETRIES)(_call_on_node)
    shared, waiting = [ray.put(function) for function in functions], iter(tasks)
    running: dict[Any, int] = {}
    try:
        while True:
            # More are queued than there are cores, so that none idles and nodes that join find work.
            most = workers or 2 * int(ray.cluster_resources().get("CPU", 1))
            for number, task in islice(waiting, max(0, most - len(running))):
                # Credentials go as an argument, since Ray logs and displays a runtime environment.
                running[call.remote(shared[number], task, delegation())] = number
            if not running:
                return
            for done in ray.wait(list(running), timeout=5)[0]:
                try:
                    result = ray.get(done)
                except ray.exceptions.RayTaskError as error:
                    result = error.cause
                yield running.pop(done), result
    except ray.exceptions.RayError as error:
        raise RunError(f"Ray could not run a unit: {error}", "Rerun the same command; it resumes.") from error
    finally:
        for reference in running:
            ray.cancel(reference, force=True)
        if ours:
            ray.shutdown()


EXECUTORS = {"local": run_in_pool, "ray": run_on_ray}
