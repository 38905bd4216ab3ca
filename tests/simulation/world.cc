#include "simulation/world.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/testing/memory_sink.h"
#include "partingest/watch.h"
#include "simulation/worker_queue.h"
#include "state/ledger_view.h"

namespace partingest::simulation {
namespace {

constexpr const char* kName = "events";
constexpr absl::Time kStart = absl::FromUnixSeconds(1'785'672'000);  // Noon of the last day.

constexpr int kMostPagesInASweep = 6;

PipelineOptions OptionsFor(Shape shape, Closing closing) {
  PipelineOptions options{.name = kName};
  options.source = {.layout = "{YYYY}-{MM}-{DD}/", .start = kFirstDay, .end = kLastDay};
  options.source.lateness = absl::Hours(30 * 24);
  options.source.sweep = 0;
  if (closing == Closing::kByMarker) options.source.marker = "_SUCCESS";
  if (closing == Closing::kByManifestOfNames || closing == Closing::kByManifestOfSizes) {
    options.source.manifest = "manifest";
  }
  options.records.format = "json";
  options.records.hash_key = "a key for erasures";
  options.records.columns = {{"sequence", {ColumnType::kInt64}}, {"payload"}};
  if (shape.has_id) options.records.id = {"id"};
  if (shape.ordered) options.records.order_by = "sequence";
  options.sink.mode = shape.mode;
  options.limits.requests = 1;
  options.limits.threads = 1;
  return options;
}

testing::StoredChange CopyOf(const Change& change) {
  testing::StoredChange copy(change.table, std::string(change.source),
                             std::string(change.partition), change.commit);
  copy.notes = change.notes;
  copy.objects.assign(change.objects.begin(), change.objects.end());
  copy.end_of_scan = change.ForEachRow([&](const Row& row) {
    copy.Add(testing::CopyRow(change.table, row));
    return absl::OkStatus();
  });
  return copy;
}

}  // namespace

Storage InMemory() {
  return {[ledger = std::make_shared<testing::MemoryLedger>()] { return ledger->Connect(); },
          std::make_shared<testing::MemorySink>()};
}

// One worker's connection to the table.
class World::WorkerSink final : public Sink {
 public:
  explicit WorkerSink(World& world) : world_(world), sink_(*world.storage_.sink) {}

  void DelayNextCommit() { delay_ = true; }

  absl::Status Commit(const Change& change) override {
    if (!std::exchange(delay_, false)) return world_.Land(change);
    world_.in_flight_.push_back(CopyOf(change));
    return absl::UnavailableError("timed out");
  }
  SinkTraits DeclaredTraits() const override { return world_.traits_; }
  absl::Status CommitTogether(std::span<const Change> changes) override {
    if (world_.marks_ != Marks::kKept) return Sink::CommitTogether(changes);
    if (!std::exchange(delay_, false)) return world_.LandTogether(changes);
    for (const Change& change : changes) world_.in_flight_.push_back(CopyOf(change));
    return absl::UnavailableError("timed out");
  }
  absl::StatusOr<std::string> Open(const TableSpec& table, bool create) override {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string identity, sink_.Open(table, create));
    return world_.marks_ == Marks::kNone ? "" : identity;
  }
  absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                               std::string_view partition) override {
    return sink_.Mark(table, source, partition);
  }
  absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    return sink_.Fence(table, source, partition, commit);
  }
  absl::Status Read(const TableSpec& table, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    return sink_.Read(table, query, visit);
  }
  absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note) override {
    return sink_.AddNote(table, number, note);
  }
  absl::Status ReadNotes(const TableSpec& table, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override {
    return sink_.ReadNotes(table, first, visit);
  }
  absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override {
    return sink_.RemoveRows(table, query, selects);
  }

 private:
  World& world_;
  Sink& sink_;
  bool delay_ = false;
};

// One process, whose every call meets the fate that its script gives it.
class World::Worker {
 public:
  Worker(World& world, Script script)
      : world_(world), script_(std::move(script)), sink_(std::make_shared<WorkerSink>(world)) {}

  testing::FaultHook hook() {
    return [this](const testing::Call& call) { return Meet(call); };
  }

  absl::StatusOr<Pipeline> Connect() {
    // Runs are forced, so that refusal shows only as its warning.
    const auto log = [&world = world_](const LogEvent& event) {
      for (const auto& [name, text] : event.fields) {
        if (text.starts_with("the table was replaced or restored")) world.erasure_missed_ = true;
      }
    };
    return Pipeline::Create(world_.options_, WithFaults(world_.store_, hook()),
                            WithFaults(world_.storage_.connect_ledger(), hook()),
                            WithFaults(sink_, hook()), {.clock = world_.clock_, .log = log});
  }

