// What release 0.2 added to the declarations. This file stops compiling, or linking, when one is
// removed or changed.

#include "partingest/audit.h"
#include "partingest/cost.h"
#include "partingest/decoder.h"
#include "partingest/drift.h"
#include "partingest/inspect.h"
#include "partingest/layout.h"
#include "partingest/layout_policy.h"
#include "partingest/ledger.h"
#include "partingest/ledger_records.h"
#include "partingest/lifecycle.h"
#include "partingest/monitor.h"
#include "partingest/object_store.h"
#include "partingest/options.h"
#include "partingest/queue.h"
#include "partingest/record_options.h"
#include "partingest/registry.h"
#include "partingest/report.h"
#include "partingest/retries.h"
#include "partingest/schema.h"
#include "partingest/sink.h"
#include "partingest/sink_rules.h"
#include "partingest/suggest.h"
#include "partingest/testing/layout_conformance.h"
#include "partingest/testing/memory_queue.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/testing/memory_store.h"
#include "partingest/testing/queue_conformance.h"
#include "partingest/transform.h"
#include "partingest/upkeep.h"
#include "partingest/watch.h"
#include "release/pins.h"

#ifdef PARTINGEST_HAS_AZURE
#include "partingest/azure_queue.h"
#endif
#ifdef PARTINGEST_HAS_DELTA
#include "partingest/delta.h"
#include "partingest/lake.h"
#endif
#ifdef PARTINGEST_HAS_ICEBERG
#include "partingest/iceberg.h"
#endif
#ifdef PARTINGEST_HAS_ORC
#include "partingest/orc.h"
#endif
#ifdef PARTINGEST_HAS_PUBSUB
#include "partingest/pubsub.h"
#endif
#ifdef PARTINGEST_HAS_S3
#include "partingest/s3.h"
#endif
#ifdef PARTINGEST_HAS_SFTP
#include "partingest/sftp.h"
#endif
#ifdef PARTINGEST_HAS_XLSX
#include "partingest/xlsx.h"
#endif

