"""The inside of a worker process. It lives exactly as long as its standard input is open."""

import contextlib
import faulthandler
import os
import pickle
import queue
import signal
import sys
import threading
import time
from typing import IO, Any, NoReturn

from evodrome.errors import InputError
from evodrome.tracebacks import describe_error

_PROGRESS_SECONDS = 0.2
_EXIT_SECONDS = 1.0

# What to close before the process ends.
at_exit = contextlib.ExitStack()
_replies: IO[bytes] | None = None
_next_report = 0.0
_timeout = 0.0


def report_progress() -> None:
    """Tell the trainer that the work is moving. It is cheap, and does nothing outside a worker."""
    global _next_report
    if (now := time.monotonic()) >= _next_report and _replies:
        _next_report = now + _PROGRESS_SECONDS
        # If the trainer is killed while C code hangs here, no Python thread can run to exit.
        faulthandler.dump_traceback_later(2 * _timeout + 10, exit=True)
        _reply("alive", None)


def _reply(kind: str, value: Any) -> None:
    if _replies is not None:
        try:
            _replies.write(pickle.dumps((kind, value)))
            _replies.flush()
        except OSError:  # the trainer has gone
            os._exit(1)


def _listen(source: IO[bytes], requests: queue.SimpleQueue[bytes | None]) -> NoReturn:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(source))
    requests.put(None)
    time.sleep(_EXIT_SECONDS)
    os._exit(1)  # the main thread is stuck in the user's code


def serve() -> NoReturn:
    global _replies, _timeout, _next_report
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to the whole console
    # The user's code keeps its prints, on standard error, and cannot touch the messages.
    source, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    with at_exit:
        while (request := requests.get()) is not None:
            try:
                function, arguments, _timeout = pickle.loads(request)
                _next_report = 0.0
                _reply("done", function(*arguments))
            except InputError as error:
                _reply("refused", error)
            except BaseException as error:
                _reply("raised", describe_error(error))
            faulthandler.cancel_dump_traceback_later()
    os._exit(0)


if __name__ == "__main__":
    # Other modules know this one by its full name, and must share its variables.
    from evodrome.processes import worker

    worker.serve()