 private:
  bool IsDenied(const testing::Call& call) const {
    const std::string& day = world_.denied_;
    return call.operation.starts_with("ObjectStore::") && !day.empty() && !call.subject.empty() &&
           (call.subject.starts_with(day) || day.starts_with(call.subject));
  }

  absl::Status Meet(const testing::Call& call) {
    const Fault fault = script_ && !crashed_ ? script_(call) : Fault::kNone;
    crashed_ = crashed_ || fault == Fault::kCrash;
    if (crashed_) return absl::InternalError("crashed");
    if (IsDenied(call)) return absl::PermissionDeniedError("denied");
    if (fault == Fault::kInFlight && call.operation == "Sink::Commit" &&
        call.moment == testing::Call::kBefore) {
      sink_->DelayNextCommit();
    }
    return fault == Fault::kError ? absl::UnavailableError("injected") : absl::OkStatus();
  }

  World& world_;
  const Script script_;
  const std::shared_ptr<WorkerSink> sink_;
  bool crashed_ = false;
};

World::World(Shape shape, Storage storage, Marks marks, Closing closing, bool store_seeks)
    : storage_(std::move(storage)),
      marks_(marks),
      closing_(closing),
      options_(OptionsFor(shape, closing)),
      table_{.name = kName,
             .mode = shape.mode,
             .has_id = shape.has_id,
             .columns = options_.records.columns},
      store_(std::make_shared<testing::MemoryStore>(
          testing::MemoryStoreOptions{.page_size = 2, .unordered = !store_seeks})),
      clock_(std::make_shared<testing::FakeClock>(kStart)),
      queue_(clock_, {.duplicates = true, .reversed = true}),
      model_(shape, storage_.merges_by_day) {}

void World::Put(const std::string& key, const Content& content, absl::Duration skew) {
  model_.Write(store_->Put(key, content.Bytes(), clock_->Now() + skew), content);
  Announce(key);
}

void World::Touch(const std::string& key) {
  const auto found = model_.keys().find(key);
  if (found == model_.keys().end() || found->second.deleted()) return;
  clock_->Advance(absl::Seconds(1));
  store_->Touch(key, clock_->Now());
  model_.Write(store_->Stat(key).value(), found->second.contents.at(found->second.current));
  Announce(key);
}

void World::Announce(const std::string& key) {
  queue_.Send(R"({"Records":[{"s3":{"bucket":{"name":"vendor"},"object":{"key":")" + key +
              R"("}}}]})");
  WriteManifests();
}

void World::Delete(const std::string& key) {
  if (!model_.keys().contains(key)) return;
  store_->Remove(key);
  model_.Delete(key);
  WriteManifests();
}

void World::WriteManifests() {
  if (!closed_ || options_.source.manifest.empty()) return;
  for (const std::string day : {kFirstDay, kLastDay}) {
    std::string text = "# name, size\n";
    for (const auto& [name, key] : model_.keys()) {
      if (key.deleted() || PartitionOf(name) != day) continue;
      text += name.substr(day.size() + 1);
      if (closing_ == Closing::kByManifestOfSizes) {
        text += fmt::format(" {}", store_->Stat(name)->size);
      }
      text += '\n';
    }
    store_->Put(day + "/" + options_.source.manifest, text, clock_->Now());
  }
}

absl::StatusOr<Report> World::Run(const Script& script, const std::vector<std::string>& keys) {
  Worker worker(*this, script);
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, worker.Connect());
  // The producer shrinks partitions at will.
  const RunOptions run{.force = true};
  return keys.empty() ? pipeline.Run(run) : pipeline.Ingest(keys, run);
}

absl::Status World::OnNewWorker(const Script& script,
                                absl::FunctionRef<absl::Status(const Pipeline&)> call) {
  Worker worker(*this, script);
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, worker.Connect());
  return call(pipeline);
}

absl::Status World::Watch(const Script& script) {
  Worker worker(*this, script);
  PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, worker.Connect());
  const auto queue = std::make_shared<WorkerQueue>(queue_, worker.hook());
  return partingest::Watch(pipeline, {.run = {.stop = queue->dry(), .force = true},
                                      .interval = absl::Hours(24),
                                      .queue = queue,
                                      .events_url = "s3://vendor/"})
      .status();
}

void World::Deny(const std::string& day) {
  denied_ = day;
  if (day.empty()) clock_->Advance(absl::Hours(24));
}

absl::Status World::CatchUpBesideDenial() {
  const std::string other = denied_ == kFirstDay ? kLastDay : kFirstDay;
  // With no byte that can be read anywhere, it is an outage.
  const bool readable = std::ranges::any_of(model_.keys(), [&](const auto& entry) {
    return entry.first.starts_with(other) && !entry.second.deleted() &&
           store_->Stat(entry.first)->size > 0;
  });
  if (!readable) return absl::OkStatus();
  clock_->Advance(absl::Hours(24));
  PARTINGEST_RETURN_IF_ERROR(RunAndResend().status());
  return model_.CheckUpToDate(other);
}

