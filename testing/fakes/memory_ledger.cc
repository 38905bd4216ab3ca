#include "partingest/testing/memory_ledger.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <mutex>
#include <ranges>
#include <set>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest::testing {
namespace {

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

struct PartitionFacts {
  PartitionRecord record;
  ByName<ObjectRecord> objects;
  std::map<std::pair<std::string, int64_t>, Reject> rejects;
  LedgerUpdate intent;

  // The latest lease. The token is 0 once it is released, the holder null once that is gone.
  int64_t token = 0;
  const Ledger* holder = nullptr;
  absl::Time expires;
};

struct PipelineFacts {
  ByName<PartitionFacts> partitions;
  // Each one's negated revision and label, so the latest comes first.
  std::set<std::pair<int64_t, std::string>> by_revision;
  ByName<std::string> notes;
  int64_t last_revision = 0;
  int64_t last_token = 0;
};

absl::Time WholeMicros(absl::Time time) { return absl::FromUnixMicros(absl::ToUnixMicros(time)); }

void EraseRejects(const std::string& key, PartitionFacts& facts) {
  using Rows = std::numeric_limits<int64_t>;
  facts.rejects.erase(facts.rejects.lower_bound({key, Rows::min()}),
                      facts.rejects.upper_bound({key, Rows::max()}));
}

void ApplyUpdate(const LedgerUpdate& update, PartitionFacts& facts) {
  if (update.clear_loaded) {
    const auto loaded = [](const auto& entry) {
      return entry.second.state == ObjectState::kLoaded;
    };
    for (const auto& entry : facts.objects) {
      if (loaded(entry)) EraseRejects(entry.first, facts);
    }
    std::erase_if(facts.objects, loaded);
  }
  for (const ObjectRecord& object : update.objects) {
    EraseRejects(object.key, facts);
    ObjectRecord& stored = facts.objects[object.key] = object;
    stored.modified = WholeMicros(object.modified);
    stored.rank_time = WholeMicros(object.rank_time);
  }
  for (const Reject& reject : update.rejects) facts.rejects[{reject.key, reject.row}] = reject;
  facts.record.state = update.state;
  facts.record.summary = update.summary;
}

void ClearIntent(PartitionFacts& facts) {
  facts.intent = {};
  facts.record.pending_commit = 0;
}

bool Selects(const PartitionQuery& query, const PartitionRecord& record) {
  const bool finished = record.pending_commit == 0 && (record.state == PartitionState::kComplete ||
                                                       record.state == PartitionState::kEmpty);
  return record.label >= query.first && (query.last.empty() || record.label <= query.last) &&
         !(query.unfinished && finished);
}

bool Selects(const ObjectQuery& query, const ObjectRecord& object) {
  if (query.filter == ObjectQuery::kFailed) return IsFailure(object.state);
  return query.filter == ObjectQuery::kAll || object.rejects > 0;
}

absl::Status IntentIsPending(const PartitionRecord& record) {
  return absl::FailedPreconditionError(fmt::format("partition {}: settle or drop commit {} first",
                                                   record.label, record.pending_commit));
}

}  // namespace

struct MemoryLedger::Storage {
  PipelineFacts& Of(std::string_view pipeline) { return pipelines[std::string(pipeline)]; }

  PartitionFacts* Find(std::string_view pipeline, std::string_view partition) {
    auto& partitions = Of(pipeline).partitions;
    const auto found = partitions.find(partition);
    return found == partitions.end() ? nullptr : &found->second;
  }

  absl::StatusOr<PartitionFacts*> Leased(const Lease& lease) {
    PartitionFacts* facts = Find(lease.pipeline, lease.partition);
    if (facts != nullptr && facts->token != 0 && facts->token == lease.token) return facts;
    return absl::AbortedError(fmt::format("the lease on partition {} has ended", lease.partition));
  }

  void Abandon(const Ledger* holder) {
    for (auto& [name, pipeline] : pipelines) {
      for (auto& [label, facts] : pipeline.partitions) {
        if (facts.holder == holder) facts.holder = nullptr;
      }
    }
  }

  std::mutex mutex;
  ByName<PipelineFacts> pipelines;
};

MemoryLedger::MemoryLedger() : storage_(std::make_shared<Storage>()) {}

