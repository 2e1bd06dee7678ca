"""Worker processes for code that may raise, crash or hang.

They are fresh interpreters that read requests on standard input (see `worker.py`). Unlike those
of `multiprocessing` they never import the user's main script, which therefore needs no guard.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import IO, Any, cast

from evodrome.errors import EvodromeError, Interrupted
from evodrome.settings import whole_number

MAX_THREADS = 1024
_POLL = 0.05  # seconds
_STARTING_SECONDS = 300.0  # for imports and a first compilation
_EXIT_SECONDS = 0.3
# Workers are the parallelism, so their libraries get no threads of their own.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Worker:
    def __init__(self) -> None:
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "evodrome.processes.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": path},
            start_new_session=True,  # Ctrl-C is for the trainer to handle
        )
        self._requests = cast("IO[bytes]", self.process.stdin)
        self._replies = cast("IO[bytes]", self.process.stdout)
        self.started = False
        self.busy = False
        # Counted in polls, so that a laptop's sleep is not taken for a hang.
        self.silent_seconds = 0.0

    def ask(self, request: bytes, title: str) -> Any:
        self.silent_seconds, self.busy = 0.0, True
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            while (reply := pickle.load(self._replies))[0] == "alive":
                self.silent_seconds, self.started = 0.0, True
        except OSError, EOFError, pickle.UnpicklingError:
            code = self.process.wait()
            ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            raise EvodromeError(f"A worker process {ending} while running {title}.") from None
        finally:
            self.busy = False
        if reply[0] == "refused":
            raise reply[1]
        if reply[0] == "raised":
            raise EvodromeError(f"{title} raised {reply[1]}")
        return reply[1]

    def request_exit(self) -> None:
        """An idle worker closes its environments and exits. A busy one is killed."""
        if self.busy:
            self.process.kill()
        with contextlib.suppress(OSError):
            self._requests.close()

    def wait_or_kill(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(_EXIT_SECONDS)
        self.process.kill()
        self.process.wait()


class Workers:
    """Up to `count` processes, started when first needed and kept until `close`."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._workers: list[_Worker] = []
        self._threads: ThreadPoolExecutor | None = None

    def map(
        self,
        function: Callable[..., Any],
        jobs: Sequence[tuple[Any, ...]],
        title: str,
        timeout: float,
        stop: threading.Event,
    ) -> list[Any]:
        """`function(*job)` for each job. It must `report_progress` within each `timeout`.

        After any failure, or a stop, no worker is left.
        """
        waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
        for index in range(len(jobs)):
            waiting.put(index)
        results: list[Any] = [None] * len(jobs)

        def serve(worker: _Worker) -> None:
            with contextlib.suppress(queue.Empty):
                while True:
                    index = waiting.get_nowait()
                    request = pickle.dumps((function, jobs[index], timeout))
                    results[index] = worker.ask(request, title)

        try:
            self._threads = self._threads or ThreadPoolExecutor(self.count, "evodrome-worker")
            while len(self._workers) < min(self.count, len(jobs)):
                self._workers.append(_Worker())
            pending = {self._threads.submit(serve, worker) for worker in self._workers}
            while pending:
                done, pending = wait(pending, _POLL, FIRST_EXCEPTION)
                if stop.is_set():
                    raise Interrupted
                for future in done:
                    future.result()
                self._count_silence(title, timeout)
        except BaseException:
            for worker in self._workers:
                worker.process.kill()
            self.close()
            raise
        return results

    def _count_silence(self, title: str, timeout: float) -> None:
        for worker in self._workers:
            worker.silent_seconds += _POLL
            allowed = timeout if worker.started else max(timeout, _STARTING_SECONDS)
            if worker.busy and worker.silent_seconds > allowed:
                raise EvodromeError(
                    f"{title} hung: a worker process gave no sign of life for {allowed:g} s. "
                    "If it is only slow, raise world.timeout."
                )

    def close(self) -> None:
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.request_exit()
        for worker in workers:
            worker.wait_or_kill()
        if self._threads:
            self._threads.shutdown()
            self._threads = None
        for worker in workers:
            cast("IO[bytes]", worker.process.stdout).close()


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def thread_count(threads: int | None) -> int:
    """The threads or workers to use, given the user's wish."""
    return usable_cores() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