namespace partingest::testing::declarations {

// audit.h
STARTS_WITH(RowOrigin::Object, MEMBER(version, std::string), MEMBER(size, int64_t),
            MEMBER(modified, absl::Time), MEMBER(late, bool),
            MEMBER(loaded_at, std::optional<absl::Time>));
STARTS_WITH(RowOrigin, MEMBER(source, std::string), MEMBER(partition, std::string),
            MEMBER(key, std::string), MEMBER(version, std::string), MEMBER(row, int64_t),
            MEMBER(time, std::optional<absl::Time>),
            MEMBER(object, std::optional<RowOrigin::Object>), MEMBER(url, std::string),
            MEMBER(vanished, std::optional<bool>));
STARTS_WITH(VerifyResult, MEMBER(missing, Findings<Discrepancy>),
            MEMBER(unexpected, Findings<Discrepancy>), MEMBER(different, Findings<Discrepancy>),
            MEMBER(objects_not_loaded, Findings<Failure>), MEMBER(failures, Findings<Failure>),
            MEMBER(objects_unreadable, Findings<Failure>),
            MEMBER(objects_dismissed, Findings<Failure>), MEMBER(partitions_verified, int64_t),
            MEMBER(partitions_expired, int64_t), MEMBER(objects_read, int64_t),
            MEMBER(records_read, int64_t), MEMBER(records_rejected, int64_t),
            MEMBER(rows_matched, int64_t), MEMBER(rows_from_elsewhere, int64_t),
            MEMBER(rows_superseded, int64_t), MEMBER(rows_vanished, int64_t),
            MEMBER(rows_unverified, int64_t), MEMBER(strict, bool),
            MEMBER(unchecked, std::vector<std::string>), MEMBER(records_filtered, int64_t),
            MEMBER(records_erased, int64_t));
STARTS_WITH(VerifyOptions, MEMBER(strict, bool), MEMBER(by_event_time, bool),
            MEMBER(run, RunOptions));

// cost.h
STARTS_WITH(Workload, MEMBER(objects, int64_t), MEMBER(history, absl::Duration),
            MEMBER(objects_per_period, double), MEMBER(period, Period), MEMBER(partitioned, bool),
            MEMBER(prefixes, int64_t), MEMBER(folder_requests, int64_t),
            MEMBER(start_requests, int64_t), MEMBER(lateness, absl::Duration),
            MEMBER(retention, std::optional<absl::Duration>), MEMBER(sweep, int64_t),
            MEMBER(requests, int64_t), MEMBER(memory, size_t), MEMBER(interval, absl::Duration),
            MEMBER(audit_interval, absl::Duration), MEMBER(latency, absl::Duration),
            MEMBER(page_size, int64_t), MEMBER(seeks, bool),
            MEMBER(doubts, std::map<std::string, std::string>),
            MEMBER(sweep_every, std::optional<absl::Duration>), MEMBER(sorts_by_time, bool));
STARTS_WITH(DiscoveryCost, MEMBER(interval, absl::Duration), MEMBER(run, Usage),
            MEMBER(month, Usage), MEMBER(memory, int64_t), MEMBER(cycle, absl::Duration),
            MEMBER(sweep_needed, int64_t));
STARTS_WITH(CostTable, MEMBER(title, std::string), MEMBER(headings, std::vector<std::string>),
            MEMBER(rows, std::vector<std::vector<std::string>>));
STARTS_WITH(CostSheet, MEMBER(findings, std::vector<std::string>),
            MEMBER(tables, std::vector<CostTable>), MEMBER(assumptions, std::vector<std::string>));

// decoder.h
STARTS_WITH(TypedField, MEMBER(name, std::string), MEMBER(kind, ColumnType::Kind));
STARTS_WITH(ColumnRecords, MEMBER(size, size_t), MEMBER(columns, std::span<const ColumnView>),
            MEMBER(others, absl::FunctionRef<std::optional<std::string_view>(size_t)>),
            MEMBER(add_whole, absl::FunctionRef<absl::Status(size_t)>));
STARTS_WITH(Sheet, MEMBER(name, std::string), MEMBER(hidden, bool),
            MEMBER(read, std::function<absl::StatusOr<size_t>(std::span<char>)>));
STARTS_WITH(Format, MEMBER(name, std::string), MEMBER(magic, std::string),
            MEMBER(new_decoder, std::function<std::unique_ptr<Decoder>(const PipelineOptions&)>),
            MEMBER(read_sheets,
                   std::function<absl::Status(Input&, const PipelineOptions&,
                                              absl::FunctionRef<absl::Status(const Sheet&)>)>));

// drift.h
static_assert(CountFromZero({FieldDrift::kNew, FieldDrift::kGone, FieldDrift::kRetyped}));
STARTS_WITH(FieldDrift, MEMBER(field, std::string), MEMBER(change, FieldDrift::Change),
            MEMBER(date, std::string), MEMBER(kinds, std::vector<std::string>));
STARTS_WITH(Drift, MEMBER(fields, std::vector<FieldDrift>), MEMBER(columns, std::vector<Column>));

// inspect.h
STARTS_WITH(PartitionStatus, MEMBER(partition, std::string), MEMBER(state, PartitionState),
            MEMBER(revision, int64_t), MEMBER(objects, int64_t), MEMBER(bytes, int64_t),
            MEMBER(records, int64_t), MEMBER(records_rejected, int64_t),
            MEMBER(records_misplaced, int64_t), MEMBER(objects_failed, int64_t),
            MEMBER(objects_late, int64_t), MEMBER(listed_at, std::optional<absl::Time>),
            MEMBER(changed_at, std::optional<absl::Time>), MEMBER(objects_vanished, int64_t));
static_assert(CountFromZero({DayFlag::kNone, DayFlag::kEmpty, DayFlag::kLow, DayFlag::kGaps}));
STARTS_WITH(DayStatus, MEMBER(date, std::string), MEMBER(state, PartitionState),
            MEMBER(objects, int64_t), MEMBER(bytes, int64_t), MEMBER(records, int64_t),
            MEMBER(objects_failed, int64_t), MEMBER(objects_late, int64_t), MEMBER(flag, DayFlag),
            MEMBER(usual_records, int64_t), MEMBER(objects_vanished, int64_t),
            MEMBER(missing_hours, std::vector<std::string>));
STARTS_WITH(SweepWait, MEMBER(age, absl::Duration), MEMBER(wait, absl::Duration));
STARTS_WITH(PipelineStatus, MEMBER(partitions, std::vector<PartitionStatus>),
            MEMBER(revision, int64_t), MEMBER(days, std::vector<DayStatus>),
            MEMBER(freshness, Freshness), MEMBER(sweep_waits, std::vector<SweepWait>),
            MEMBER(sweep_needed, int64_t));

// layout.h
static_assert(requires { Layout::FromPolicy(Any<std::shared_ptr<const LayoutPolicy>>()); });

// layout_policy.h
static_assert(CountFromZero({Period::kHour, Period::kDay, Period::kMonth, Period::kAll,
                             Period::kWeek}));
STARTS_WITH(LayoutPolicy::Match, MEMBER(hour, absl::CivilHour), MEMBER(length, size_t));
static_assert(
    std::is_same_v<LayoutPolicy::ListFolders,
                   absl::FunctionRef<std::vector<std::string>(std::span<const std::string>)>>);

// ledger.h
static_assert(requires {
  Ledger::Intent{
      .lease = Any<const Lease&>(), .commit = Any<int64_t>(), .update = Any<const LedgerUpdate&>()};
});

// ledger_records.h
STARTS_WITH(ObjectRecord, MEMBER(key, std::string), MEMBER(version, std::string),
            MEMBER(state, ObjectState), MEMBER(size, int64_t), MEMBER(modified, absl::Time),
            MEMBER(rank_time, absl::Time), MEMBER(records, int64_t), MEMBER(rejects, int64_t),
            MEMBER(misplaced, int64_t), MEMBER(late, bool), MEMBER(settings, uint32_t),
            MEMBER(reason, std::string), MEMBER(digest, uint64_t),
            MEMBER(loaded_at, std::optional<absl::Time>));

// lifecycle.h
STARTS_WITH(LifecycleRequest, MEMBER(cool, std::optional<absl::Duration>),
            MEMBER(archive, std::optional<absl::Duration>),
            MEMBER(expire, std::optional<absl::Duration>),
            MEMBER(present_rules, std::optional<std::string>), MEMBER(of_table, bool),
            MEMBER(provider, std::string), MEMBER(backfill, std::optional<absl::Duration>));
STARTS_WITH(LifecycleWarning, MEMBER(rule, std::string), MEMBER(need, std::string),
            MEMBER(message, std::string));
STARTS_WITH(LifecycleAdvice, MEMBER(provider, std::string), MEMBER(rules, std::string),
            MEMBER(warnings, std::vector<LifecycleWarning>),
            MEMBER(notes, std::vector<std::string>),
            MEMBER(retention, std::optional<absl::Duration>));

// monitor.h
STARTS_WITH(WaitResult, MEMBER(complete, bool), MEMBER(reason, std::string),
            MEMBER(partitions, std::vector<PartitionStatus>),
            MEMBER(warnings, std::vector<std::string>));

// options.h
static_assert(CountFromZero({Latest::kAll, Latest::kFolder, Latest::kFile}));
STARTS_WITH(SourceOptions, MEMBER(url, std::string), MEMBER(options, AdapterOptions),
            MEMBER(layout, std::string), MEMBER(timezone, std::string),
            MEMBER(partitioned_by, PartitionedBy), MEMBER(start, std::string),
            MEMBER(end, std::string), MEMBER(lateness, absl::Duration),
            MEMBER(retention, std::optional<absl::Duration>), MEMBER(sweep, int),
            MEMBER(marker, std::string), MEMBER(manifest, std::string),
            MEMBER(include, std::vector<std::string>), MEMBER(exclude, std::vector<std::string>),
            MEMBER(min_objects, int), MEMBER(sweep_every, std::optional<absl::Duration>),
            MEMBER(layout_policy, std::shared_ptr<const LayoutPolicy>), MEMBER(latest, Latest));

// queue.h
STARTS_WITH(QueueOptions, MEMBER(url, std::string), MEMBER(endpoint, std::string));
STARTS_WITH(QueueMessage, MEMBER(id, std::string), MEMBER(receipt, std::string),
            MEMBER(body, std::string), MEMBER(receive_count, int),
            MEMBER(attributes, std::map<std::string, std::string>));
static_assert(
    std::is_same_v<EventParser,
                   std::function<absl::StatusOr<std::vector<std::string>>(const QueueMessage&)>>);

// record_options.h
static_assert(CountFromZero({ShortRows::kReject, ShortRows::kNull}));
static_assert(CountFromZero({LongRows::kRest, LongRows::kReject}));
STARTS_WITH(CsvOptions, MEMBER(delimiter, std::optional<char>), MEMBER(header, std::optional<bool>),
            MEMBER(names, std::vector<std::string>), MEMBER(skip_lines, std::optional<int>),
            MEMBER(null, std::vector<std::string>), MEMBER(quoting, bool),
            MEMBER(encoding, std::string), MEMBER(decimal_comma, bool),
            MEMBER(escape, std::optional<char>), MEMBER(long_delimiter, std::string),
            MEMBER(skip_footer, std::optional<int>), MEMBER(thousands, std::string),
            MEMBER(short_rows, std::optional<ShortRows>),
            MEMBER(long_rows, std::optional<LongRows>));
STARTS_WITH(JsonOptions, MEMBER(lenient, bool));
static_assert(
    std::is_same_v<Condition, std::map<std::string, std::vector<std::optional<std::string>>>>);
static_assert(CountFromZero({OnMismatch::kReject, OnMismatch::kRest}));
STARTS_WITH(RecordOptions, MEMBER(format, std::string), MEMBER(path, std::string),
            MEMBER(csv, CsvOptions), MEMBER(id, std::vector<std::string>),
            MEMBER(time, std::string), MEMBER(time_format, std::string),
            MEMBER(order_by, std::string), MEMBER(columns, std::vector<Column>),
            MEMBER(max_rejected, double), MEMBER(keep_if, std::vector<Condition>),
            MEMBER(drop_if, std::vector<Condition>), MEMBER(omit, std::vector<std::string>),
            MEMBER(rest, bool), MEMBER(hash_key, std::string), MEMBER(on_mismatch, OnMismatch),
            MEMBER(evolve, bool), MEMBER(transform, std::shared_ptr<const Transform>),
            MEMBER(json, JsonOptions), MEMBER(members, std::vector<std::string>));

// registry.h
static_assert(CountFromZero({SchemeRules::kOpaque, SchemeRules::kPath, SchemeRules::kPathOrUrl}));
STARTS_WITH(SchemeRules, MEMBER(target, SchemeRules::Target), MEMBER(holds_ledger, bool));
static_assert(
    std::is_same_v<Registry::QueueFactory, std::function<absl::StatusOr<std::shared_ptr<Queue>>(
                                               const QueueOptions&, const SourceOptions&)>>);

// report.h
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
            MEMBER(stopped, bool), MEMBER(capped, bool), MEMBER(elapsed, absl::Duration),
            MEMBER(sink_warnings, int64_t), MEMBER(records_filtered, int64_t),
            MEMBER(records_erased, int64_t), MEMBER(values_rescued, int64_t));