MemoryLedger::~MemoryLedger() {
  const std::scoped_lock lock(storage_->mutex);
  storage_->Abandon(this);
}

std::shared_ptr<MemoryLedger> MemoryLedger::Connect() const {
  auto handle = std::make_shared<MemoryLedger>();
  handle->storage_ = storage_;
  return handle;
}

std::shared_ptr<MemoryLedger> MemoryLedger::Clone() const {
  auto copy = std::make_shared<MemoryLedger>();
  const std::scoped_lock lock(storage_->mutex);
  copy->storage_->pipelines = storage_->pipelines;
  for (auto& [name, pipeline] : copy->storage_->pipelines) {
    for (auto& [label, facts] : pipeline.partitions) facts.holder = nullptr;
  }
  return copy;
}

absl::StatusOr<Lease> MemoryLedger::Acquire(std::string_view pipeline, std::string_view partition,
                                            absl::Time now, absl::Time expires) {
  const std::scoped_lock lock(storage_->mutex);
  PipelineFacts& owner = storage_->Of(pipeline);
  PartitionFacts& facts = owner.partitions[std::string(partition)];
  if (facts.holder != nullptr && now < facts.expires) {
    return absl::AlreadyExistsError(fmt::format("partition {} is leased", partition));
  }
  facts.record.label = partition;
  owner.by_revision.emplace(-facts.record.revision, partition);
  facts.token = ++owner.last_token;
  facts.holder = this;
  facts.expires = expires;
  return Lease{std::string(pipeline), std::string(partition), facts.token};
}

absl::Status MemoryLedger::Release(const Lease& lease) {
  const std::scoped_lock lock(storage_->mutex);
  if (const auto facts = storage_->Leased(lease); facts.ok()) {
    (*facts)->token = 0;
    (*facts)->holder = nullptr;
  }
  return absl::OkStatus();
}

