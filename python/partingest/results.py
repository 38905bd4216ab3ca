"""What the calls return. The C++ headers and the manual say what each field means.

python/write_results.py writes this file. Do not edit it.
"""

from __future__ import annotations

from datetime import datetime
from typing import Any

from partingest._result import Result


class Column(Result):
    name: str
    type: str
    from_: str


class CompactResult(Result):
    files_before: int
    files_after: int
    bytes_before: int
    bytes_after: int


class CostForecast(Result):
    workload: Workload
    prices: Prices
    predictions: list[CostPrediction]


class CostPrediction(Result):
    years: int
    objects: int
    flat: DiscoveryCost
    partitioned: DiscoveryCost
    inventory: DiscoveryCost
    queue: DiscoveryCost


class CutoverExamples(Result):
    only_old: list[Discrepancy]
    only_new: list[Discrepancy]
    different: list[Discrepancy]


class CutoverResult(Result):
    ok: bool
    reasons: list[str]
    warnings: list[str]
    begin: datetime
    end: datetime
    matched: int
    only_old: int
    only_new: int
    different: int
    old_source: CutoverSide
    new_source: CutoverSide
    examples: CutoverExamples


class CutoverSide(Result):
    first_partition: str
    last_partition: str
    objects_read: int
    records_read: int
    records_rejected: int
    objects_dismissed: int
    newest_object: datetime | None
    events: int
    duplicates: int
    newest_event: datetime | None
    fields_only_here: list[str]
    objects_unreadable: int
    examples: CutoverSideExamples


class CutoverSideExamples(Result):
    objects_unreadable: list[Failure]


class DayStatus(Result):
    date: str
    state: str
    objects: int
    bytes: int
    records: int
    objects_failed: int
    objects_late: int
    flag: str | None
    usual_records: int
    objects_vanished: int
    missing_hours: list[str]


class DiscoveryCost(Result):
    interval_seconds: float
    run: Usage
    month: Usage
    memory: int
    cycle_seconds: float | None
    sweep_needed: int


class Discrepancy(Result):
    id: str | None
    key: str
    row: int
    columns: list[str] | None


class Drift(Result):
    fields: list[FieldDrift]
    columns: list[Column]


class EraseResult(Result):
    rows_erased: int


class Failure(Result):
    partition: str
    key: str
    reason: str
    key_base64: str | None


class FieldDrift(Result):
    field: str
    change: str
    date: str
    kinds: list[str]


class Freshness(Result):
    last_success: datetime | None
    last_commit: datetime | None
    newest_complete: str | None
    complete_through: str | None
    oldest_check_partition: str | None
    oldest_check: datetime | None


class Inventory(Result):
    created: datetime | None
    age_seconds: int
    keys: int
    keys_checked: int


class Lateness(Result):
    objects: int
    window_seconds: float
    objects_caught: int
    share_caught: float | None
    median_seconds: float | None
    p99_seconds: float | None
    maximum_seconds: float | None
    suggested_window_seconds: float | None
    histogram: list[LatenessBucket]


class LatenessBucket(Result):
    up_to_seconds: float | None
    objects: int


class LifecycleAdvice(Result):
    provider: str
    rules: dict[str, Any] | None
    warnings: list[LifecycleWarning]
    notes: list[str]
    retention: str | None


class LifecycleWarning(Result):
    rule: str
    need: str
    message: str


class Metric(Result):
    name: str
    help: str
    type: str
    labels: dict[str, str]
    value: float


class MetricsSnapshot(Result):
    metrics: list[Metric]


class MigrateResult(Result):
    widened: list[WidenedColumn]


class ObjectVersion(Result):
    version: str
    modified: datetime
    size: int
    late: bool


class PartitionStatus(Result):
    partition: str
    state: str
    revision: int
    objects: int
    bytes: int
    records: int
    records_rejected: int
    records_misplaced: int
    objects_failed: int
    objects_late: int
    objects_vanished: int
    listed_at: datetime | None
    changed_at: datetime | None


class PipelineStatus(Result):
    partitions: list[PartitionStatus]
    revision: int
    days: list[DayStatus]
    freshness: Freshness
    sweep_waits: list[SweepWait]
    sweep_needed: int


class Plan(Result):
    items: list[PlanItem]
    partitions_listed: int
    list_requests: int
    keys_listed: int
    full_scan: bool
    warnings: list[str]
    work: list[WorkItem]


class PlanItem(Result):
    partition: str
    objects: int
    bytes: int


class Prices(Result):
    provider: str
    date: str
    list_per_thousand: float
    stat_per_thousand: float
    inventory_per_million: float
    queue_per_million: float


class Reject(Result):
    key: str
    version: str
    row: int
    reason: str
    raw: str
    key_base64: str | None
    raw_base64: str | None