// retries.h
STARTS_WITH(RetryPolicy, MEMBER(attempts, int), MEMBER(first_delay, absl::Duration),
            MEMBER(max_delay, absl::Duration));
static_assert(requires {
  WithRetries(Any<std::shared_ptr<ObjectStore>>(), Any<RetryPolicy>(),
              Any<std::shared_ptr<Clock>>());
});

// schema.h
static_assert(CountFromZero({Column::kPlain, Column::kSha256, Column::kHmacSha256}));
STARTS_WITH(Column, MEMBER(name, std::string), MEMBER(type, ColumnType), MEMBER(from, std::string),
            MEMBER(from_key, std::string), MEMBER(required, bool), MEMBER(format, std::string),
            MEMBER(hash, Column::Hash), MEMBER(from_document, std::string));

// sink.h
STARTS_WITH(TableSpec, MEMBER(name, std::string), MEMBER(mode, Mode), MEMBER(has_id, bool),
            MEMBER(columns, std::vector<Column>), MEMBER(order_by, std::optional<size_t>),
            MEMBER(memory, size_t), MEMBER(temp_dir, std::string), MEMBER(stop, std::stop_token),
            MEMBER(log, std::function<void(LogEvent)>), MEMBER(threads, int),
            MEMBER(requests, int));
