#include "engine/commit/partition_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "engine/commit/binding.h"
#include "engine/commit/rules.h"
#include "partingest/sink_rules.h"

namespace partingest {
namespace {

// A larger intent goes to the ledger in parts.
constexpr size_t kIntentPartBytes = size_t{2} << 20;
constexpr size_t kObjectsPerCommit = 10'000;
constexpr int kDaysInAUsualCommit = 4;

size_t BytesOf(const ObjectRecord& record) {
  return sizeof record + record.key.size() + record.version.size() + record.reason.size();
}

// Tells the spool and the pool of partitions that a commit is under way, until the result goes.
auto CountCommit(Session& session, size_t bytes) {
  session.reader.space().BeginCommit(bytes);
  ++session.commits;
  return absl::Cleanup([&session, bytes] {
    --session.commits;
    session.reader.space().EndCommit(bytes);
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<PartitionWriter>> PartitionWriter::Open(
    Session& session, const std::string& partition) {
  absl::StatusOr<Lease> lease = session.leases.Acquire(partition);
  if (absl::IsAlreadyExists(lease.status())) {
    return absl::AbortedError("partition " + partition + " is leased by another worker");
  }
  PARTINGEST_RETURN_IF_ERROR(lease.status());
  std::unique_ptr<PartitionWriter> writer(new PartitionWriter(session, *std::move(lease)));
  PARTINGEST_RETURN_IF_ERROR(writer->Refresh());
  if (const int64_t pending = writer->facts_.record.pending_commit; pending != 0) {
    PARTINGEST_RETURN_IF_ERROR(writer->Resolve(pending).status());
  }
  return writer;
}

absl::StatusOr<std::unique_ptr<PartitionWriter>> PartitionWriter::Await(
    Session& session, const std::string& partition) {
  const RunContext& context = session.context;
  const absl::Time deadline = context.clock().Now() + context.run().wait;
  while (true) {
    absl::StatusOr<std::unique_ptr<PartitionWriter>> writer = Open(session, partition);
    if (!absl::IsAborted(writer.status()) || context.clock().Now() >= deadline) return writer;
    context.clock().SleepFor(absl::Milliseconds(200), context.control().stop());
    PARTINGEST_RETURN_IF_ERROR(context.control().CheckStop());
  }
}

PartitionWriter::PartitionWriter(Session& session, Lease lease)
    : session_(session),
      spec_(session.context.spec()),
      ledger_(session.context.ledger()),
      lease_(std::move(lease)) {
  FollowRules();
}

void PartitionWriter::FollowRules() {
  ruled_ = session_.context.ruled_spec();
  batches_.emplace(ruled_->table, spec_.memory.reload / session_.sink.commits_at_once(), [this] {
    session_.context.log().Pulse();
    return session_.context.control().CheckStop();
  });
}

PartitionWriter::~PartitionWriter() {
  Discard().IgnoreError();  // The next lease resolves what this leaves.
  session_.leases.Release(lease_);
}

absl::Status PartitionWriter::Refresh() {
  PARTINGEST_ASSIGN_OR_RETURN(facts_, session_.context.view().Partition(lease_.partition));
  // A listing under other settings saw other keys, and proves nothing about these.
  if (PartitionSummary& summary = facts_.summary; summary.scope != spec_.scope) {
    summary.scope = spec_.scope;
    summary.closed = summary.had_closed = false;
  }
  // It had closed empty, in a stretch too long to record each period.
  if (facts_.record.summary.empty() && session_.schedule.scope == spec_.scope &&
      session_.schedule.Listed(lease_.partition)) {
    facts_.summary.had_closed = true;
  }
  // Beyond the start and the end nothing is owed.
  const bool owed = spec_.bounds.Holds({.label = lease_.partition});
  facts_.summary.min_objects = owed ? spec_.options.source.min_objects : 0;
  if (spec_.options.source.manifest.empty()) facts_.summary.manifest = {};
  return absl::OkStatus();
}

absl::StatusOr<bool> PartitionWriter::Resolve(int64_t commit) {
  // Without marks nothing is known, and the change is sent again.
  bool landed = false;
  if (session_.marks) {
    // First, because the fence would hide that the table is behind the ledger.
    PARTINGEST_RETURN_IF_ERROR(ReadMark(session_.context, session_.sink, facts_.record).status());
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark, session_.sink.Fence(lease_.partition, commit));
    landed = mark == MarkOfCommit(commit);
  }
  PARTINGEST_RETURN_IF_ERROR(landed ? ledger_.Settle(lease_) : ledger_.Drop(lease_));
  session_.context.log().Write(
      LogEvent::kInfo, landed ? "intent_settled" : "intent_dropped",
      {{"partition", lease_.partition}, {"commit", std::to_string(commit)}});
  PARTINGEST_RETURN_IF_ERROR(Refresh());
  return landed;
}

absl::Status PartitionWriter::AddLoaded(ObjectRecord&& record, ObjectSpool spool) {
  if (objects_.size() < kObjectsPerCommit) {
    batches_->Take(objects_.size(), spool);
  } else {
    // Only a rebuild gets here. Its list of objects needs the memory.
    PARTINGEST_RETURN_IF_ERROR(
        batches_->TakeBundled(objects_.size(), spool, session_.reader.space()));
  }
  objects_.push_back({.key = record.key, .version = record.version, .rank_time = record.rank_time});
  const ChangedObject& object = objects_.back();
  const size_t bytes = BytesOf(record);
  update_.objects.push_back(std::move(record));
  PARTINGEST_RETURN_IF_ERROR(IntendIfLarge(bytes));
  return spool.ForEachReject([&](int64_t row, std::string_view reason, std::string_view raw) {
    update_.rejects.push_back({.key = object.key,
                               .version = object.version,
                               .row = row,
                               .reason = std::string(reason),
                               .raw = std::string(raw)});
    return IntendIfLarge(sizeof(Reject) + object.key.size() + reason.size() + raw.size());
  });
}

absl::Status PartitionWriter::AddFailed(ObjectRecord record) {
  update_bytes_ += BytesOf(record);
  update_.objects.push_back(std::move(record));
  return objects_.empty() ? absl::OkStatus() : IntendIfLarge(0);
}

double PartitionWriter::fullness() const {
  const auto part_of = [](size_t whole, size_t some) {
    return static_cast<double>(some) / static_cast<double>(whole);
  };
  return std::max({part_of(spec_.memory.commit, batches_->bytes()) / stretch(),
                   part_of(kObjectsPerCommit, objects_.size()),
                   part_of(kIntentPartBytes, update_bytes_)});
}

// A sink that keeps rows by day writes a file for each day of each commit. Where rows spread over
// many days, it is cheaper to spill them here than to write and merge all those small files.
int PartitionWriter::stretch() const {
  const SinkTraits& traits = session_.sink.traits();
  if (!traits.merges_by_day || traits.days_by_arrival) return 1;
  return std::max(1, batches_->days() / kDaysInAUsualCommit);
}

absl::Status PartitionWriter::IntendIfLarge(size_t added_bytes) {
  update_bytes_ += added_bytes;
  return update_bytes_ < kIntentPartBytes ? absl::OkStatus() : Intend();
}

void PartitionWriter::Summarize(PartitionSummary summary) {
  summary.changed_at = session_.context.began();
  update_.state = summary.state();
  update_.summary = Encode(summary);
}

absl::Status PartitionWriter::NumberCommit() {
  update_.clear_loaded = spec_.table.mode == Mode::kReplace && !revising_;
  if (commit_ != 0) return absl::OkStatus();
  // A new or restored ledger is behind the sink, and must number above it.
  int64_t mark = 0;
  if (session_.marks) {
    PARTINGEST_ASSIGN_OR_RETURN(mark, ReadMark(session_.context, session_.sink, facts_.record));
  }
  // Workers that were given a ledger each, by mistake, must not choose one number: each would
  // take the other's commit for its own. The clock's microseconds keep them apart.
  const int64_t gap = absl::ToUnixMicros(session_.context.clock().Now()) % 1'000'000;
  commit_ = std::max(facts_.record.last_commit, mark / 2) + 1 + std::abs(gap);
  facts_.record.last_commit = commit_;
  return absl::OkStatus();
}

absl::Status PartitionWriter::Intend() {
  PARTINGEST_RETURN_IF_ERROR(NumberCommit());
  PARTINGEST_RETURN_IF_ERROR(ledger_.Intend(lease_, commit_, update_));
  update_ = {};
  update_bytes_ = 0;
  return absl::OkStatus();
}

absl::Status PartitionWriter::Flush(PartitionSummary summary) {
  if (objects_.empty()) {
    update_bytes_ = 0;
    return Record(std::exchange(update_.objects, {}), summary);
  }
  if (step_ < Step::kIntended && ruled_ != session_.context.ruled_spec()) return RulesChanged();
  const auto counted = CountCommit(session_, batches_->bytes());
  const absl::Cleanup make_room = [this] { Clear(); };
  if (step_ == Step::kMaybeIntended) {
    // The same intent again would add to the first.
    PARTINGEST_RETURN_IF_ERROR(ledger_.Drop(lease_));
    commit_ = 0;
  }
  if (step_ < Step::kIntended) {
    Summarize(std::move(summary));
    PARTINGEST_RETURN_IF_ERROR(Intend());
  }
  return CommitAndSettle();
}

bool PartitionWriter::OfferToShare(const PartitionSummary& summary) {
  // Without marks, a change that is sent again after a shared commit failed could land twice.
  const bool shares = session_.marks && session_.sink.traits().shares_commits;
  if (!shares || objects_.empty() || commit_ != 0 || fullness() > kFullestToShare) return false;
  Summarize(summary);
  // Marks are best read here, where partitions work side by side, unless that means waiting for the
  // last group's commit. A Flush of its own will report a failure.
  return !session_.sink.traits().commits_concurrently || NumberCommit().ok();
}

void PartitionWriter::FlushTogether(Session& session, std::span<PartitionWriter* const> offered) {
  const SpecPtr ruled = session.context.ruled_spec();
  std::vector<PartitionWriter*> writers;
  std::vector<Ledger::Intent> intents;
  std::vector<SinkCalls::Part> parts;
  std::vector<Lease> leases;
  size_t bytes = 0;
  for (PartitionWriter* const writer : offered) {
    if (writer->ruled_ != ruled) continue;
    if (session.context.control().stop().stop_requested() || !writer->NumberCommit().ok()) return;
    writers.push_back(writer);
    intents.push_back({writer->lease_, writer->commit_, writer->update_});
    parts.push_back(writer->part());
    leases.push_back(writer->lease_);
    bytes += writer->batches_->bytes();
  }
  if (writers.size() < 2) return;

  const auto reach = [&](Step step) {
    for (PartitionWriter* const writer : writers) writer->step_ = step;
  };
  const auto went_well = [&](const absl::Status& status) {
    if (status.ok()) return true;
    session.context.log().Write(LogEvent::kInfo, "shared_commit_failed",
                                {{"partitions", std::to_string(writers.size())},
                                 {"error", std::string(internal::Message(status))}});
    return false;
  };
  Ledger& ledger = session.context.ledger();
  {
    const auto counted = CountCommit(session, bytes);
    reach(Step::kMaybeIntended);
    if (!went_well(ledger.IntendTogether(intents))) return;
    reach(Step::kIntended);
    if (!went_well(session.sink.Commit(ruled, parts))) return;
    reach(Step::kCommitted);
    for (PartitionWriter* const writer : writers) writer->batches_->Clear();
  }
  if (went_well(ledger.SettleTogether(leases))) reach(Step::kSettled);
}

absl::Status PartitionWriter::CommitAndSettle() {
  const absl::Status committed = step_ < Step::kCommitted
                                     ? session_.sink.Commit(ruled_, std::array{part()})
                                     : absl::OkStatus();
  if (committed.ok()) {
    if (!settled()) PARTINGEST_RETURN_IF_ERROR(ledger_.Settle(lease_));
    PARTINGEST_RETURN_IF_ERROR(Refresh());
  } else {
    const absl::StatusOr<bool> landed = Resolve(commit_);
    if (absl::IsAborted(landed.status())) return landed.status();
    if (landed.ok() && !*landed && absl::IsAborted(committed)) {
      PARTINGEST_RETURN_IF_ERROR(ReadRules(session_.context, session_.sink));
      if (ruled_ != session_.context.ruled_spec()) return RulesChanged();
    }
    if (!landed.value_or(false)) {
      commit_dropped_ = landed.ok();
      // The lease is still ours, which the sink's kAborted would deny.
      const absl::StatusCode code =
          absl::IsAborted(committed) ? absl::StatusCode::kUnavailable : committed.code();
      return internal::Annotate({code, committed.message()}, "commit to " + spec_.table.name);
    }
  }
  session_.context.log().Count({.commits = 1});
  session_.context.log().Write(LogEvent::kInfo, "commit",
                               {{"partition", lease_.partition},
                                {"commit", std::to_string(commit_)},
                                {"revision", std::to_string(facts_.record.revision)},
                                {"objects", std::to_string(objects_.size())}});
  return absl::OkStatus();
}

absl::Status PartitionWriter::AddRevised(ObjectRecord record) {
  revising_ = true;
  return IntendIfLarge(BytesOf(update_.objects.emplace_back(std::move(record))));
}

absl::Status PartitionWriter::AddRevised(Reject reject) {
  revising_ = true;
  const Reject& added = update_.rejects.emplace_back(std::move(reject));
  return IntendIfLarge(sizeof added + added.key.size() + added.reason.size());
}

// The fence raises the mark above the intent's number, as a commit would.
absl::Status PartitionWriter::Revise(PartitionSummary summary) {
  revising_ = true;
  Summarize(std::move(summary));
  PARTINGEST_RETURN_IF_ERROR(Intend());
  if (session_.marks)
    PARTINGEST_RETURN_IF_ERROR(session_.sink.Fence(lease_.partition, commit_).status());
  PARTINGEST_RETURN_IF_ERROR(ledger_.Settle(lease_));
  Clear();
  return Refresh();
}

absl::Status PartitionWriter::Discard() {
  const bool intended = commit_ != 0 && step_ < Step::kIntended;
  Clear();
  return intended ? ledger_.Drop(lease_) : absl::OkStatus();
}

void PartitionWriter::Clear() {
  commit_ = 0;
  step_ = Step::kAdding;
  revising_ = false;
  update_ = {};
  update_bytes_ = 0;
  objects_.clear();
  batches_->Clear();
}

absl::Status PartitionWriter::Record(std::vector<ObjectRecord> objects,
                                     const PartitionSummary& summary) {
  const LedgerUpdate update{
      .objects = std::move(objects), .state = summary.state(), .summary = Encode(summary)};
  if (update.objects.empty() && update.summary == facts_.record.summary) return absl::OkStatus();
  PARTINGEST_RETURN_IF_ERROR(ledger_.Record(lease_, update));
  facts_.record.state = update.state;
  facts_.record.summary = update.summary;
  facts_.summary = summary;
  return absl::OkStatus();
}

absl::StatusOr<int64_t> PartitionWriter::RowsInTable() {
  if (!session_.marks) return facts_.summary.rows;
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark,
                              ReadMark(session_.context, session_.sink, facts_.record));
  if (mark == MarkOfCommit(facts_.record.settled_commit)) return facts_.summary.rows;
  // The table may hold a rebuild that this ledger never saw.
  int64_t rows = 0;
  const RowQuery query{.source = lease_.pipeline,
                       .first_partition = lease_.partition,
                       .last_partition = lease_.partition};
  const absl::Status read = session_.sink.Read(query, [&](const Row&) {
    ++rows;
    return absl::OkStatus();
  });
  if (absl::IsUnimplemented(read)) return facts_.summary.rows;
  PARTINGEST_RETURN_IF_ERROR(read);
  return rows;
}

}  // namespace partingest