absl::Status MemoryLedger::Renew(const Lease& lease, absl::Time expires) {
  const std::scoped_lock lock(storage_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(PartitionFacts* const facts, storage_->Leased(lease));
  facts->expires = expires;
  return absl::OkStatus();
}

absl::Status MemoryLedger::Record(const Lease& lease, const LedgerUpdate& update) {
  const std::scoped_lock lock(storage_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(PartitionFacts* const facts, storage_->Leased(lease));
  if (facts->record.pending_commit != 0) return IntentIsPending(facts->record);
  ApplyUpdate(update, *facts);
  return absl::OkStatus();
}

absl::Status MemoryLedger::Intend(const Lease& lease, int64_t commit, const LedgerUpdate& update) {
  const std::scoped_lock lock(storage_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(PartitionFacts* const facts, storage_->Leased(lease));
  PartitionRecord& record = facts->record;
  if (record.pending_commit != 0 && record.pending_commit != commit) return IntentIsPending(record);
  if (record.pending_commit == 0 && commit <= record.last_commit) {
    return absl::FailedPreconditionError(fmt::format("partition {}: commit {} is not above {}",
                                                     record.label, commit, record.last_commit));
  }
  record.last_commit = record.pending_commit = commit;
  LedgerUpdate& intent = facts->intent;
  intent.clear_loaded |= update.clear_loaded;
  intent.objects.insert(intent.objects.end(), update.objects.begin(), update.objects.end());
  intent.rejects.insert(intent.rejects.end(), update.rejects.begin(), update.rejects.end());
  intent.state = update.state;
  intent.summary = update.summary;
  return absl::OkStatus();
}

absl::Status MemoryLedger::Settle(const Lease& lease) {
  const std::scoped_lock lock(storage_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(PartitionFacts* const facts, storage_->Leased(lease));
  if (facts->record.pending_commit == 0) return absl::OkStatus();
  ApplyUpdate(facts->intent, *facts);
  facts->record.settled_commit = facts->record.pending_commit;
  PipelineFacts& owner = storage_->Of(lease.pipeline);
  owner.by_revision.erase({-facts->record.revision, lease.partition});
  facts->record.revision = ++owner.last_revision;
  owner.by_revision.emplace(-facts->record.revision, lease.partition);
  ClearIntent(*facts);
  return absl::OkStatus();
}

absl::Status MemoryLedger::Drop(const Lease& lease) {
  const std::scoped_lock lock(storage_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(PartitionFacts* const facts, storage_->Leased(lease));
  ClearIntent(*facts);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<PartitionRecord>> MemoryLedger::ListPartitions(
    std::string_view pipeline, const PartitionQuery& query) {
  const std::scoped_lock lock(storage_->mutex);
  const PipelineFacts& owner = storage_->Of(pipeline);
  std::vector<PartitionRecord> records;
  const auto full = [&] { return query.limit != 0 && records.size() == query.limit; };
  if (query.revised_after) {
    for (const auto& [_, label] : owner.by_revision) {
      const PartitionRecord& record = owner.partitions.at(label).record;
      if (full() || record.revision <= *query.revised_after) break;
      if (Selects(query, record)) records.push_back(record);
    }
    return records;
  }
  for (const auto& [label, facts] :
       std::ranges::subrange(owner.partitions.lower_bound(query.first), owner.partitions.end())) {
    if (full() || (!query.last.empty() && label > query.last)) break;
    if (Selects(query, facts.record)) records.push_back(facts.record);
  }
  return records;
}

absl::StatusOr<std::vector<std::optional<ObjectRecord>>> MemoryLedger::FindObjects(
    std::string_view pipeline, std::string_view partition, std::span<const std::string_view> keys) {
  const std::scoped_lock lock(storage_->mutex);
  std::vector<std::optional<ObjectRecord>> answers(keys.size());
  const PartitionFacts* facts = storage_->Find(pipeline, partition);
  if (facts == nullptr) return answers;
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto found = facts->objects.find(keys[i]);
    if (found != facts->objects.end()) answers[i] = found->second;
  }
  return answers;
}

absl::StatusOr<std::vector<ObjectRecord>> MemoryLedger::ListObjects(std::string_view pipeline,
                                                                    const ObjectQuery& query) {
  const std::scoped_lock lock(storage_->mutex);
  std::vector<ObjectRecord> objects;
  const PartitionFacts* facts = storage_->Find(pipeline, query.partition);
  if (facts == nullptr) return objects;
  for (auto next = facts->objects.upper_bound(query.after_key);
       next != facts->objects.end() && objects.size() < query.limit; ++next) {
    if (Selects(query, next->second)) objects.push_back(next->second);
  }
  return objects;
}

absl::StatusOr<std::vector<Reject>> MemoryLedger::ListRejects(std::string_view pipeline,
                                                              const RejectQuery& query) {
  const std::scoped_lock lock(storage_->mutex);
  std::vector<Reject> rejects;
  const PartitionFacts* facts = storage_->Find(pipeline, query.partition);
  if (facts == nullptr) return rejects;
  for (auto next = facts->rejects.upper_bound({query.after_key, query.after_row});
       next != facts->rejects.end() && rejects.size() < query.limit; ++next) {
    rejects.push_back(next->second);
  }
  return rejects;
}

absl::StatusOr<std::map<std::string, std::string>> MemoryLedger::GetNotes(std::string_view pipeline,
                                                                          std::string_view prefix) {
  const std::scoped_lock lock(storage_->mutex);
  const auto& notes = storage_->Of(pipeline).notes;
  std::map<std::string, std::string> found;
  for (auto next = notes.lower_bound(prefix);
       next != notes.end() && next->first.starts_with(prefix); ++next) {
    found.insert(*next);
  }
  return found;
}

absl::Status MemoryLedger::SwapNote(std::string_view pipeline, std::string_view name,
                                    std::string_view expected, std::string_view value) {
  const std::scoped_lock lock(storage_->mutex);
  auto& notes = storage_->Of(pipeline).notes;
  const auto found = notes.find(name);
  if (expected != (found == notes.end() ? std::string_view() : found->second)) {
    return absl::AbortedError(fmt::format("note {} has changed", name));
  }
  if (found != notes.end()) notes.erase(found);
  if (!value.empty()) notes.emplace(name, value);
  return absl::OkStatus();
}

absl::Status MemoryLedger::Forget(std::string_view pipeline) {
  const std::scoped_lock lock(storage_->mutex);
  PipelineFacts& facts = storage_->Of(pipeline);
  facts.by_revision.clear();
  facts.partitions.clear();
  facts.notes.clear();
  return absl::OkStatus();
}

}  // namespace partingest::testing