static_assert(std::is_same_v<decltype(Change::notes), int64_t>);
STARTS_WITH(RowQuery, MEMBER(source, std::string), MEMBER(first_partition, std::string),
            MEMBER(last_partition, std::string), MEMBER(id, std::string),
            MEMBER(first_time, absl::Time), MEMBER(end_time, absl::Time));
STARTS_WITH(SinkTraits, MEMBER(merges_by_day, bool), MEMBER(days_by_arrival, bool),
            MEMBER(commits_concurrently, bool), MEMBER(shares_commits, bool));
STARTS_WITH(Widening, MEMBER(timezone, std::string), MEMBER(may_round, bool));

// sink_rules.h
static_assert(std::is_constructible_v<ValueWidener, Column, const ColumnType&, const Widening&>);
STARTS_WITH(SystemColumn, MEMBER(name, std::string_view), MEMBER(kind, ColumnType::Kind));
static_assert(std::is_same_v<decltype(kSystemColumns), const std::array<SystemColumn, 10>>);

// suggest.h
STARTS_WITH(SuggestRequest, MEMBER(url, std::string), MEMBER(options, AdapterOptions),
            MEMBER(name, std::string), MEMBER(sink_url, std::string),
            MEMBER(formats, std::vector<Format>), MEMBER(encoding, std::string));
