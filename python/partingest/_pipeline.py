"""The public calls. Each converts its arguments and leaves the rest to the library."""

import datetime
import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from partingest import _native, results
from partingest._call import Hooks, Sink
from partingest._errors import InvalidArgumentError
from partingest._records import Transform
from partingest._result import Result

T = TypeVar("T")
R = TypeVar("R", bound=Result)

# A date, or a label such as "2026-08", "2026-08-03" or "2026-08-03T10".
Date = datetime.date | str
# Seconds, or text such as "90s" or "3d".
Duration = datetime.timedelta | float | str
# Bytes, or text such as "2GiB".
Size = int | str

_FUNCTION_URL = "python:"
_EPOCH = datetime.datetime.fromtimestamp(0, datetime.UTC)


class Options(TypedDict, total=False):
    """What every call that reads the store takes."""

    # Act as at this instant, which needs a time zone.
    now: datetime.datetime | None
    # Set it, from any thread, to end the call soon.
    stop: threading.Event | None
    # Limits on the store. Zero means none.
    requests_per_second: float
    bytes_per_second: Size


def _label(date: Date | None) -> str:
    if isinstance(date, datetime.datetime):
        raise TypeError('give a date, or a label such as "2026-08-03T10", and not a datetime')
    return "" if date is None else str(date)


def _range(first: Date | None, last: Date | None) -> tuple[str, str]:
    """`first` alone is the range of that date."""
    if first is None and last is not None:
        raise InvalidArgumentError("last: needs first too")
    return _label(first), _label(first if last is None else last)


def _span(duration: Duration | None) -> str | None:
    if duration is None or isinstance(duration, str):
        return duration
    seconds = duration.total_seconds() if isinstance(duration, datetime.timedelta) else duration
    return f"{seconds:.3f}s"


def _texts(name: str, values: Iterable[str | int]) -> list[str]:
    if isinstance(values, str | bytes):
        raise TypeError(f"{name}: give a list, even of one")
    found = list(values)
    if not all(isinstance(value, str | int) for value in found):
        raise TypeError(f"{name}: each must be a str or an int")
    return [str(value) for value in found]


def _setting(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.timedelta):
        return _span(value)
    if isinstance(value, datetime.date):
        return _label(value)
    raise TypeError(f"a setting cannot be a {type(value).__name__}")