void World::ChangeSettings(int which) {
  SourceOptions& source = options_.source;
  if (which % 4 == 0) source.url += "s3://moved/";
  if (which % 4 == 1) source.exclude.push_back(fmt::format("*.{}", source.exclude.size()));
  if (which % 4 == 2) source.timezone = source.timezone == "UTC" ? "Europe/Berlin" : "UTC";
  if (which % 4 == 3) options_.records.max_rejected += 0.001;
}

absl::Status World::TryHarmfulSettings() {
  if (Rows().empty() || marks_ != Marks::kKept) return absl::OkStatus();
  const PipelineOptions good = options_;
  options_.source.layout = "{YYYY}-{DD}-{MM}/";
  options_.source.start = "2026-01-08";
  const absl::Status status = Run().status();
  options_ = good;
  if (absl::IsFailedPrecondition(status)) return absl::OkStatus();
  return absl::InternalError("a layout that moves loaded keys gave " + status.ToString());
}

void World::ExpireLeases() { clock_->Advance(options_.limits.lease + absl::Seconds(1)); }

void World::Close() {
  closed_ = true;
  if (closing_ == Closing::kByClock) return clock_->Advance(2 * options_.source.lateness);
  if (closing_ != Closing::kByMarker) return WriteManifests();
  for (const std::string day : {kFirstDay, kLastDay}) {
    store_->Put(day + "/" + options_.source.marker, "", clock_->Now());
  }
}

absl::Status World::Land(const Change& change) {
  Sink& sink = *storage_.sink;
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark,
                              sink.Mark(change.table, change.source, change.partition));
  Change sent = change;
  if (marks_ == Marks::kIgnored && mark >= 2 * change.commit) sent.commit = mark / 2 + 1;
  PARTINGEST_RETURN_IF_ERROR(sink.Commit(sent));
  if (mark != 2 * sent.commit) model_.Land(sent);
  return absl::OkStatus();
}

// The marks say which of them landed.
absl::Status World::LandTogether(std::span<const Change> changes) {
  Sink& sink = *storage_.sink;
  const auto has_landed = [&](const Change& change) {
    return sink.Mark(change.table, change.source, change.partition).value() == 2 * change.commit;
  };
  std::vector<const Change*> fresh;
  for (const Change& change : changes) {
    if (!has_landed(change)) fresh.push_back(&change);
  }
  absl::Status status = sink.CommitTogether(changes);
  for (const Change* const change : fresh) {
    if (has_landed(*change)) model_.Land(*change);
  }
  return status;
}

void World::LandInFlight() {
  for (; !in_flight_.empty(); in_flight_.pop_back()) {
    const testing::StoredChange& late = in_flight_.back();
    // Nobody is waiting for the answer.
    Land({late.table, late.source, late.partition, late.commit, late.objects, late, late.notes})
        .IgnoreError();
  }
}

std::vector<std::string> World::Rows() const {
  std::vector<std::string> rows;
  const absl::Status read = storage_.sink->Read(table_, {}, [&](const Row& row) {
    rows.push_back(Describe(row));
    return absl::OkStatus();
  });
  if (!read.ok() && !absl::IsNotFound(read)) rows.push_back(read.ToString());
  std::ranges::sort(rows);
  return rows;
}

absl::Status World::CheckTable() const {
  if (erasure_missed_) return absl::InternalError("a worker took an erasure for lost");
  std::vector<std::string> rows = Rows();
  std::vector<std::string> expected = model_.Rows();
  PARTINGEST_RETURN_IF_ERROR(SetErasedAside(rows, expected));
  if (rows != expected) {
    return absl::InternalError(fmt::format("the table holds\n{}\nand the model\n{}",
                                           fmt::join(rows, "\n"), fmt::join(expected, "\n")));
  }
  if (marks_ != Marks::kKept) return absl::OkStatus();
  PARTINGEST_RETURN_IF_ERROR(model_.CheckExactlyOnce());
  return CheckQueue();
}

absl::Status World::CheckQueue() const {
  // There an event is settled by a neighbour's failure too, and a routine run then takes over.
  if (table_.mode == Mode::kReplace) return absl::OkStatus();
  std::string events;
  for (const QueueMessage& message : queue_.Remaining()) events += message.body;
  for (const auto& [name, key] : model_.keys()) {
    if (key.deleted() || key.corrupt() || key.landed == key.current) continue;
    if (events.find(name) == std::string::npos) {
      return absl::InternalError("the event of " + name + " was deleted before it landed");
    }
  }
  return absl::OkStatus();
}