static_assert(std::is_same_v<decltype(SuggestedFiles::kBaseName), const std::string_view>);
STARTS_WITH(SuggestedFiles, MEMBER(base, Suggestion),
            MEMBER(pipelines, std::map<std::string, Suggestion>));

// testing/layout_conformance.h
STARTS_WITH(LayoutUnderTest, MEMBER(policy, std::shared_ptr<const LayoutPolicy>),
            MEMBER(keys, std::function<std::vector<std::string>(absl::CivilHour)>));

// testing/memory_sink.h
static_assert(std::is_constructible_v<MemorySink, SinkTraits>);

// testing/queue_conformance.h
STARTS_WITH(ScratchQueue, MEMBER(queue, std::shared_ptr<Queue>),
            MEMBER(send, std::function<void(const std::string&)>),
            MEMBER(missing, std::shared_ptr<Queue>));
static_assert(std::is_constructible_v<QueueUnderTest, std::function<ScratchQueue()>>);

// upkeep.h
STARTS_WITH(EraseResult, MEMBER(rows_erased, int64_t));
static_assert(requires {
  Erase(Any<const Pipeline&>(), Any<std::string_view>(), Any<std::span<const std::string>>());
});
STARTS_WITH(RetractResult, MEMBER(partition, std::string), MEMBER(version, std::string),
            MEMBER(rows_removed, int64_t), MEMBER(report, Report),
            MEMBER(others_may_hold_duplicates, bool));
static_assert(requires { Retract(Any<const Pipeline&>(), Any<const std::string&>()); });
STARTS_WITH(MigrateResult::Widened, MEMBER(column, std::string), MEMBER(from, ColumnType),
            MEMBER(to, ColumnType));
STARTS_WITH(MigrateResult, MEMBER(widened, std::vector<MigrateResult::Widened>));
static_assert(requires { Migrate(Any<const Pipeline&>()); });

