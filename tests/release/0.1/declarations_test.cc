// The declarations of release 0.1. This file stops compiling, or linking, when one is removed or
// changed. Additions pass: a new function or overload, and a member or enumerator at the end.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "gtest/gtest.h"
#include "partingest/audit.h"
#include "partingest/batch.h"
#include "partingest/clock.h"
#include "partingest/cost.h"
#include "partingest/decoder.h"
#include "partingest/errors.h"
#include "partingest/host.h"
#include "partingest/inspect.h"
#include "partingest/inventory.h"
#include "partingest/layout.h"
#include "partingest/ledger.h"
#include "partingest/ledger_records.h"
#include "partingest/monitor.h"
#include "partingest/object_store.h"
#include "partingest/options.h"
#include "partingest/pipeline.h"
#include "partingest/pipeline_file.h"
#include "partingest/queue.h"
#include "partingest/record_options.h"
#include "partingest/registry.h"
#include "partingest/report.h"
#include "partingest/schema.h"
#include "partingest/sink.h"
#include "partingest/suggest.h"
#include "partingest/testing/decoder_conformance.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/ledger_conformance.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_queue.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"
#include "partingest/testing/sink_conformance.h"
#include "partingest/testing/store_conformance.h"
#include "partingest/watch.h"
#include "partingest/work.h"
#include "release/pins.h"

#ifdef PARTINGEST_HAS_AVRO
#include "partingest/avro.h"
#endif
#ifdef PARTINGEST_HAS_AZURE
#include "partingest/azure.h"
#endif
#ifdef PARTINGEST_HAS_DELTA
#include "partingest/delta.h"
#endif
#ifdef PARTINGEST_HAS_GCS
#include "partingest/gcs.h"
#endif
#ifdef PARTINGEST_HAS_LOCAL
#include "partingest/local.h"
#endif
#ifdef PARTINGEST_HAS_PARQUET
#include "partingest/parquet.h"
#endif
#ifdef PARTINGEST_HAS_POSTGRES
#include "partingest/postgres.h"
#endif
#ifdef PARTINGEST_HAS_S3
#include "partingest/s3.h"
#include "partingest/sqs.h"
#endif
#ifdef PARTINGEST_HAS_SQLITE
#include "partingest/sqlite.h"
#endif