absl::Status World::CheckLedger() const {
  const std::shared_ptr<Ledger> ledger = storage_.connect_ledger();
  for (const auto& [name, key] : model_.keys()) {
    if (key.deleted() || model_.IsBlocked(name)) continue;
    const Content& content = key.contents.at(key.current);
    const std::vector<std::string_view> keys = {name};
    PARTINGEST_ASSIGN_OR_RETURN(const auto found,
                                ledger->FindObjects(kName, PartitionOf(name), keys));
    PARTINGEST_ASSIGN_OR_RETURN(const auto rejects,
                                ledger->ListRejects(kName, {PartitionOf(name)}));
    if (!found[0] || found[0]->version != key.current || found[0]->state != ObjectState::kLoaded ||
        std::ranges::count(rejects, name, &Reject::key) != (content.has_reject ? 1 : 0)) {
      return absl::InternalError("the ledger is wrong about " + name);
    }
  }
  return absl::OkStatus();
}

// A failure stands even after its object is gone, so the producer is asked to send that again.
absl::StatusOr<Report> World::RunAndResend() {
  PARTINGEST_ASSIGN_OR_RETURN(const Report report, Run());
  bool resent = false;
  for (const Failure& failure : report.failures) {
    const auto key = model_.keys().find(failure.key);
    if (key == model_.keys().end() || !key->second.deleted()) continue;
    Put(failure.key, {});
    resent = true;
  }
  return resent ? Run() : report;
}

absl::Status World::CatchUp() {
  PARTINGEST_ASSIGN_OR_RETURN(const Report report, RunAndResend());
  const bool blocked = std::ranges::any_of(
      model_.keys(), [&](const auto& entry) { return model_.IsBlocked(entry.first); });
  if (report.failures.empty() == blocked || !report.partitions_busy.empty()) {
    return absl::InternalError("the report is wrong: " + ToJson(report));
  }
  LandInFlight();
  PARTINGEST_RETURN_IF_ERROR(CheckTable());
  PARTINGEST_RETURN_IF_ERROR(model_.CheckUpToDate());
  if (!finished_) PARTINGEST_RETURN_IF_ERROR(model_.CheckDeletionsLanded());
  return CheckLedger();
}

absl::Status World::SweepUp() {
  const auto done = [&] { return model_.CheckUpToDate().ok() && CheckLedger().ok(); };
  for (int run = 0; run < 2 * kMostPagesInASweep && !done(); ++run) {
    PARTINGEST_RETURN_IF_ERROR(Run().status());
  }
  return model_.CheckUpToDate();
}

absl::Status World::DrainQueue() {
  // Whatever dead workers held comes back, wherever the clock has jumped to.
  clock_->Advance(options_.source.lateness);
  PARTINGEST_RETURN_IF_ERROR(Watch());
  if (!queue_.Remaining().empty()) return absl::InternalError("events are left in the queue");
  return model_.CheckUpToDate();
}

absl::Status World::Finish() {
  clock_->Advance(2 * options_.source.lateness);
  const std::shared_ptr<Ledger> ledger = storage_.connect_ledger();
  const LedgerView view(*ledger, kName);
  PARTINGEST_ASSIGN_OR_RETURN(const auto before, view.Partitions({}));
  PARTINGEST_RETURN_IF_ERROR(CatchUp());
  // A stalled worker may have closed a partition under earlier settings. The sweep or an erasure
  // reopens it late in a run, and the next run lists it.
  for (const PartitionFacts& was : before) {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionFacts now, view.Partition(was.record.label));
    if (was.finished() && !now.finished() && was.summary.scope != now.summary.scope) {
      PARTINGEST_RETURN_IF_ERROR(CatchUp());
    }
  }
  PARTINGEST_ASSIGN_OR_RETURN(const auto unfinished,
                              ledger->ListPartitions(kName, {.unfinished = true}));
  if (!unfinished.empty()) {
    return absl::InternalError(
        fmt::format("{} is not complete: {}", unfinished[0].label, unfinished[0].summary));
  }
  finished_ = true;
  PARTINGEST_ASSIGN_OR_RETURN(const Report report, Run());
  // The sweep may only now come to a manifest that has changed.
  const bool may_read = options_.source.sweep > 0 && !options_.source.manifest.empty();
  if ((may_read || report.bytes_read == 0) && report.commits == 0) return absl::OkStatus();
  return absl::InternalError("a run with nothing new did work: " + ToJson(report));
}

absl::Status World::Expire(const std::vector<std::string>& keys) {
  const std::vector<std::string> rows = Rows();
  for (const std::string& key : keys) store_->Remove(key);
  SetSweep(2 * kMostPagesInASweep);
  PARTINGEST_ASSIGN_OR_RETURN(const Report report, Run());
  if (Rows() == rows && report.failures.empty()) return absl::OkStatus();
  return absl::InternalError("the producer's retention did harm: " + ToJson(report));
}

}  // namespace partingest::simulation