// watch.h
STARTS_WITH(WatchOptions, MEMBER(run, RunOptions), MEMBER(interval, absl::Duration),
            MEMBER(on_run, std::function<void(const WatchedRun&)>),
            MEMBER(queue, std::shared_ptr<Queue>), MEMBER(events_url, std::string),
            MEMBER(max_messages, int), MEMBER(visibility, absl::Duration),
            MEMBER(parse_event, EventParser));

TEST(ReleasedFunctions, Core) {
  // audit.h
  ExpectFunction<absl::StatusOr<VerifyResult>(const Pipeline&, const DateRange&,
                                              const VerifyOptions&)>(&VerifyWith);

  // cost.h
  ExpectFunction<absl::Duration(Period)>(&LengthInCostModel);
  ExpectFunction<CostSheet(const CostForecast&)>(&DescribeCost);

  // decoder.h
  ExpectMethod<RecordWriter, std::vector<size_t>(std::span<const TypedField>)>(
      &RecordWriter::OfferFields);
  ExpectMethod<RecordWriter, absl::Status(const ColumnRecords&)>(&RecordWriter::AddColumns);
  ExpectMethod<RecordWriter, void(size_t, absl::FunctionRef<void(size_t)>)>(
      &RecordWriter::RunSideBySide);
  ExpectMethod<RecordWriter, void(std::string_view)>(&RecordWriter::Warn);

  // drift.h
  ExpectFunction<std::string_view(FieldDrift::Change)>(&ToString);
  ExpectFunction<absl::StatusOr<Drift>(const PipelineOptions&, Ledger&)>(&ReadDrift);
  ExpectFunction<std::string(const Drift&)>(&ToJson);

  // inspect.h
  ExpectFunction<std::vector<std::string>(std::span<const DayStatus>)>(&ExplainFlags);

  // layout.h
  ExpectFunction<absl::StatusOr<Layout>(std::shared_ptr<const LayoutPolicy>, std::string_view)>(
      &Layout::FromPolicy);
  ExpectMethod<Layout, const LayoutPolicy&() const>(&Layout::policy);

  // layout_policy.h
  ExpectMethod<LayoutPolicy, std::string() const>(&LayoutPolicy::Identity);
  ExpectMethod<LayoutPolicy, Period() const>(&LayoutPolicy::period);
  ExpectMethod<LayoutPolicy, std::optional<LayoutPolicy::Match>(std::string_view) const>(
      &LayoutPolicy::MatchKey);
  ExpectMethod<LayoutPolicy, std::vector<std::string>(absl::CivilHour, absl::CivilHour,
                                                      LayoutPolicy::ListFolders) const>(
      &LayoutPolicy::Roots);
  ExpectMethod<LayoutPolicy, std::optional<std::string>(std::string_view, absl::CivilHour) const>(
      &LayoutPolicy::Prefix);
  ExpectMethod<LayoutPolicy, bool() const>(&LayoutPolicy::SortsByTime);
  ExpectMethod<LayoutPolicy, bool() const>(&LayoutPolicy::NeedsFullScan);
  ExpectMethod<LayoutPolicy, std::vector<std::pair<std::string, std::string>>(std::string_view)
                                 const>(&LayoutPolicy::Fields);
  ExpectMethod<LayoutPolicy, bool(size_t, std::string_view) const>(&LayoutPolicy::SpellsName);

  // ledger.h
  ExpectMethod<Ledger, absl::Status()>(&Ledger::PurgeReplaced);
  ExpectMethod<Ledger, absl::Status(std::span<const Ledger::Intent>)>(&Ledger::IntendTogether);
  ExpectMethod<Ledger, absl::Status(std::span<const Lease>)>(&Ledger::SettleTogether);

  // lifecycle.h
  ExpectFunction<absl::StatusOr<LifecycleAdvice>(const PipelineOptions&, const LifecycleRequest&,
                                                 absl::Time)>(&AdviseOnLifecycle);
  ExpectFunction<std::string(const LifecycleAdvice&)>(&ToJson);

  // object_store.h
  ExpectMethod<ObjectStore,
               absl::Status(const ObjectInfo&, absl::FunctionRef<absl::Status(std::string_view)>)>(
      &ObjectStore::ReadDecompressed);

  // registry.h
  ExpectMethod<Registry, void(const std::string&, Registry::QueueFactory)>(&Registry::AddQueue);
  ExpectMethod<Registry, void(const std::string&, EventParser)>(&Registry::AddEventParser);
  ExpectMethod<Registry, void(const std::string&, SchemeRules)>(&Registry::SetSchemeRules);
  ExpectMethod<Registry, absl::StatusOr<PipelineOptions>(const std::string&) const>(
      &Registry::LoadPipelineFile);
  ExpectMethod<Registry, absl::StatusOr<PipelineOptions>(std::string_view, const std::string&)
                             const>(&Registry::ParsePipelineFile);
  ExpectMethod<Registry, absl::StatusOr<std::shared_ptr<Queue>>(const QueueOptions&,
                                                                const SourceOptions&) const>(
      &Registry::OpenQueue);
  ExpectMethod<Registry, EventParser(const SourceOptions&) const>(&Registry::FindEventParser);

  // retries.h
  ExpectFunction<std::shared_ptr<ObjectStore>(std::shared_ptr<ObjectStore>, RetryPolicy,
                                              std::shared_ptr<Clock>, std::stop_token)>(
      &WithRetries);

  // sink.h
  ExpectMethod<Sink, SinkTraits() const>(&Sink::DeclaredTraits);
  ExpectMethod<Sink, absl::Status(const TableSpec&, int64_t, std::string_view)>(&Sink::AddNote);
  ExpectMethod<Sink, absl::Status(const TableSpec&, int64_t,
                                  absl::FunctionRef<absl::Status(std::string_view)>)>(
      &Sink::ReadNotes);
  ExpectMethod<Sink, absl::StatusOr<int64_t>(const TableSpec&, const RowQuery&,
                                             absl::FunctionRef<bool(const Row&)>)>(
      &Sink::RemoveRows);
  ExpectMethod<Sink, absl::Status(const TableSpec&)>(&Sink::PurgeRemoved);
  ExpectMethod<Sink, absl::StatusOr<std::vector<Column>>(const TableSpec&, const Widening&)>(
      &Sink::WidenColumns);
  ExpectMethod<Sink, absl::Status(std::span<const Change>)>(&Sink::CommitTogether);

  // sink_rules.h
  ExpectFunction<int64_t(int64_t)>(&MarkOfCommit);
  ExpectFunction<absl::StatusOr<bool>(const Change&, int64_t)>(&ShouldApply);
  ExpectFunction<int64_t(int64_t, int64_t)>(&MarkAfterFence);
  ExpectFunction<absl::Status(const Change&, int64_t)>(&CheckNotesAreKnown);
  ExpectFunction<absl::Status(const TableSpec&, size_t, const ColumnType&)>(&CheckWidening);
  ExpectMethod<ValueWidener, absl::StatusOr<Value>(const Value&)>(&ValueWidener::Widen);

  // suggest.h
  ExpectFunction<absl::StatusOr<SuggestedFiles>(ObjectStore&, const SuggestRequest&)>(
      &SuggestPipelines);

  // testing/memory_queue.h
  ExpectMethod<MemoryQueue, void(std::string, std::map<std::string, std::string>)>(
      &MemoryQueue::SendWithAttributes);

  // testing/memory_store.h
  ExpectMethod<MemoryStore, void(std::string_view, absl::Time)>(&MemoryStore::Touch);

  // testing/queue_conformance.h
  ExpectMethod<QueueUnderTest, ScratchQueue() const>(&QueueUnderTest::NewQueue);

  // transform.h
  ExpectMethod<Transform, std::string() const>(&Transform::Version);
  ExpectMethod<Transform, absl::Status(std::string_view, absl::FunctionRef<void(std::string_view)>)
                              const>(&Transform::Apply);

  // upkeep.h
  ExpectFunction<absl::StatusOr<EraseResult>(
      const Pipeline&, std::string_view, std::span<const std::string>, const RunOptions&)>(&Erase);
  ExpectFunction<absl::StatusOr<RetractResult>(const Pipeline&, const std::string&,
                                               const RunOptions&)>(&Retract);
  ExpectFunction<absl::StatusOr<MigrateResult>(const Pipeline&, const RunOptions&)>(&Migrate);
  ExpectFunction<std::string(const EraseResult&)>(&ToJson);
  ExpectFunction<std::string(const RetractResult&)>(&ToJson);
  ExpectFunction<std::string(const MigrateResult&)>(&ToJson);
}