class Pipeline:
    """Moves every record of a store into a table.

    `settings` is a pipeline file's path, or the same settings as a dict, whose relative paths start
    at the current folder. Making a pipeline checks them and connects to nothing.

    `sink` is a function that takes each `Change` in place of a table. It sees every change at least
    once, on the thread that made the call. A pipeline file must set `sink.url` to "python:".

    `transform` is a function from a record, as a dict, to a dict, an iterable of dicts, or None to
    drop it. A ValueError rejects the record. It runs on several threads and must be pure. Change
    `transform_version` whenever its results change.

    A call blocks without holding the GIL, and any number may go on at once. What it committed is
    durable however it ends, and repeating it is safe. Bad data raises nothing: look at the report's
    `failures`. Ranges include both ends.
    """

    def __init__(
        self,
        settings: str | os.PathLike[str] | Mapping[str, Any],
        *,
        sink: Sink | None = None,
        transform: Transform | None = None,
        transform_version: str | None = None,
    ) -> None:
        for name, function in (("sink", sink), ("transform", transform)):
            if function is not None and not callable(function):
                raise TypeError(f"{name}: must be a function")
        if (transform is None) != (transform_version is None):
            raise InvalidArgumentError("give transform and transform_version together")
        if isinstance(settings, Mapping):
            if sink is not None and isinstance(section := settings.get("sink", {}), Mapping):
                settings = {**settings, "sink": {"url": _FUNCTION_URL, **section}}
            self._adapters = _native.Adapters(json.dumps(settings, default=_setting), os.getcwd())
        else:
            self._adapters = _native.Adapters(str(Path(settings).absolute()), None)
        if sink is not None and not self._adapters.wants_function:
            # Or the ledger would count as loaded what that table never got.
            raise InvalidArgumentError(f'sink.url: must be "{_FUNCTION_URL}" with a sink function')
        self._functions = (sink, transform, transform_version)

    @property
    def name(self) -> str:
        return self._adapters.name

    def __repr__(self) -> str:
        return f"<partingest.Pipeline {self.name!r}>"

    def run(self, *, force: bool = False, **options: Unpack[Options]) -> results.Report:
        """Loads what is new. The first run loads everything."""
        return self._get(results.Report, lambda call: call.run(), options, force=force)

    def backfill(
        self,
        first: Date,
        last: Date | None = None,
        *,
        reprocess: bool = False,
        force: bool = False,
        newest_first: bool = False,
        max_objects: int = 0,
        max_bytes: Size = 0,
        wait: Duration | None = None,
        **options: Unpack[Options],
    ) -> results.Report:
        """Loads a date or a range, whatever its state and the clock say.

        Workers can share a range. `wait` limits how long this one waits for the others, and the
        range is not done if the report has `partitions_busy`.
        """
        arguments = (*_range(first, last), newest_first, max_objects, str(max_bytes), _span(wait))
        return self._get(
            results.Report,
            lambda call: call.backfill(*arguments),
            options,
            force=force,
            reprocess=reprocess,
        )

    def reconcile(
        self,
        first: Date | None = None,
        last: Date | None = None,
        *,
        inventory: str | None = None,
        force: bool = False,
        **options: Unpack[Options],
    ) -> results.Reconciliation:
        """Lists everything, or a date or range, loads what was missed, and names what is odd.

        `inventory` is the URL of an S3 Inventory report's manifest.json, to read instead.
        """
        arguments = (*_range(first, last), inventory)
        return self._get(
            results.Reconciliation, lambda call: call.reconcile(*arguments), options, force=force
        )

    def replay(self, *, force: bool = False, **options: Unpack[Options]) -> results.Report:
        """Reads again the objects that have rejects or have failed."""
        return self._get(results.Report, lambda call: call.replay(), options, force=force)

    def ingest(self, keys: Iterable[str], **options: Unpack[Options]) -> results.Report:
        """Loads the current version of each key, if it is new. This completes no partition."""
        found = _texts("keys", keys)
        return self._get(results.Report, lambda call: call.ingest(found), options)

    def plan(
        self,
        first: Date | None = None,
        last: Date | None = None,
        *,
        reprocess: bool = False,
        work_items: int = 0,
        work_bytes: Size = 0,
        **options: Unpack[Options],
    ) -> results.Plan:
        """What `run`, or with dates `backfill`, would read, cut into backfills of similar size."""
        arguments = (*_range(first, last), work_items, str(work_bytes))
        return self._get(
            results.Plan, lambda call: call.plan(*arguments), options, reprocess=reprocess
        )

    def watch(
        self,
        *,
        interval: Duration | None = None,
        queue: str | None = None,
        queue_endpoint: str = "",
        **options: Unpack[Options],
    ) -> results.WatchTotals:
        """Runs every `interval` (default: a minute) and on the queue's events, until stopped."""
        arguments = (_span(interval), queue, queue_endpoint)
        return self._get(results.WatchTotals, lambda call: call.watch(*arguments), options)

    def status(
        self,
        first: Date | None = None,
        last: Date | None = None,
        *,
        changed_since: int | None = None,
        now: datetime.datetime | None = None,
    ) -> results.PipelineStatus:
        """The state of every partition, or of a date or range, from the ledger alone."""
        arguments = (*_range(first, last), changed_since)
        return self._get(results.PipelineStatus, lambda call: call.status(*arguments), {"now": now})

    def wait(
        self,
        date: Date,
        *,
        timeout: Duration | None = None,
        allow_empty: bool = False,
        stop: threading.Event | None = None,
    ) -> results.WaitResult:
        """Waits until a date is complete, or for `timeout` (default: 10 minutes; 0 looks once).

        It loads nothing itself, and a timeout raises nothing: look at `complete`.
        """
        arguments = (_label(date), _span(timeout), allow_empty)
        return self._get(results.WaitResult, lambda call: call.wait(*arguments), {"stop": stop})

    def rejects(self, *, limit: int = 1000) -> results.Rejects:
        """The first `limit` rejected records, and as many failures, with their reasons."""
        if limit < 1:
            raise InvalidArgumentError("limit: must be at least 1")
        return self._get(results.Rejects, lambda call: call.rejects(limit), {})

    def history(self) -> results.RunHistory:
        """The last 200 runs, oldest first."""
        return self._get(results.RunHistory, lambda call: call.history(), {})

    def lateness(self, first: Date | None = None, last: Date | None = None) -> results.Lateness:
        """How long after their period the objects arrived."""
        dates = _range(first, last)
        return self._get(results.Lateness, lambda call: call.lateness(*dates), {})

    def metrics(self, *, now: datetime.datetime | None = None) -> results.MetricsSnapshot:
        """Samples in Prometheus's data model."""
        return self._get(results.MetricsSnapshot, lambda call: call.metrics(), {"now": now})

    def drift(self) -> results.Drift:
        """The fields that are new, gone or of another type."""
        return self._get(results.Drift, lambda call: call.drift(), {})

    def report_page(self, *, now: datetime.datetime | None = None) -> str:
        """The HTML page that `partingest report` writes."""
        return self._call(lambda call: call.report_page(), {"now": now})

    def verify(
        self,
        first: Date,
        last: Date | None = None,
        *,
        strict: bool = False,
        by_event_time: bool = False,
        **options: Unpack[Options],
    ) -> results.VerifyResult:
        """Reads a date or range again and compares it with the table. Look at `ok`."""
        arguments = (*_range(first, last), strict, by_event_time)
        return self._get(results.VerifyResult, lambda call: call.verify(*arguments), options)

    def trace(self, id: str | int) -> results.TraceResult:
        """Where an event's rows came from."""
        return self._get(results.TraceResult, lambda call: call.trace(str(id)), {})

    def cutover(
        self, new: "Pipeline", first: Date, last: Date | None = None, **options: Unpack[Options]
    ) -> results.CutoverResult:
        """Says whether the source of `new` can take over from this one's. Look at `ok`."""
        dates = _range(first, last)
        theirs = Hooks(new._adapters, *new._functions)
        return self._get(
            results.CutoverResult, lambda call: call.cutover(theirs.call, *dates), options
        )

    def cost(
        self,
        *,
        interval: Duration | None = None,
        provider: Literal["s3", "gcs"] | None = None,
        **options: Unpack[Options],
    ) -> results.CostForecast:
        """What finding new objects costs with a run every `interval`, at the provider's prices."""
        provider = provider or ("gcs" if self._adapters.source_url.startswith("gs://") else "s3")
        arguments = (_span(interval), provider)
        return self._get(results.CostForecast, lambda call: call.cost(*arguments), options)

    def lifecycle(
        self,
        *,
        cool: Duration | None = None,
        archive: Duration | None = None,
        expire: Duration | None = None,
        rules: Mapping[str, Any] | None = None,
        bucket: Literal["source", "table"] = "source",
        provider: Literal["s3", "gcs", "azure"] | None = None,
        backfill: Duration | None = None,
        now: datetime.datetime | None = None,
    ) -> results.LifecycleAdvice:
        """Writes a bucket's lifecycle rules, or checks its present `rules`. It applies none."""
        if bucket not in ("source", "table"):
            raise InvalidArgumentError('bucket: must be "source" or "table"')
        ages = (_span(cool), _span(archive), _span(expire))
        text = None if rules is None else json.dumps(rules, default=_setting)
        arguments = (*ages, text, bucket == "table", provider or "", _span(backfill))
        return self._get(
            results.LifecycleAdvice, lambda call: call.lifecycle(*arguments), {"now": now}
        )

    def dismiss(self, key: str) -> None:
        """Accepts a failed object, or by its label a refused partition, so that it can complete."""
        self._call(lambda call: call.dismiss(key), {})

    def reset(self) -> None:
        """Makes the ledger forget this pipeline, so that the next run reads everything again.

        It removes no row. Stop other workers first.
        """
        self._call(lambda call: call.reset(), {})

    def erase(
        self, column: str, values: Iterable[str | int], **options: Unpack[Options]
    ) -> results.EraseResult:
        """Deletes the rows in which a column has one of `values`, and keeps them out for good."""
        found = _texts("values", values)
        return self._get(results.EraseResult, lambda call: call.erase(column, found), options)

    def retract(
        self, key: str, *, force: bool = False, **options: Unpack[Options]
    ) -> results.RetractResult:
        """Removes an object's rows, and keeps that version of it out."""
        return self._get(
            results.RetractResult, lambda call: call.retract(key), options, force=force
        )

    def migrate(
        self, *, force: bool = False, stop: threading.Event | None = None
    ) -> results.MigrateResult:
        """Widens the table's columns to the types that the settings declare."""
        return self._get(
            results.MigrateResult, lambda call: call.migrate(), {"stop": stop}, force=force
        )

    def compact(self, *, stop: threading.Event | None = None) -> results.CompactResult:
        """Merges the small files of a Delta or Iceberg table."""
        return self._get(results.CompactResult, lambda call: call.compact(), {"stop": stop})

    def vacuum(
        self,
        *,
        retain: Duration | None = None,
        dry_run: bool = False,
        force: bool = False,
        stop: threading.Event | None = None,
    ) -> results.VacuumResult:
        """Deletes the files that a Delta or Iceberg table has not used for `retain`."""
        arguments = (_span(retain), dry_run)
        return self._get(
            results.VacuumResult, lambda call: call.vacuum(*arguments), {"stop": stop}, force=force
        )

    def _get(
        self, kind: type[R], work: Callable[[_native.Call], str], options: Options, **flags: bool
    ) -> R:
        return kind(json.loads(self._call(work, options, **flags)))

    def _call(
        self,
        work: Callable[[_native.Call], T],
        options: Options,
        *,
        force: bool = False,
        reprocess: bool = False,
    ) -> T:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        now = options.get("now")
        if not isinstance(now, datetime.datetime | None):
            raise TypeError("now: must be a datetime")
        if now is not None and now.utcoffset() is None:
            raise InvalidArgumentError("now: needs a time zone")
        hooks = Hooks(self._adapters, *self._functions)
        hooks.call.configure(
            None if now is None else (now - _EPOCH) // datetime.timedelta(microseconds=1),
            force,
            reprocess,
            options.get("requests_per_second", 0),
            str(options.get("bytes_per_second", 0)),
        )
        return hooks.run(work, options.get("stop"))


def suggest(
    url: str | os.PathLike[str],
    *,
    name: str = "events",
    sink_url: str = "sqlite:warehouse.db",
    options: Mapping[str, str] | None = None,
    encoding: str = "",
) -> results.Suggestion:
    """Studies a sample of a store and proposes settings for it, as `partingest init` does."""
    url = os.fspath(url)
    place = url if "://" in url else os.path.abspath(url)
    document = _native.suggest(place, dict(options or {}), name, sink_url, encoding)
    return results.Suggestion(json.loads(document))