namespace partingest::testing::declarations {

// Below, `requires` checks that a call can still leave out the arguments that had defaults.

// audit.h
STARTS_WITH(RowOrigin::Object, MEMBER(version, std::string), MEMBER(size, int64_t),
            MEMBER(modified, absl::Time), MEMBER(late, bool));
STARTS_WITH(RowOrigin, MEMBER(source, std::string), MEMBER(partition, std::string),
            MEMBER(key, std::string), MEMBER(version, std::string), MEMBER(row, int64_t),
            MEMBER(time, std::optional<absl::Time>),
            MEMBER(object, std::optional<RowOrigin::Object>));
STARTS_WITH(TraceResult, MEMBER(id, std::string), MEMBER(rows, std::vector<RowOrigin>));
STARTS_WITH(Discrepancy, MEMBER(id, std::string), MEMBER(key, std::string), MEMBER(row, int64_t),
            MEMBER(columns, std::vector<std::string>));
STARTS_WITH(VerifyResult, MEMBER(missing, Findings<Discrepancy>),
            MEMBER(unexpected, Findings<Discrepancy>), MEMBER(different, Findings<Discrepancy>),
            MEMBER(objects_not_loaded, Findings<Failure>), MEMBER(failures, Findings<Failure>),
            MEMBER(objects_unreadable, Findings<Failure>),
            MEMBER(objects_dismissed, Findings<Failure>), MEMBER(partitions_verified, int64_t),
            MEMBER(partitions_expired, int64_t), MEMBER(objects_read, int64_t),
            MEMBER(records_read, int64_t), MEMBER(records_rejected, int64_t),
            MEMBER(rows_matched, int64_t), MEMBER(rows_from_elsewhere, int64_t),
            MEMBER(rows_superseded, int64_t), MEMBER(rows_vanished, int64_t),
            MEMBER(rows_unverified, int64_t));
static_assert(requires { Verify(Any<const Pipeline&>(), Any<const DateRange&>()); });
STARTS_WITH(CutoverSide, MEMBER(first_partition, std::string), MEMBER(last_partition, std::string),
            MEMBER(objects_read, int64_t), MEMBER(records_read, int64_t),
            MEMBER(records_rejected, int64_t), MEMBER(objects_dismissed, int64_t),
            MEMBER(objects_unreadable, Findings<Failure>),
            MEMBER(newest_object, std::optional<absl::Time>), MEMBER(events, int64_t),
            MEMBER(duplicates, int64_t), MEMBER(newest_event, std::optional<absl::Time>),
            MEMBER(fields_only_here, std::vector<std::string>));
STARTS_WITH(CutoverResult, MEMBER(begin, absl::Time), MEMBER(end, absl::Time),
            MEMBER(old_source, CutoverSide), MEMBER(new_source, CutoverSide),
            MEMBER(matched, int64_t), MEMBER(only_old, Findings<Discrepancy>),
            MEMBER(only_new, Findings<Discrepancy>), MEMBER(different, Findings<Discrepancy>),
            MEMBER(reasons, std::vector<std::string>), MEMBER(warnings, std::vector<std::string>));
static_assert(requires {
  CheckCutover(Any<const Pipeline&>(), Any<const Pipeline&>(), Any<const DateRange&>());
});

// batch.h
STARTS_WITH(ColumnView, MEMBER(valid, const uint8_t*), MEMBER(words, const int64_t*),
            MEMBER(bytes, const char*));
STARTS_WITH(Batch, MEMBER(size, size_t), MEMBER(object, size_t), MEMBER(numbers, const int64_t*),
            MEMBER(id, ColumnView), MEMBER(time, ColumnView), MEMBER(rest, ColumnView),
            MEMBER(columns, std::span<const ColumnView>));

// cost.h
STARTS_WITH(Workload, MEMBER(objects, int64_t), MEMBER(history, absl::Duration),
            MEMBER(objects_per_period, double), MEMBER(period, Period), MEMBER(partitioned, bool),
            MEMBER(prefixes, int64_t), MEMBER(folder_requests, int64_t),
            MEMBER(start_requests, int64_t), MEMBER(lateness, absl::Duration),
            MEMBER(retention, std::optional<absl::Duration>), MEMBER(sweep, int64_t),
            MEMBER(requests, int64_t), MEMBER(memory, size_t), MEMBER(interval, absl::Duration),
            MEMBER(audit_interval, absl::Duration), MEMBER(latency, absl::Duration),
            MEMBER(page_size, int64_t), MEMBER(seeks, bool),
            MEMBER(doubts, std::map<std::string, std::string>));
static_assert(requires { MeasureWorkload(Any<const Pipeline&>()); });
STARTS_WITH(Prices, MEMBER(provider, std::string), MEMBER(date, std::string),
            MEMBER(list_per_thousand, double), MEMBER(stat_per_thousand, double),
            MEMBER(inventory_per_million, double), MEMBER(queue_per_million, double));
STARTS_WITH(Usage, MEMBER(list_requests, double), MEMBER(stat_requests, double),
            MEMBER(queue_requests, double), MEMBER(keys, double), MEMBER(time, absl::Duration),
            MEMBER(dollars, double));
STARTS_WITH(DiscoveryCost, MEMBER(interval, absl::Duration), MEMBER(run, Usage),
            MEMBER(month, Usage), MEMBER(memory, int64_t), MEMBER(cycle, absl::Duration));
STARTS_WITH(CostPrediction, MEMBER(years, int), MEMBER(objects, int64_t),
            MEMBER(flat, DiscoveryCost), MEMBER(partitioned, DiscoveryCost),
            MEMBER(inventory, DiscoveryCost), MEMBER(queue, DiscoveryCost));
STARTS_WITH(CostForecast, MEMBER(workload, Workload), MEMBER(prices, Prices),
            MEMBER(predictions, std::vector<CostPrediction>));

// decoder.h
STARTS_WITH(Format, MEMBER(name, std::string), MEMBER(magic, std::string),
            MEMBER(new_decoder, std::function<std::unique_ptr<Decoder>(const PipelineOptions&)>));

// host.h
static_assert(CountFromZero({LogEvent::kDebug, LogEvent::kInfo, LogEvent::kWarning,
                             LogEvent::kError}));
STARTS_WITH(LogEvent, MEMBER(time, absl::Time), MEMBER(level, LogEvent::Level),
            MEMBER(name, std::string),
            MEMBER(fields, std::vector<std::pair<std::string, std::string>>));
STARTS_WITH(Progress, MEMBER(partitions_done, int64_t), MEMBER(partitions_total, int64_t),
            MEMBER(objects_done, int64_t), MEMBER(objects_total, int64_t),
            MEMBER(bytes_read, int64_t), MEMBER(records_read, int64_t));
STARTS_WITH(Host, MEMBER(clock, std::shared_ptr<Clock>),
            MEMBER(log, std::function<void(const LogEvent&)>),
            MEMBER(progress, std::function<void(const Progress&)>),
            MEMBER(formats, std::vector<Format>));

// inspect.h
STARTS_WITH(PartitionStatus, MEMBER(partition, std::string), MEMBER(state, PartitionState),
            MEMBER(revision, int64_t), MEMBER(objects, int64_t), MEMBER(bytes, int64_t),
            MEMBER(records, int64_t), MEMBER(records_rejected, int64_t),
            MEMBER(records_misplaced, int64_t), MEMBER(objects_failed, int64_t),
            MEMBER(objects_late, int64_t), MEMBER(listed_at, std::optional<absl::Time>),
            MEMBER(changed_at, std::optional<absl::Time>));
static_assert(CountFromZero({DayFlag::kNone, DayFlag::kEmpty, DayFlag::kLow}));
STARTS_WITH(DayStatus, MEMBER(date, std::string), MEMBER(state, PartitionState),
            MEMBER(objects, int64_t), MEMBER(bytes, int64_t), MEMBER(records, int64_t),
            MEMBER(objects_failed, int64_t), MEMBER(objects_late, int64_t), MEMBER(flag, DayFlag),
            MEMBER(usual_records, int64_t));
STARTS_WITH(Freshness, MEMBER(last_success, std::optional<absl::Time>),
            MEMBER(last_commit, std::optional<absl::Time>), MEMBER(newest_complete, std::string),
            MEMBER(complete_through, std::string), MEMBER(oldest_check_partition, std::string),
            MEMBER(oldest_check, std::optional<absl::Time>));
STARTS_WITH(StatusQuery, MEMBER(from, std::string), MEMBER(to, std::string),
            MEMBER(changed_since, std::optional<int64_t>), MEMBER(now, std::optional<absl::Time>));
STARTS_WITH(PipelineStatus, MEMBER(partitions, std::vector<PartitionStatus>),
            MEMBER(revision, int64_t), MEMBER(days, std::vector<DayStatus>),
            MEMBER(freshness, Freshness));
static_assert(requires { ReadStatus(Any<const PipelineOptions&>(), Any<Ledger&>()); });

// inventory.h
STARTS_WITH(Inventory, MEMBER(store, std::shared_ptr<ObjectStore>),
            MEMBER(manifest_key, std::string));
STARTS_WITH(InventoryReconciliation, MEMBER(found, Reconciliation),
            MEMBER(created, std::optional<absl::Time>), MEMBER(age, absl::Duration),
            MEMBER(keys, int64_t), MEMBER(keys_checked, int64_t));
static_assert(requires { ReconcileInventory(Any<const Pipeline&>(), Any<const Inventory&>()); });

// layout.h
static_assert(CountFromZero({Period::kHour, Period::kDay, Period::kMonth, Period::kAll}));
STARTS_WITH(Partition, MEMBER(label, std::string), MEMBER(begin, absl::Time),
            MEMBER(end, absl::Time));
STARTS_WITH(PartitionRange, MEMBER(first, Partition), MEMBER(last, Partition));
STARTS_WITH(KeyMatch, MEMBER(partition, Partition), MEMBER(length, size_t));
static_assert(requires { Layout::Parse(Any<std::string_view>()); });

// ledger.h
STARTS_WITH(Lease, MEMBER(pipeline, std::string), MEMBER(partition, std::string),
            MEMBER(token, int64_t));
STARTS_WITH(PartitionQuery, MEMBER(first, std::string), MEMBER(last, std::string),
            MEMBER(unfinished, bool), MEMBER(revised_after, std::optional<int64_t>),
            MEMBER(limit, size_t));
static_assert(CountFromZero({ObjectQuery::kAll, ObjectQuery::kFailed, ObjectQuery::kWithRejects}));
STARTS_WITH(ObjectQuery, MEMBER(partition, std::string), MEMBER(filter, ObjectQuery::Filter),
            MEMBER(after_key, std::string), MEMBER(limit, size_t));
STARTS_WITH(RejectQuery, MEMBER(partition, std::string), MEMBER(after_key, std::string),
            MEMBER(after_row, int64_t), MEMBER(limit, size_t));

// ledger_records.h
static_assert(CountFromZero({PartitionState::kUnseen, PartitionState::kOpen,
                             PartitionState::kComplete, PartitionState::kEmpty,
                             PartitionState::kFailed}));
STARTS_WITH(PartitionRecord, MEMBER(label, std::string), MEMBER(state, PartitionState),
            MEMBER(summary, std::string), MEMBER(revision, int64_t), MEMBER(last_commit, int64_t),
            MEMBER(settled_commit, int64_t), MEMBER(pending_commit, int64_t));
static_assert(CountFromZero({ObjectState::kLoaded, ObjectState::kBadContent,
                             ObjectState::kUnreadable, ObjectState::kDismissed}));
STARTS_WITH(ObjectRecord, MEMBER(key, std::string), MEMBER(version, std::string),
            MEMBER(state, ObjectState), MEMBER(size, int64_t), MEMBER(modified, absl::Time),
            MEMBER(rank_time, absl::Time), MEMBER(records, int64_t), MEMBER(rejects, int64_t),
            MEMBER(misplaced, int64_t), MEMBER(late, bool), MEMBER(settings, uint32_t),
            MEMBER(reason, std::string));
STARTS_WITH(Reject, MEMBER(key, std::string), MEMBER(version, std::string), MEMBER(row, int64_t),
            MEMBER(reason, std::string), MEMBER(raw, std::string));
STARTS_WITH(LedgerUpdate, MEMBER(clear_loaded, bool), MEMBER(objects, std::vector<ObjectRecord>),
            MEMBER(rejects, std::vector<Reject>), MEMBER(state, PartitionState),
            MEMBER(summary, std::string));

// monitor.h
static_assert(CountFromZero({RunOutcome::kOk, RunOutcome::kFailures, RunOutcome::kStopped,
                             RunOutcome::kError}));
STARTS_WITH(RunRecord, MEMBER(number, int64_t), MEMBER(kind, std::string),
            MEMBER(started, absl::Time), MEMBER(outcome, RunOutcome), MEMBER(error, std::string),
            MEMBER(report, Report));
STARTS_WITH(RunHistory, MEMBER(runs, std::vector<RunRecord>));
STARTS_WITH(LatenessQuery, MEMBER(from, std::string), MEMBER(to, std::string));
STARTS_WITH(Lateness::Bucket, MEMBER(up_to, absl::Duration), MEMBER(objects, int64_t));
STARTS_WITH(Lateness, MEMBER(objects, int64_t), MEMBER(window, absl::Duration),
            MEMBER(objects_caught, int64_t), MEMBER(median, absl::Duration),
            MEMBER(p99, absl::Duration), MEMBER(maximum, absl::Duration),
            MEMBER(suggested_window, absl::Duration),
            MEMBER(histogram, std::vector<Lateness::Bucket>));
static_assert(requires { MeasureLateness(Any<const PipelineOptions&>(), Any<Ledger&>()); });
STARTS_WITH(WaitOptions, MEMBER(timeout, absl::Duration), MEMBER(poll, absl::Duration),
            MEMBER(allow_empty, bool), MEMBER(stop, std::stop_token));
STARTS_WITH(WaitResult, MEMBER(complete, bool), MEMBER(reason, std::string),
            MEMBER(partitions, std::vector<PartitionStatus>));
static_assert(requires {
  WaitUntilComplete(Any<const PipelineOptions&>(), Any<Ledger&>(), Any<Clock&>(),
                    Any<std::string_view>());
});
static_assert(CountFromZero({Metric::kGauge, Metric::kCounter}));
STARTS_WITH(Metric, MEMBER(name, std::string), MEMBER(help, std::string),
            MEMBER(type, Metric::Type), MEMBER(labels, std::map<std::string, std::string>),
            MEMBER(value, double));
STARTS_WITH(MetricsSnapshot, MEMBER(metrics, std::vector<Metric>));

// object_store.h
STARTS_WITH(ObjectInfo, MEMBER(key, std::string), MEMBER(version, std::string),
            MEMBER(size, uint64_t), MEMBER(modified, absl::Time));
STARTS_WITH(ListRequest, MEMBER(prefix, std::string), MEMBER(delimited, bool),
            MEMBER(start_after, std::string), MEMBER(page, std::string), MEMBER(max_entries, int));
STARTS_WITH(ListPage, MEMBER(objects, std::vector<ObjectInfo>),
            MEMBER(prefixes, std::vector<std::string>), MEMBER(next_page, std::string));

// options.h
static_assert(std::is_same_v<AdapterOptions, std::map<std::string, std::string>>);
static_assert(CountFromZero({PartitionedBy::kArrival, PartitionedBy::kEvent}));
STARTS_WITH(SourceOptions, MEMBER(url, std::string), MEMBER(options, AdapterOptions),
            MEMBER(layout, std::string), MEMBER(timezone, std::string),
            MEMBER(partitioned_by, PartitionedBy), MEMBER(start, std::string),
            MEMBER(end, std::string), MEMBER(lateness, absl::Duration),
            MEMBER(retention, std::optional<absl::Duration>), MEMBER(sweep, int),
            MEMBER(marker, std::string), MEMBER(manifest, std::string),
            MEMBER(include, std::vector<std::string>), MEMBER(exclude, std::vector<std::string>));
STARTS_WITH(SinkOptions, MEMBER(url, std::string), MEMBER(table, std::string),
            MEMBER(mode, std::optional<Mode>), MEMBER(options, AdapterOptions));
STARTS_WITH(LedgerOptions, MEMBER(url, std::string));
STARTS_WITH(Limits, MEMBER(threads, int), MEMBER(requests, int), MEMBER(memory, size_t),
            MEMBER(record_size, size_t), MEMBER(nesting, int), MEMBER(columns, int),
            MEMBER(expansion, int), MEMBER(temp_dir, std::string), MEMBER(lease, absl::Duration));
STARTS_WITH(PipelineOptions, MEMBER(name, std::string), MEMBER(source, SourceOptions),
            MEMBER(records, RecordOptions), MEMBER(sink, SinkOptions),
            MEMBER(ledger, LedgerOptions), MEMBER(limits, Limits));

// pipeline.h
STARTS_WITH(DateRange, MEMBER(from, std::string), MEMBER(to, std::string));
STARTS_WITH(RateLimits, MEMBER(requests_per_second, double), MEMBER(bytes_per_second, double));
STARTS_WITH(RunOptions, MEMBER(now, std::optional<absl::Time>), MEMBER(stop, std::stop_token),
            MEMBER(force, bool), MEMBER(reprocess, bool), MEMBER(rate, RateLimits),
            MEMBER(max_objects, int64_t), MEMBER(max_bytes, int64_t), MEMBER(newest_first, bool),
            MEMBER(wait, absl::Duration));
static_assert(requires {
  Pipeline::Create(Any<PipelineOptions>(), Any<std::shared_ptr<ObjectStore>>(),
                   Any<std::shared_ptr<Ledger>>(), Any<std::shared_ptr<Sink>>());
});
static_assert(requires { Any<Pipeline&>().Run(); });
static_assert(requires { Any<Pipeline&>().Backfill(Any<const DateRange&>()); });
static_assert(requires { Any<Pipeline&>().Reconcile(); });
static_assert(requires { Any<Pipeline&>().Replay(); });
static_assert(requires { Any<Pipeline&>().Ingest(Any<std::span<const std::string>>()); });
static_assert(requires { Any<Pipeline&>().PlanRun(); });
static_assert(requires { Any<Pipeline&>().PlanBackfill(Any<const DateRange&>()); });

// queue.h
STARTS_WITH(QueueMessage, MEMBER(id, std::string), MEMBER(receipt, std::string),
            MEMBER(body, std::string), MEMBER(receive_count, int));
STARTS_WITH(ReceiveRequest, MEMBER(max_messages, int), MEMBER(wait, absl::Duration),
            MEMBER(visibility, absl::Duration), MEMBER(stop, std::stop_token));

// record_options.h
STARTS_WITH(CsvOptions, MEMBER(delimiter, std::optional<char>), MEMBER(header, std::optional<bool>),
            MEMBER(names, std::vector<std::string>), MEMBER(skip_lines, std::optional<int>),
            MEMBER(null, std::vector<std::string>), MEMBER(quoting, bool),
            MEMBER(encoding, std::string), MEMBER(decimal_comma, bool));
STARTS_WITH(RecordOptions, MEMBER(format, std::string), MEMBER(path, std::string),
            MEMBER(csv, CsvOptions), MEMBER(id, std::vector<std::string>),
            MEMBER(time, std::string), MEMBER(time_format, std::string),
            MEMBER(order_by, std::string), MEMBER(columns, std::vector<Column>),
            MEMBER(max_rejected, double));

// registry.h
static_assert(std::is_same_v<Registry::StoreFactory,
                             std::function<absl::StatusOr<std::shared_ptr<ObjectStore>>(
                                 const std::string&, const AdapterOptions&)>>);
static_assert(
    std::is_same_v<Registry::LedgerFactory,
                   std::function<absl::StatusOr<std::shared_ptr<Ledger>>(const LedgerOptions&)>>);
static_assert(
    std::is_same_v<Registry::SinkFactory, std::function<absl::StatusOr<std::shared_ptr<Sink>>(
                                              const SinkOptions&, const Registry&)>>);
static_assert(requires { Any<Registry&>().OpenPipeline(Any<const PipelineOptions&>()); });

// report.h
STARTS_WITH(Failure, MEMBER(partition, std::string), MEMBER(key, std::string),
            MEMBER(reason, std::string));
STARTS_WITH(Report, MEMBER(list_requests, int64_t), MEMBER(read_requests, int64_t),
            MEMBER(keys_listed, int64_t), MEMBER(bytes_read, int64_t),
            MEMBER(partitions_listed, int64_t), MEMBER(commits, int64_t),
            MEMBER(objects_ingested, int64_t), MEMBER(objects_skipped, int64_t),
            MEMBER(objects_failed, int64_t), MEMBER(objects_ignored, int64_t),
            MEMBER(objects_late, int64_t), MEMBER(objects_changed, int64_t),
            MEMBER(late, std::vector<std::string>), MEMBER(changed, std::vector<std::string>),
            MEMBER(records_read, int64_t), MEMBER(records_rejected, int64_t),
            MEMBER(records_misplaced, int64_t),
            MEMBER(undeclared_fields, std::map<std::string, int64_t>),
            MEMBER(failures, std::vector<Failure>),
            MEMBER(partitions_busy, std::vector<std::string>),
            MEMBER(warnings, std::vector<std::string>), MEMBER(full_scan, bool),
            MEMBER(stopped, bool), MEMBER(capped, bool), MEMBER(elapsed, absl::Duration));
STARTS_WITH(Reconciliation, MEMBER(report, Report), MEMBER(objects_vanished, int64_t),
            MEMBER(vanished, std::vector<std::string>), MEMBER(objects_stray, int64_t),
            MEMBER(strays, std::vector<std::string>));
STARTS_WITH(Plan::Item, MEMBER(partition, std::string), MEMBER(objects, int64_t),
            MEMBER(bytes, int64_t));
STARTS_WITH(Plan, MEMBER(items, std::vector<Plan::Item>), MEMBER(partitions_listed, int64_t),
            MEMBER(list_requests, int64_t), MEMBER(keys_listed, int64_t), MEMBER(full_scan, bool),
            MEMBER(warnings, std::vector<std::string>));

// schema.h
static_assert(CountFromZero({ColumnType::kString, ColumnType::kInt64, ColumnType::kDouble,
                             ColumnType::kDecimal, ColumnType::kBool, ColumnType::kTimestamp,
                             ColumnType::kDate, ColumnType::kJson}));
STARTS_WITH(ColumnType, MEMBER(kind, ColumnType::Kind), MEMBER(precision, int), MEMBER(scale, int));
STARTS_WITH(Column, MEMBER(name, std::string), MEMBER(type, ColumnType), MEMBER(from, std::string),
            MEMBER(from_key, std::string), MEMBER(required, bool), MEMBER(format, std::string));
static_assert(
    std::is_same_v<Value, std::variant<std::monostate, bool, int64_t, double, std::string_view>>);

// sink.h
static_assert(CountFromZero({Mode::kMerge, Mode::kAppend, Mode::kReplace}));
STARTS_WITH(TableSpec, MEMBER(name, std::string), MEMBER(mode, Mode), MEMBER(has_id, bool),
            MEMBER(columns, std::vector<Column>), MEMBER(order_by, std::optional<size_t>),
            MEMBER(memory, size_t), MEMBER(temp_dir, std::string));
STARTS_WITH(Row, MEMBER(values, std::span<const Value>),
            MEMBER(id, std::optional<std::string_view>), MEMBER(time, std::optional<absl::Time>),
            MEMBER(rest, std::optional<std::string_view>), MEMBER(source, std::string_view),
            MEMBER(partition, std::string_view), MEMBER(key, std::string_view),
            MEMBER(version, std::string_view), MEMBER(number, int64_t),
            MEMBER(rank_time, absl::Time), MEMBER(commit, int64_t));
STARTS_WITH(ChangedObject, MEMBER(key, std::string), MEMBER(version, std::string),
            MEMBER(rank_time, absl::Time));
// A reference has no offset to check.
static_assert(std::is_same_v<decltype(Change::table), const TableSpec&>);
static_assert(std::is_same_v<decltype(Change::source), std::string_view>);
static_assert(std::is_same_v<decltype(Change::partition), std::string_view>);
static_assert(std::is_same_v<decltype(Change::commit), int64_t>);
static_assert(std::is_same_v<decltype(Change::objects), std::span<const ChangedObject>>);
static_assert(std::is_same_v<decltype(Change::batches), const BatchSource&>);
static_assert(requires {
  Change{Any<const TableSpec&>(),
         Any<std::string_view>(),
         Any<std::string_view>(),
         Any<int64_t>(),
         Any<std::span<const ChangedObject>>(),
         Any<const BatchSource&>()};
});
STARTS_WITH(RowQuery, MEMBER(source, std::string), MEMBER(first_partition, std::string),
            MEMBER(last_partition, std::string), MEMBER(id, std::string));

// suggest.h
STARTS_WITH(SuggestRequest, MEMBER(url, std::string), MEMBER(options, AdapterOptions),
            MEMBER(name, std::string), MEMBER(sink_url, std::string),
            MEMBER(formats, std::vector<Format>));
STARTS_WITH(Suggestion, MEMBER(text, std::string), MEMBER(json, std::string),
            MEMBER(doubts, std::vector<std::string>), MEMBER(list_requests, int64_t),
            MEMBER(read_requests, int64_t), MEMBER(bytes_read, int64_t));

// watch.h
STARTS_WITH(WatchedRun, MEMBER(messages, int64_t), MEMBER(report, absl::StatusOr<Report>));
STARTS_WITH(WatchOptions, MEMBER(run, RunOptions), MEMBER(interval, absl::Duration),
            MEMBER(on_run, std::function<void(const WatchedRun&)>),
            MEMBER(queue, std::shared_ptr<Queue>), MEMBER(events_url, std::string),
            MEMBER(max_messages, int), MEMBER(visibility, absl::Duration));
STARTS_WITH(WatchTotals, MEMBER(report, Report), MEMBER(routine_runs, int64_t),
            MEMBER(event_runs, int64_t), MEMBER(run_errors, int64_t), MEMBER(queue_errors, int64_t),
            MEMBER(messages_received, int64_t), MEMBER(messages_deleted, int64_t),
            MEMBER(messages_ignored, int64_t), MEMBER(messages_poison, int64_t));

// work.h
STARTS_WITH(WorkItem, MEMBER(range, DateRange), MEMBER(objects, int64_t), MEMBER(bytes, int64_t));
STARTS_WITH(WorkOptions, MEMBER(range, std::optional<DateRange>), MEMBER(max_items, int64_t),
            MEMBER(item_bytes, int64_t));
static_assert(requires { SplitWork(Any<const Pipeline&>(), Any<const Plan&>()); });

TEST(ReleasedFunctions, Core) {
  // audit.h
  ExpectMethod<RowOrigin, bool() const>(&RowOrigin::current);
  ExpectFunction<absl::StatusOr<TraceResult>(const Pipeline&, std::string_view)>(&Trace);
  ExpectMethod<VerifyResult, bool() const>(&VerifyResult::ok);
  ExpectFunction<absl::StatusOr<VerifyResult>(const Pipeline&, const DateRange&,
                                              const RunOptions&)>(&Verify);
  ExpectMethod<CutoverResult, bool() const>(&CutoverResult::ok);
  ExpectFunction<absl::StatusOr<CutoverResult>(const Pipeline&, const Pipeline&, const DateRange&,
                                               const RunOptions&)>(&CheckCutover);
  ExpectFunction<std::string(const TraceResult&)>(&ToJson);
  ExpectFunction<std::string(const VerifyResult&)>(&ToJson);
  ExpectFunction<std::string(const CutoverResult&)>(&ToJson);

  // batch.h
  ExpectMethod<ColumnView, bool(size_t) const>(&ColumnView::is_null);
  ExpectMethod<ColumnView, int64_t(size_t) const>(&ColumnView::integer);
  ExpectMethod<ColumnView, double(size_t) const>(&ColumnView::real);
  ExpectMethod<ColumnView, std::string_view(size_t) const>(&ColumnView::text);
  ExpectMethod<ColumnView, Value(size_t, const ColumnType&) const>(&ColumnView::value);

  // clock.h
  ExpectMethod<Clock, absl::Time()>(&Clock::Now);
  ExpectMethod<Clock, bool(absl::Duration, const std::stop_token&)>(&Clock::SleepFor);
  ExpectFunction<std::shared_ptr<Clock>()>(&NewSystemClock);

  // cost.h
  ExpectFunction<absl::StatusOr<Workload>(const Pipeline&, const RunOptions&)>(&MeasureWorkload);
  ExpectFunction<absl::StatusOr<Prices>(std::string_view)>(&BundledPrices);
  ExpectFunction<absl::StatusOr<CostForecast>(Workload, Prices)>(&PredictCost);
  ExpectFunction<std::string(const CostForecast&)>(&ToJson);
  ExpectFunction<std::string(const CostForecast&, std::string_view)>(&RenderCostPage);

  // decoder.h
  ExpectMethod<Input, absl::StatusOr<size_t>(std::span<char>)>(&Input::Read);
  ExpectMethod<Input, absl::StatusOr<uint64_t>()>(&Input::Size);
  ExpectMethod<Input, absl::Status(uint64_t, std::span<char>)>(&Input::ReadAt);
  ExpectMethod<RecordWriter, absl::Status(std::string_view)>(&RecordWriter::AddJson);
  ExpectMethod<RecordWriter, absl::Status(std::span<const std::string>)>(
      &RecordWriter::SetFieldNames);
  ExpectMethod<RecordWriter, absl::Status(std::span<const std::optional<std::string_view>>,
                                          std::string_view)>(&RecordWriter::AddFields);
  ExpectMethod<RecordWriter, absl::Status(std::string_view, std::string_view)>(
      &RecordWriter::Reject);
  ExpectMethod<Decoder, absl::Status(Input&, RecordWriter&)>(&Decoder::Decode);

  // errors.h
  ExpectFunction<bool(const absl::Status&)>(&IsTransient);

  // inspect.h
  ExpectFunction<std::string_view(DayFlag)>(&ToString);
  ExpectFunction<absl::StatusOr<PipelineStatus>(const PipelineOptions&, Ledger&,
                                                const StatusQuery&)>(&ReadStatus);
  ExpectFunction<std::string(const PipelineStatus&)>(&ToJson);
  ExpectFunction<absl::Status(const PipelineOptions&, Ledger&,
                              absl::FunctionRef<absl::Status(const Reject&)>)>(&ForEachReject);
  ExpectFunction<absl::Status(const PipelineOptions&, Ledger&,
                              absl::FunctionRef<absl::Status(const Failure&)>)>(&ForEachFailure);

  // inventory.h
  ExpectFunction<absl::StatusOr<InventoryReconciliation>(
      const Pipeline&, const Inventory&, const std::optional<DateRange>&, const RunOptions&)>(
      &ReconcileInventory);
  ExpectFunction<std::string(const InventoryReconciliation&)>(&ToJson);

  // layout.h
  ExpectFunction<std::string_view(Period)>(&ToString);
  ExpectFunction<absl::StatusOr<Layout>(std::string_view, std::string_view)>(&Layout::Parse);
  ExpectMethod<Layout, Period() const>(&Layout::period);
  ExpectMethod<Layout, absl::TimeZone() const>(&Layout::timezone);
  ExpectMethod<Layout, Partition(absl::Time) const>(&Layout::At);
  ExpectMethod<Layout, Partition(const Partition&) const>(&Layout::Next);
  ExpectMethod<Layout, Partition(const Partition&) const>(&Layout::Previous);
  ExpectMethod<Layout, absl::StatusOr<PartitionRange>(std::string_view) const>(&Layout::Resolve);
  ExpectMethod<Layout, std::optional<KeyMatch>(std::string_view) const>(&Layout::Match);
  ExpectMethod<Layout, std::vector<std::pair<std::string, std::string>>(std::string_view) const>(
      &Layout::Fields);
  ExpectMethod<Layout, std::vector<std::string>(const Partition&) const>(&Layout::Pattern);
  ExpectMethod<Layout, bool() const>(&Layout::NeedsFullScan);

  // ledger.h
  ExpectMethod<Ledger, absl::StatusOr<Lease>(std::string_view, std::string_view, absl::Time,
                                             absl::Time)>(&Ledger::Acquire);
  ExpectMethod<Ledger, absl::Status(const Lease&)>(&Ledger::Release);
  ExpectMethod<Ledger, absl::Status(const Lease&, absl::Time)>(&Ledger::Renew);
  ExpectMethod<Ledger, absl::Status(const Lease&, const LedgerUpdate&)>(&Ledger::Record);
  ExpectMethod<Ledger, absl::Status(const Lease&, int64_t, const LedgerUpdate&)>(&Ledger::Intend);
  ExpectMethod<Ledger, absl::Status(const Lease&)>(&Ledger::Settle);
  ExpectMethod<Ledger, absl::Status(const Lease&)>(&Ledger::Drop);
  ExpectMethod<Ledger, absl::StatusOr<std::vector<PartitionRecord>>(
                           std::string_view, const PartitionQuery&)>(&Ledger::ListPartitions);
  ExpectMethod<Ledger, absl::StatusOr<std::vector<std::optional<ObjectRecord>>>(
                           std::string_view, std::string_view, std::span<const std::string_view>)>(
      &Ledger::FindObjects);
  ExpectMethod<Ledger, absl::StatusOr<std::vector<ObjectRecord>>(
                           std::string_view, const ObjectQuery&)>(&Ledger::ListObjects);
  ExpectMethod<Ledger, absl::StatusOr<std::vector<Reject>>(std::string_view, const RejectQuery&)>(
      &Ledger::ListRejects);
  ExpectMethod<Ledger, absl::StatusOr<std::map<std::string, std::string>>(
                           std::string_view, std::string_view)>(&Ledger::GetNotes);
  ExpectMethod<Ledger, absl::Status(std::string_view, std::string_view, std::string_view,
                                    std::string_view)>(&Ledger::SwapNote);
  ExpectMethod<Ledger, absl::Status(std::string_view)>(&Ledger::Forget);

  // ledger_records.h
  ExpectFunction<std::string_view(PartitionState)>(&ToString);
  ExpectFunction<bool(ObjectState)>(&IsFailure);

  // monitor.h
  ExpectFunction<std::string_view(RunOutcome)>(&ToString);
  ExpectFunction<absl::StatusOr<RunHistory>(const PipelineOptions&, Ledger&)>(&ReadHistory);
  ExpectFunction<std::string(const RunHistory&)>(&ToJson);
  ExpectFunction<absl::StatusOr<Lateness>(const PipelineOptions&, Ledger&, const LatenessQuery&)>(
      &MeasureLateness);
  ExpectFunction<std::string(const Lateness&)>(&ToJson);
  ExpectFunction<absl::StatusOr<WaitResult>(const PipelineOptions&, Ledger&, Clock&,
                                            std::string_view, const WaitOptions&)>(
      &WaitUntilComplete);
  ExpectFunction<std::string(const WaitResult&)>(&ToJson);
  ExpectFunction<absl::StatusOr<MetricsSnapshot>(const PipelineOptions&, Ledger&, absl::Time)>(
      &ReadMetrics);
  ExpectFunction<std::string(const MetricsSnapshot&)>(&ToPrometheusText);
  ExpectFunction<std::string(const MetricsSnapshot&)>(&ToJson);
  ExpectFunction<absl::StatusOr<std::string>(const PipelineOptions&, Ledger&, absl::Time)>(
      &RenderReportPage);

  // object_store.h
  ExpectMethod<ObjectStore, absl::StatusOr<ListPage>(const ListRequest&)>(&ObjectStore::List);
  ExpectMethod<ObjectStore, bool() const>(&ObjectStore::ListsInOrder);
  ExpectMethod<ObjectStore, bool() const>(&ObjectStore::SeeksInListings);
  ExpectMethod<ObjectStore, absl::StatusOr<ObjectInfo>(std::string_view)>(&ObjectStore::Stat);
  ExpectMethod<ObjectStore, absl::StatusOr<size_t>(const ObjectInfo&, uint64_t, std::span<char>)>(
      &ObjectStore::Read);
  ExpectMethod<ObjectStore, absl::Status(std::string_view, std::string_view)>(
      &ObjectStore::PutIfAbsent);
  ExpectMethod<ObjectStore, absl::Status(std::string_view)>(&ObjectStore::Delete);

  // options.h
  ExpectFunction<absl::StatusOr<PipelineOptions>(PipelineOptions)>(&ResolveOptions);

  // pipeline.h
  ExpectFunction<absl::StatusOr<Pipeline>(PipelineOptions, std::shared_ptr<ObjectStore>,
                                          std::shared_ptr<Ledger>, std::shared_ptr<Sink>, Host)>(
      &Pipeline::Create);
  ExpectMethod<Pipeline, absl::StatusOr<Report>(const RunOptions&) const>(&Pipeline::Run);
  ExpectMethod<Pipeline, absl::StatusOr<Report>(const DateRange&, const RunOptions&) const>(
      &Pipeline::Backfill);
  ExpectMethod<Pipeline, absl::StatusOr<Reconciliation>(const std::optional<DateRange>&,
                                                        const RunOptions&) const>(
      &Pipeline::Reconcile);
  ExpectMethod<Pipeline, absl::StatusOr<Report>(const RunOptions&) const>(&Pipeline::Replay);
  ExpectMethod<Pipeline, absl::StatusOr<Report>(std::span<const std::string>, const RunOptions&)
                             const>(&Pipeline::Ingest);
  ExpectMethod<Pipeline, absl::StatusOr<Plan>(const RunOptions&) const>(&Pipeline::PlanRun);
  ExpectMethod<Pipeline, absl::StatusOr<Plan>(const DateRange&, const RunOptions&) const>(
      &Pipeline::PlanBackfill);
  ExpectMethod<Pipeline, absl::Status(const std::string&) const>(&Pipeline::Dismiss);
  ExpectMethod<Pipeline, absl::Status() const>(&Pipeline::Reset);
  ExpectMethod<Pipeline, const PipelineOptions&() const>(&Pipeline::options);

  // pipeline_file.h
  ExpectFunction<absl::StatusOr<PipelineOptions>(const std::string&)>(&LoadPipelineFile);
  ExpectFunction<absl::StatusOr<PipelineOptions>(std::string_view, const std::string&)>(
      &ParsePipelineFile);
  ExpectFunction<absl::StatusOr<absl::Duration>(std::string_view)>(&ParseDuration);
  ExpectFunction<absl::StatusOr<size_t>(std::string_view)>(&ParseSize);

  // queue.h
  ExpectMethod<Queue, absl::StatusOr<std::vector<QueueMessage>>(const ReceiveRequest&)>(
      &Queue::Receive);
  ExpectMethod<Queue, std::vector<absl::Status>(std::span<const std::string>)>(&Queue::Delete);
  ExpectMethod<Queue, std::vector<absl::Status>(std::span<const std::string>, absl::Duration)>(
      &Queue::Extend);

  // registry.h
  ExpectMethod<Registry, void(const std::string&, Registry::StoreFactory)>(&Registry::AddStore);
  ExpectMethod<Registry, void(const std::string&, Registry::LedgerFactory)>(&Registry::AddLedger);
  ExpectMethod<Registry, void(const std::string&, Registry::SinkFactory)>(&Registry::AddSink);
  ExpectMethod<Registry, void(Format)>(&Registry::AddFormat);
  ExpectMethod<Registry, absl::StatusOr<std::shared_ptr<ObjectStore>>(const SourceOptions&) const>(
      &Registry::OpenStore);
  ExpectMethod<Registry, absl::StatusOr<std::shared_ptr<Sink>>(const SinkOptions&) const>(
      &Registry::OpenSink);
  ExpectMethod<Registry, absl::StatusOr<std::shared_ptr<Ledger>>(const PipelineOptions&) const>(
      &Registry::OpenLedger);
  ExpectMethod<Registry, absl::StatusOr<Pipeline>(const PipelineOptions&, Host) const>(
      &Registry::OpenPipeline);
  ExpectMethod<Registry, const std::vector<Format>&() const>(&Registry::formats);

  // report.h
  ExpectFunction<std::string(const Report&)>(&ToJson);
  ExpectFunction<std::string(const Reconciliation&)>(&ToJson);

  // schema.h
  ExpectFunction<absl::StatusOr<ColumnType>(std::string_view)>(&ParseColumnType);
  ExpectFunction<std::string(const ColumnType&)>(&ToString);
  ExpectFunction<std::string(const Value&, const ColumnType&)>(&ToString);
  ExpectFunction<std::weak_ordering(const Value&, const Value&, const ColumnType&)>(&Compare);

  // sink.h
  ExpectFunction<std::string_view(Mode)>(&ToString);
  ExpectFunction<bool(const TableSpec&, const Row&, const Row&)>(&Outranks);
  ExpectMethod<BatchSource, absl::Status(absl::FunctionRef<absl::Status(std::span<const Batch>)>)
                                const>(&BatchSource::Scan);
  ExpectMethod<Change, absl::Status(absl::FunctionRef<absl::Status(const Row&)>) const>(
      &Change::ForEachRow);
  ExpectMethod<Sink, absl::Status(const Change&)>(&Sink::Commit);
  ExpectMethod<Sink, absl::StatusOr<std::string>(const TableSpec&, bool)>(&Sink::Open);
  ExpectMethod<Sink, absl::StatusOr<int64_t>(const TableSpec&, std::string_view, std::string_view)>(
      &Sink::Mark);
  ExpectMethod<Sink, absl::StatusOr<int64_t>(const TableSpec&, std::string_view, std::string_view,
                                             int64_t)>(&Sink::Fence);
  ExpectMethod<Sink, absl::Status(const TableSpec&, const RowQuery&,
                                  absl::FunctionRef<absl::Status(const Row&)>)>(&Sink::Read);
  ExpectFunction<std::shared_ptr<Sink>(std::function<absl::Status(const Change&)>)>(
      &NewCallbackSink);

  // suggest.h
  ExpectFunction<absl::StatusOr<Suggestion>(ObjectStore&, const SuggestRequest&)>(&SuggestPipeline);

  // watch.h
  ExpectFunction<absl::StatusOr<WatchTotals>(const Pipeline&, const WatchOptions&)>(&Watch);
  ExpectFunction<std::string(const WatchTotals&)>(&ToJson);

  // work.h
  ExpectFunction<absl::StatusOr<std::vector<WorkItem>>(const Pipeline&, const Plan&,
                                                       const WorkOptions&)>(&SplitWork);
  ExpectFunction<std::string(const Plan&, std::span<const WorkItem>)>(&ToJson);
}

// testing/decoder_conformance.h
STARTS_WITH(FlatRecords, MEMBER(names, std::vector<std::string>),
            MEMBER(rows, std::vector<std::vector<std::optional<std::string>>>));
STARTS_WITH(FormatUnderTest, MEMBER(format, Format),
            MEMBER(encode, std::function<std::string(const FlatRecords&)>),
            MEMBER(detects_truncation, bool));

// testing/fake_clock.h
static_assert(std::is_constructible_v<FakeClock, absl::Time>);

// testing/faults.h
static_assert(CountFromZero({Call::kBefore, Call::kAfter}));
STARTS_WITH(Call, MEMBER(operation, std::string_view), MEMBER(moment, Call::Moment),
            MEMBER(subject, std::string_view));
static_assert(std::is_same_v<FaultHook, std::function<absl::Status(const Call&)>>);

// testing/ledger_conformance.h
static_assert(std::is_same_v<LedgerUnderTest::Connect, std::function<std::shared_ptr<Ledger>()>>);
static_assert(std::is_constructible_v<LedgerUnderTest, std::function<LedgerUnderTest::Connect()>>);

// testing/memory_ledger.h
static_assert(std::is_constructible_v<MemoryLedger>);

// testing/memory_queue.h
STARTS_WITH(MemoryQueueOptions, MEMBER(batch_size, int), MEMBER(max_receives, int),
            MEMBER(duplicates, bool), MEMBER(reversed, bool));
static_assert(std::is_constructible_v<MemoryQueue, std::shared_ptr<Clock>, MemoryQueueOptions>);

// testing/memory_sink.h
static_assert(
    std::is_same_v<StoredValue, std::variant<std::monostate, bool, int64_t, double, std::string>>);
STARTS_WITH(StoredRow, MEMBER(values, std::map<std::string, StoredValue>),
            MEMBER(id, std::optional<std::string>), MEMBER(time, std::optional<absl::Time>),
            MEMBER(rest, std::optional<std::string>), MEMBER(source, std::string),
            MEMBER(partition, std::string), MEMBER(key, std::string), MEMBER(version, std::string),
            MEMBER(number, int64_t), MEMBER(rank_time, absl::Time), MEMBER(commit, int64_t));
static_assert(std::is_constructible_v<MemorySink>);

// testing/memory_store.h
STARTS_WITH(MemoryStoreOptions, MEMBER(page_size, int), MEMBER(empty_pages, bool),
            MEMBER(unordered, bool), MEMBER(read_size, size_t));
static_assert(std::is_constructible_v<MemoryStore>);
static_assert(std::is_constructible_v<MemoryStore, MemoryStoreOptions>);
static_assert(requires { Any<MemoryStore&>().Put(Any<std::string>(), Any<std::string>()); });

// testing/sink_conformance.h
STARTS_WITH(SinkStorage, MEMBER(connect, std::function<std::shared_ptr<Sink>()>),
            MEMBER(rows, std::function<std::vector<StoredRow>(const TableSpec&)>),
            MEMBER(drop_table, std::function<void(const std::string& table)>),
            MEMBER(merges_by_day, bool));
static_assert(std::is_constructible_v<SinkUnderTest, std::function<SinkStorage()>>);

// testing/store_conformance.h
static_assert(std::is_same_v<StoreHarnessFactory, std::function<std::unique_ptr<StoreHarness>()>>);

TEST(ReleasedFunctions, Testing) {
  // testing/fake_clock.h
  ExpectMethod<FakeClock, void(absl::Duration)>(&FakeClock::Advance);

  // testing/faults.h
  ExpectFunction<std::shared_ptr<ObjectStore>(std::shared_ptr<ObjectStore>, FaultHook)>(
      &WithFaults);
  ExpectFunction<std::shared_ptr<Ledger>(std::shared_ptr<Ledger>, FaultHook)>(&WithFaults);
  ExpectFunction<std::shared_ptr<Sink>(std::shared_ptr<Sink>, FaultHook)>(&WithFaults);

  // testing/ledger_conformance.h
  ExpectMethod<LedgerUnderTest, LedgerUnderTest::Connect() const>(&LedgerUnderTest::NewStorage);

  // testing/memory_ledger.h
  ExpectMethod<MemoryLedger, std::shared_ptr<MemoryLedger>() const>(&MemoryLedger::Connect);
  ExpectMethod<MemoryLedger, std::shared_ptr<MemoryLedger>() const>(&MemoryLedger::Clone);

  // testing/memory_queue.h
  ExpectMethod<MemoryQueue, void(std::string)>(&MemoryQueue::Send);
  ExpectMethod<MemoryQueue, std::vector<QueueMessage>() const>(&MemoryQueue::Remaining);
  ExpectMethod<MemoryQueue, std::vector<QueueMessage>() const>(&MemoryQueue::Hidden);
  ExpectMethod<MemoryQueue, std::vector<QueueMessage>() const>(&MemoryQueue::DeadLetters);

  // testing/memory_sink.h
  ExpectFunction<StoredRow(const TableSpec&, const Row&)>(&CopyRow);
  ExpectMethod<MemorySink, std::vector<StoredRow>(std::string_view) const>(&MemorySink::Rows);
  ExpectMethod<MemorySink, void(std::string_view)>(&MemorySink::DropTable);
  ExpectMethod<MemorySink, std::shared_ptr<MemorySink>() const>(&MemorySink::Clone);

  // testing/memory_store.h
  ExpectMethod<MemoryStore, ObjectInfo(std::string, std::string, absl::Time)>(&MemoryStore::Put);
  ExpectMethod<MemoryStore, void(std::string_view)>(&MemoryStore::Remove);
  ExpectMethod<MemoryStore, void(std::string_view)>(&MemoryStore::Archive);
  ExpectMethod<MemoryStore, void(std::string_view)>(&MemoryStore::Restore);

  // testing/sink_conformance.h
  ExpectMethod<SinkUnderTest, SinkStorage() const>(&SinkUnderTest::NewStorage);

  // testing/store_conformance.h
  ExpectMethod<StoreHarness, std::shared_ptr<ObjectStore>()>(&StoreHarness::store);
  ExpectMethod<StoreHarness, absl::Status(const std::string&, const std::string&)>(
      &StoreHarness::Put);
  ExpectMethod<StoreHarness, absl::Status(const std::string&)>(&StoreHarness::Remove);
  ExpectMethod<StoreHarness, bool(const std::string&) const>(&StoreHarness::CanHold);
  ExpectMethod<StoreHarness, bool() const>(&StoreHarness::IsReadOnly);
}

#ifdef PARTINGEST_HAS_AVRO
TEST(ReleasedFunctions, Avro) { ExpectFunction<Format()>(&AvroFormat); }
#endif

#ifdef PARTINGEST_HAS_AZURE
STARTS_WITH(AzureOptions, MEMBER(container, std::string), MEMBER(root, std::string),
            MEMBER(account, std::string), MEMBER(endpoint, std::string),
            MEMBER(connection_string, std::string), MEMBER(account_key, std::string),
            MEMBER(sas_token, std::string), MEMBER(anonymous, bool),
            MEMBER(connect_timeout, absl::Duration), MEMBER(stall_timeout, absl::Duration));
static_assert(requires { NewAzureStore(Any<std::string_view>()); });

TEST(ReleasedFunctions, Azure) {
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(AzureOptions)>(&NewAzureStore);
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(
      std::string_view, const AdapterOptions&)>(&NewAzureStore);
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(
      AzureOptions, std::shared_ptr<Azure::Storage::Blobs::BlobContainerClient>)>(&NewAzureStore);
  ExpectFunction<void(Registry&)>(&RegisterAzure);
}
#endif

#ifdef PARTINGEST_HAS_DELTA
STARTS_WITH(DeltaOptions, MEMBER(compact_after, int), MEMBER(clock, std::shared_ptr<Clock>));
STARTS_WITH(CompactOptions, MEMBER(memory, size_t), MEMBER(stop, std::stop_token));
STARTS_WITH(CompactResult, MEMBER(files_before, int64_t), MEMBER(files_after, int64_t),
            MEMBER(bytes_before, int64_t), MEMBER(bytes_after, int64_t));
STARTS_WITH(VacuumOptions, MEMBER(retain, std::optional<absl::Duration>), MEMBER(force, bool),
            MEMBER(dry_run, bool), MEMBER(stop, std::stop_token));
STARTS_WITH(VacuumResult, MEMBER(files, int64_t), MEMBER(bytes, int64_t),
            MEMBER(keys, std::vector<std::string>), MEMBER(log_files, int64_t));
static_assert(requires { NewDeltaSink(Any<std::shared_ptr<ObjectStore>>()); });

TEST(ReleasedFunctions, Delta) {
  ExpectMethod<DeltaSink, absl::StatusOr<CompactResult>(const CompactOptions&)>(
      &DeltaSink::Compact);
  ExpectMethod<DeltaSink, absl::StatusOr<VacuumResult>(const VacuumOptions&)>(&DeltaSink::Vacuum);
  ExpectFunction<std::shared_ptr<DeltaSink>(std::shared_ptr<ObjectStore>, DeltaOptions)>(
      &NewDeltaSink);
  ExpectFunction<absl::StatusOr<std::shared_ptr<DeltaSink>>(const SinkOptions&, const Registry&)>(
      &OpenDeltaSink);
  ExpectFunction<void(Registry&)>(&RegisterDelta);
}
#endif

#ifdef PARTINGEST_HAS_GCS
STARTS_WITH(GcsOptions, MEMBER(bucket, std::string), MEMBER(root, std::string),
            MEMBER(billing_project, std::string), MEMBER(endpoint, std::string),
            MEMBER(credentials_file, std::string), MEMBER(anonymous, bool),
            MEMBER(stall_timeout, absl::Duration));
static_assert(requires { NewGcsStore(Any<std::string_view>()); });

TEST(ReleasedFunctions, Gcs) {
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(GcsOptions)>(&NewGcsStore);
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(std::string_view,
                                                              const AdapterOptions&)>(&NewGcsStore);
  ExpectFunction<void(Registry&)>(&RegisterGcs);
}
#endif

#ifdef PARTINGEST_HAS_LOCAL
TEST(ReleasedFunctions, Local) {
  ExpectFunction<std::shared_ptr<ObjectStore>(std::string)>(&NewLocalStore);
  ExpectFunction<void(Registry&)>(&RegisterLocal);
}
#endif

#ifdef PARTINGEST_HAS_PARQUET
TEST(ReleasedFunctions, Parquet) { ExpectFunction<Format()>(&ParquetFormat); }
#endif

#ifdef PARTINGEST_HAS_POSTGRES
STARTS_WITH(PostgresOptions, MEMBER(reconnect_timeout, absl::Duration),
            MEMBER(stall_timeout, absl::Duration));
static_assert(requires { NewPostgresLedger(Any<const std::string&>()); });
static_assert(requires { NewPostgresSink(Any<const std::string&>()); });
static_assert(requires { RegisterPostgres(Any<Registry&>()); });

TEST(ReleasedFunctions, Postgres) {
  ExpectFunction<absl::StatusOr<std::shared_ptr<Ledger>>(
      const std::string&, const PostgresOptions&)>(&NewPostgresLedger);
  ExpectFunction<absl::StatusOr<std::shared_ptr<Sink>>(const std::string&, const PostgresOptions&)>(
      &NewPostgresSink);
  ExpectFunction<void(Registry&, const PostgresOptions&)>(&RegisterPostgres);
}
#endif

#ifdef PARTINGEST_HAS_S3
// s3.h
STARTS_WITH(S3Options, MEMBER(bucket, std::string), MEMBER(root, std::string),
            MEMBER(requester_pays, bool), MEMBER(region, std::string),
            MEMBER(endpoint, std::string), MEMBER(profile, std::string), MEMBER(anonymous, bool),
            MEMBER(role_arn, std::string), MEMBER(external_id, std::string),
            MEMBER(role_session_name, std::string), MEMBER(sts_endpoint, std::string),
            MEMBER(connect_timeout, absl::Duration), MEMBER(stall_timeout, absl::Duration));
static_assert(requires { NewS3Store(Any<std::string_view>()); });

// sqs.h
STARTS_WITH(SqsOptions, MEMBER(url, std::string), MEMBER(endpoint, std::string),
            MEMBER(longest_poll, absl::Duration));
static_assert(requires { NewSqsQueue(Any<SqsOptions>()); });

TEST(ReleasedFunctions, S3) {
  // s3.h
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(S3Options)>(&NewS3Store);
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(std::string_view,
                                                              const AdapterOptions&)>(&NewS3Store);
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(
      S3Options, std::shared_ptr<Aws::S3::S3Client>)>(&NewS3Store);
  ExpectFunction<void(Registry&)>(&RegisterS3);

  // sqs.h
  ExpectFunction<absl::StatusOr<std::shared_ptr<Queue>>(SqsOptions, S3Options)>(&NewSqsQueue);
  ExpectFunction<absl::StatusOr<std::shared_ptr<Queue>>(SqsOptions, const SourceOptions&)>(
      &NewSqsQueueForSource);
}
#endif

#ifdef PARTINGEST_HAS_SQLITE
STARTS_WITH(SqliteLedgerAndSink, MEMBER(ledger, std::shared_ptr<Ledger>),
            MEMBER(sink, std::shared_ptr<Sink>));

TEST(ReleasedFunctions, Sqlite) {
  ExpectFunction<std::shared_ptr<Ledger>(std::string)>(&NewSqliteLedger);
  ExpectFunction<std::shared_ptr<Sink>(std::string)>(&NewSqliteSink);
  ExpectFunction<SqliteLedgerAndSink(std::string)>(&NewSqliteLedgerAndSink);
  ExpectFunction<void(Registry&)>(&RegisterSqlite);
}
#endif

}  // namespace partingest::testing::declarations