#ifdef PARTINGEST_HAS_AZURE
TEST(ReleasedFunctions, AzureQueue) {
  ExpectFunction<absl::StatusOr<std::shared_ptr<Queue>>(const QueueOptions&, AzureOptions)>(
      &NewAzureQueue);
}
#endif

#ifdef PARTINGEST_HAS_DELTA
STARTS_WITH(DeltaOptions, MEMBER(compact_after, int), MEMBER(clock, std::shared_ptr<Clock>),
            MEMBER(deletion_vectors, bool), MEMBER(days_by_arrival, bool));
#endif

#ifdef PARTINGEST_HAS_ICEBERG
static_assert(requires { OpenIcebergSink(Any<const SinkOptions&>(), Any<const Registry&>()); });

TEST(ReleasedFunctions, Iceberg) {
  ExpectFunction<absl::StatusOr<std::shared_ptr<LakeSink>>(
      const SinkOptions&, const Registry&, std::shared_ptr<Clock>)>(&OpenIcebergSink);
  ExpectFunction<void(Registry&)>(&RegisterIceberg);
}
#endif

#ifdef PARTINGEST_HAS_DELTA
TEST(ReleasedFunctions, Lake) {
  ExpectMethod<LakeSink, absl::StatusOr<CompactResult>(const CompactOptions&)>(&LakeSink::Compact);
  ExpectMethod<LakeSink, absl::StatusOr<VacuumResult>(const VacuumOptions&)>(&LakeSink::Vacuum);
}
#endif