class Rejects(Result):
    rejects: list[Reject]
    failed: list[Failure]


class Report(Result):
    list_requests: int
    read_requests: int
    keys_listed: int
    bytes_read: int
    partitions_listed: int
    commits: int
    objects_ingested: int
    objects_skipped: int
    objects_failed: int
    objects_ignored: int
    objects_late: int
    objects_changed: int
    records_read: int
    records_rejected: int
    records_misplaced: int
    sink_warnings: int
    records_filtered: int
    records_erased: int
    values_rescued: int
    late: list[str]
    changed: list[str]
    undeclared_fields: dict[str, int]
    failures: list[Failure]
    partitions_busy: list[str]
    warnings: list[str]
    full_scan: bool
    stopped: bool
    capped: bool
    elapsed_seconds: float


class RetractResult(Result):
    partition: str
    version: str
    rows_removed: int
    others_may_hold_duplicates: bool
    report: Report


class RowOrigin(Result):
    key: str
    version: str
    row: int
    partition: str
    source: str
    time: datetime | None
    current: bool | None
    object: ObjectVersion | None
    url: str | None
    vanished: bool | None
    loaded_at: datetime | None


class RunCounts(Result):
    elapsed_seconds: float
    list_requests: int
    read_requests: int
    keys_listed: int
    bytes_read: int
    partitions_listed: int
    commits: int
    objects_ingested: int
    objects_skipped: int
    objects_failed: int
    objects_ignored: int
    objects_late: int
    objects_changed: int
    records_read: int
    records_rejected: int
    records_misplaced: int
    sink_warnings: int
    records_filtered: int
    records_erased: int
    values_rescued: int


class RunHistory(Result):
    runs: list[RunRecord]


class RunRecord(Result):
    number: int
    kind: str
    started: datetime
    outcome: str
    error: str | None
    report: RunCounts


class Suggestion(Result):
    settings: dict[str, Any]
    text: str
    doubts: list[str]


class SweepWait(Result):
    age_seconds: float
    wait_seconds: float | None


class TraceResult(Result):
    id: str
    found: bool
    key: str | None
    version: str | None
    row: int | None
    partition: str | None
    source: str | None
    time: datetime | None
    current: bool | None
    object: ObjectVersion | None
    url: str | None
    vanished: bool | None
    loaded_at: datetime | None
    rows: list[RowOrigin]


class Usage(Result):
    list_requests: float
    stat_requests: float
    queue_requests: float
    keys: float
    time_seconds: float
    dollars: float


class VacuumResult(Result):
    dry_run: bool
    files: int
    bytes: int
    log_files: int
    keys: list[str]


class VerifyExamples(Result):
    missing: list[Discrepancy]
    unexpected: list[Discrepancy]
    different: list[Discrepancy]
    objects_not_loaded: list[Failure]
    failures: list[Failure]
    objects_unreadable: list[Failure]
    objects_dismissed: list[Failure]


class VerifyResult(Result):
    ok: bool
    missing: int
    unexpected: int
    different: int
    objects_not_loaded: int
    failures: int
    objects_unreadable: int
    objects_dismissed: int
    partitions_verified: int
    partitions_expired: int
    objects_read: int
    records_read: int
    records_rejected: int
    records_filtered: int
    records_erased: int
    rows_matched: int
    rows_from_elsewhere: int
    rows_superseded: int
    rows_vanished: int
    rows_unverified: int
    strict: bool
    unchecked: list[str]
    examples: VerifyExamples


class WaitResult(Result):
    complete: bool
    reason: str | None
    partitions: list[WaitedPartition]
    warnings: list[str]


class WaitedPartition(Result):
    partition: str
    state: str
    revision: int
    objects: int


class WidenedColumn(Result):
    column: str
    from_: str
    to: str


class WorkItem(Result):
    from_: str
    to: str
    objects: int
    bytes: int


class Workload(Result):
    objects: int
    history_seconds: float
    objects_per_period: float
    period: str
    partitioned: bool
    prefixes: int
    folder_requests: int
    start_requests: int
    lateness_seconds: float
    retention_seconds: float | None
    sweep: int
    sweep_every_seconds: float | None
    sorts_by_time: bool
    requests: int
    memory: int
    interval_seconds: float
    audit_interval_seconds: float
    latency_seconds: float
    page_size: int
    seeks: bool
    doubts: dict[str, str]


class Reconciliation(Report):
    objects_vanished: int
    vanished: list[str]
    objects_stray: int
    strays: list[str]
    inventory: Inventory | None


class WatchTotals(Report):
    routine_runs: int
    event_runs: int
    run_errors: int
    queue_errors: int
    messages_received: int
    messages_deleted: int
    messages_ignored: int
    messages_poison: int
