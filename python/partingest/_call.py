"""Runs one call of the library on a thread of its own.

The caller's thread stays in Python meanwhile. There it can take Ctrl-C, watch the `stop` event, and
run the sink function and the log's handlers, whose connections may belong to that thread.
"""

import functools
import inspect
import json
import logging
import queue
import re
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from partingest import _native, _records
from partingest._change import Change, Mode
from partingest._errors import UnavailableError

T = TypeVar("T")
Sink = Callable[[Change], object]

_LOG = logging.getLogger("partingest")
# In the order of LogEvent::Level.
_LEVELS = (logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR)
_POLL_SECONDS = 0.05
_ENDED = "an exception in Python ended the call"
_is_plain = re.compile(r'[^\s"]+').fullmatch


def _quoted(value: str) -> str:
    return value if _is_plain(value) and value.isprintable() else json.dumps(value)


def _message(error: Exception) -> str:
    return str(error).encode(errors="replace").decode() or type(error).__name__


class Hooks:
    """The Python side of one call. python/native/hooks.cc calls `log`, `apply` and `commit`."""

    def __init__(
        self,
        adapters: _native.Adapters,
        sink: Sink | None,
        transform: _records.Transform | None,
        transform_version: str | None,
    ) -> None:
        self._sink = sink
        self._transform = transform
        # What the caller's thread is to do. None says that the call has ended.
        self._jobs = queue.SimpleQueue[Callable[[], None] | None]()
        self._sink_lock = threading.Lock()
        self._pending: Future[None] | None = None
        self._ended = False
        hidden_levels = sum(not _LOG.isEnabledFor(level) for level in _LEVELS[:-1])
        self.call = _native.Call(adapters, self, hidden_levels, sink is not None, transform_version)

    def log(self, level: int, event: str, fields: dict[str, str]) -> None:
        self._jobs.put(functools.partial(self._write_log, _LEVELS[level], event, fields))

    def apply(self, record: str) -> list[bytes] | str:
        """The records that it becomes, or why it is rejected."""
        assert self._transform is not None
        try:
            return _records.apply(self._transform, record)
        except ValueError as error:
            return _message(error)
        except Exception as error:
            # This is stored as the object's reason. The message could quote personal data.
            place = traceback.extract_tb(error.__traceback__)[:3][-1]  # The third is the transform.
            where = f"{place.filename}:{place.lineno}"
            raise RuntimeError(f"{type(error).__name__} at {where}") from None

    def commit(
        self,
        rows: _native.Rows,
        source: str,
        table: str,
        mode: Mode,
        partition: str,
        commit: int,
        keys: list[str],
    ) -> str | None:
        """None once the sink has the change, or the message of an outage."""
        change = Change(rows, source, table, mode, partition, commit, tuple(keys))
        with self._sink_lock:
            if self._ended:
                raise RuntimeError(_ENDED)
            outcome = self._pending = Future[None]()
        self._jobs.put(functools.partial(self._write_change, change, outcome))
        try:
            outcome.result()
        except UnavailableError as error:
            return _message(error)
        return None

    def run(self, work: Callable[[_native.Call], T], stop: threading.Event | None) -> T:
        result = Future[T]()

        def on_own_thread() -> None:
            try:
                result.set_result(work(self.call))
            except BaseException as error:
                result.set_exception(error)
            finally:
                self._jobs.put(None)

        if stop is not None and stop.is_set():
            self.call.stop()
        # Never a daemon: the interpreter must outlast the library's threads, which call into it.
        thread = threading.Thread(target=on_own_thread, name="partingest", daemon=False)
        try:
            thread.start()
            self._serve(stop)
        finally:
            self._end()
            if thread.ident is not None:
                # Not join() alone: after a second Ctrl-C, that would count the thread as ended.
                result.exception()
                thread.join()
        return result.result()

    def _serve(self, stop: threading.Event | None) -> None:
        while True:
            if stop is not None and stop.is_set():
                self.call.stop()
            try:
                job = self._jobs.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if job is None:
                return
            job()

    def _write_log(self, level: int, event: str, fields: dict[str, str]) -> None:
        text = "".join(f" {name}={_quoted(value)}" for name, value in fields.items())
        _LOG.log(level, "%s%s", event, text, extra={"event": event, "fields": fields})

    def _write_change(self, change: Change, outcome: Future[None]) -> None:
        assert self._sink is not None
        try:
            returned = self._sink(change)
        except UnavailableError as error:
            outcome.set_exception(error)
            return
        if inspect.isawaitable(returned) or inspect.isgenerator(returned):
            raise TypeError("a sink must be done when it returns, so it cannot be async or yield")
        outcome.set_result(None)

    def _end(self) -> None:
        """Stops the call if it still runs, and fails the commit that waits for this thread."""
        self.call.stop()
        with self._sink_lock:
            self._ended = True
            if self._pending is not None and not self._pending.done():
                self._pending.set_exception(RuntimeError(_ENDED))