#ifdef PARTINGEST_HAS_ORC
TEST(ReleasedFunctions, Orc) { ExpectFunction<Format()>(&OrcFormat); }
#endif

#ifdef PARTINGEST_HAS_PUBSUB
STARTS_WITH(PubSubOptions, MEMBER(subscription, std::string), MEMBER(endpoint, std::string),
            MEMBER(credentials_file, std::string), MEMBER(stall_timeout, absl::Duration));

TEST(ReleasedFunctions, PubSub) {
  ExpectFunction<absl::StatusOr<std::shared_ptr<Queue>>(PubSubOptions)>(&NewPubSubQueue);
  ExpectFunction<void(Registry&)>(&RegisterPubSub);
}
#endif

#ifdef PARTINGEST_HAS_S3
STARTS_WITH(S3Options, MEMBER(bucket, std::string), MEMBER(root, std::string),
            MEMBER(requester_pays, bool), MEMBER(region, std::string),
            MEMBER(endpoint, std::string), MEMBER(profile, std::string), MEMBER(anonymous, bool),
            MEMBER(role_arn, std::string), MEMBER(external_id, std::string),
            MEMBER(role_session_name, std::string), MEMBER(sts_endpoint, std::string),
            MEMBER(connect_timeout, absl::Duration), MEMBER(stall_timeout, absl::Duration),
            MEMBER(virtual_hosted, bool));
#endif

#ifdef PARTINGEST_HAS_SFTP
TEST(ReleasedFunctions, Sftp) {
  ExpectFunction<absl::StatusOr<std::shared_ptr<ObjectStore>>(
      std::string_view, const AdapterOptions&)>(&NewSftpStore);
  ExpectFunction<void(Registry&)>(&RegisterSftp);
}
#endif

#ifdef PARTINGEST_HAS_XLSX
TEST(ReleasedFunctions, Xlsx) { ExpectFunction<Format()>(&XlsxFormat); }
#endif

}  // namespace partingest::testing::declarations
