#include "source/reading/object_reader.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <utility>

#include "base/guarded.h"
#include "base/status.h"
#include "base/stop.h"
#include "fmt/format.h"
#include "partingest/errors.h"
#include "source/reading/pinned_bytes.h"
#include "source/reading/ranged_bytes.h"
#include "source/wrappers/fault_judge.h"

namespace partingest {
namespace {

// Puts an object's records into the spool, and judges them as a whole.
class SpoolTarget final : public DecodeTarget {
 public:
  SpoolTarget(const PipelineSpec& spec, const std::stop_token& stop, SpoolSpace& space,
              const Partition& partition, const std::atomic<bool>& abandoned)
      : spec_(spec), stop_(stop), space_(space), partition_(partition), abandoned_(abandoned) {}

  absl::Status Add(const Batch& batch) override {
    if (spec_.options.source.partitioned_by == PartitionedBy::kEvent) CountMisplaced(batch);
    result_.filled.resize(batch.columns.size());
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      result_.filled[i] =
          result_.filled[i] || std::memchr(batch.columns[i].valid, 1, batch.size) != nullptr;
    }
    return Checked(result_.spool.AddBatch(batch, spec_.table, space_));
  }

  absl::Status Reject(int64_t row, std::string_view reason, std::string_view raw) override {
    if (result_.first_reject.empty()) result_.first_reject = fmt::format("row {}: {}", row, reason);
    return Checked(result_.spool.AddReject(row, reason, raw, space_));
  }

  const absl::Status& error() const { return error_; }

  ReadResult Finish(DecodeCounts counts, uint64_t digest) && {
    const int64_t wanted = counts.records - counts.filtered - counts.erased;
    const double allowed = spec_.options.records.max_rejected * static_cast<double>(wanted);
    if (counts.rejects > 1 && static_cast<double>(counts.rejects) > allowed) {
      return {.outcome = ReadResult::kBadContent,
              .reason = fmt::format("{} of {} records are rejects, more than records.max_rejected "
                                    "allows; the first is {}",
                                    counts.rejects, wanted, result_.first_reject),
              .counts = {.fields = std::move(counts.fields)}};
    }
    result_.counts = std::move(counts);
    result_.digest = digest;
    return std::move(result_);
  }

 private:
  void CountMisplaced(const Batch& batch) {
    const int64_t begin = absl::ToUnixMicros(partition_.begin);
    const int64_t end = absl::ToUnixMicros(partition_.end);
    for (size_t row = 0; row < batch.size; ++row) {
      const int64_t time = batch.time.integer(row);
      if (!batch.time.is_null(row) && (time < begin || time >= end)) ++result_.misplaced;
    }
  }

  absl::Status Checked(const absl::Status& status) {
    error_.Update(status);
    error_.Update(abandoned_ ? absl::CancelledError() : CheckStop(stop_));
    return error_;
  }

  const PipelineSpec& spec_;
  const std::stop_token& stop_;
  SpoolSpace& space_;
  const Partition& partition_;
  const std::atomic<bool>& abandoned_;
  ReadResult result_;
  absl::Status error_;
};

// By its version, or by its bytes once `digest` is known.
bool IsRetracted(const TableRules& rules, const ObjectInfo& object, uint64_t digest = 0) {
  const auto [first, end] = rules.retracted.equal_range(object.key);
  return std::any_of(first, end, [&](const auto& entry) {
    return entry.second.version == object.version || (digest != 0 && entry.second.digest == digest);
  });
}

}  // namespace

struct ObjectReader::Job {
  SpecPtr spec;
  ObjectInfo object;
  Partition partition;
  int64_t order = 0;
  bool replaces = false;
  size_t head_size = 0;
  std::unique_ptr<VersionReader> version;
  std::string head;
  std::atomic<bool> abandoned = false;
  std::promise<absl::StatusOr<ReadResult>> result;
  std::future<absl::StatusOr<ReadResult>> outcome = result.get_future();
};

ObjectReader::ObjectReader(const PipelineSpec& spec, ObjectStore& store, RunLog& log,
                           std::stop_token stop)
    : spec_(spec),
      store_(store),
      log_(log),
      stop_(std::move(stop)),
      space_(spec.memory.spool, spec.options.limits.temp_dir),
      prefetch_room_(spec.memory.prefetch / 4),
      io_(spec.Threads(spec.options.limits.requests)),
      decoders_(spec.Threads(spec.options.limits.threads)) {}

// The pools post to each other, so neither may close while a job is under way.
ObjectReader::~ObjectReader() {
  std::unique_lock lock(mutex_);
  drained_.wait(lock, [this] { return unfinished_objects_ == 0; });
}

bool ObjectReader::saturated() const {
  const std::scoped_lock lock(mutex_);
  return unfinished_objects_ >= 2 * static_cast<size_t>(spec_.options.limits.requests) ||
         unfinished_bytes_ >= spec_.memory.prefetch / 2;
}

std::future<absl::StatusOr<std::string>> ObjectReader::Checksum(ObjectInfo object,
                                                                Digest::Kind kind) {
  const MemoryShares& memory = spec_.memory;
  // Only a decoder's thread has room for a large range.
  const auto requests = static_cast<size_t>(spec_.options.limits.requests);
  ThreadPool& pool = object.size <= memory.prefetch / requests ? io_ : decoders_;
  auto result = std::make_shared<std::promise<absl::StatusOr<std::string>>>();
  std::future<absl::StatusOr<std::string>> outcome = result->get_future();
  pool.Post(0, [&store = store_, range = memory.read, object = std::move(object), kind, result] {
    result->set_value(RangedBytes(store, object, range, kind).Checksum());
  });
  return outcome;
}

void ObjectReader::Submit(JobPtr job) {
  job->head_size = std::min<uint64_t>(job->object.size, spec_.memory.read);
  {
    const std::scoped_lock lock(mutex_);
    ++unfinished_objects_;
    unfinished_bytes_ += job->object.size;
    const int64_t order = job->order;
    waiting_.emplace(order, std::move(job));
  }
  StartWaitingJobs();
}

void ObjectReader::StartWaitingJobs() {
  const auto threads = static_cast<size_t>(spec_.options.limits.threads);
  while (true) {
    JobPtr job;
    {
      const std::scoped_lock lock(mutex_);
      if (waiting_.empty()) return;
      // A head counts until its object is decoded, so there is always room for one in each decoder.
      const bool fits = prefetched_bytes_ + waiting_.begin()->second->head_size <= prefetch_room_;
      if (!fits && heads_ > threads) return;
      job = std::move(waiting_.extract(waiting_.begin()).mapped());
      prefetched_bytes_ += job->head_size;
      ++heads_;
    }
    // Here, or the allocator would keep a few heads' worth for each of the many I/O threads.
    job->head.reserve(job->head_size);
    io_.Post(job->order, [this, job] { Fetch(job); });
  }
}

void ObjectReader::Fetch(const JobPtr& job) {
  if (job->abandoned) return Finish(*job, absl::CancelledError());
  if (IsRetracted(job->spec->rules, job->object))
    return Finish(*job, ReadResult{ReadResult::kRetracted});
  // No read proves that an empty version is still there, and the listing may be older than the
  // lease.
  if (job->replaces && job->object.size == 0) {
    const absl::StatusOr<ObjectInfo> now = store_.Stat(job->object.key);
    if (!now.ok()) return Finish(*job, FromStoreError(now.status()));
    if (now->version != job->object.version) return Finish(*job, ReadResult{ReadResult::kMoved});
  }
  job->head.resize(job->head_size);
  job->version = std::make_unique<VersionReader>(store_, job->object);
  const absl::Status read = job->version->ReadHead(job->head, spec_.options.limits, &space_);
  if (!read.ok()) return Finish(*job, FromStoreError(read));
  ++fetched_;
  decoders_.Post(job->order, [this, job] {
    absl::StatusOr<ReadResult> result = Guarded("the layout", [&] { return Decode(*job); });
    if (--fetched_ < spec_.options.limits.threads) FetchFurtherAhead();
    Finish(*job, std::move(result));
  });
}

// A decoder is left with nothing to do. A store that keeps up never needs its whole share.
void ObjectReader::FetchFurtherAhead() {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) return;
  prefetch_room_ = std::min(2 * prefetch_room_, spec_.memory.prefetch);
}

absl::StatusOr<ReadResult> ObjectReader::Decode(Job& job) {
  if (job.abandoned) return absl::CancelledError();
  const PipelineSpec& spec = *job.spec;
  std::unique_ptr<ObjectDecoder> decoder;
  if (const std::scoped_lock lock(mutex_); !idle_decoders_.empty()) {
    if (idle_decoders_.back().first == job.spec) decoder = std::move(idle_decoders_.back().second);
    idle_decoders_.pop_back();
  }
  if (decoder == nullptr) {
    // The threads that have no object are divided among those that have one.
    SpareThreads spare{
        .count =
            [this] {
              const int threads = spec_.Threads(spec_.options.limits.threads);
              return static_cast<size_t>(std::max(threads - 1, 0) / std::max(fetched_.load(), 1));
            },
        .post = [this](std::function<void()> task) { decoders_.Post(INT64_MAX, std::move(task)); }};
    PARTINGEST_ASSIGN_OR_RETURN(
        decoder, ObjectDecoder::Create(spec.options, spec.formats, &spec.rules, std::move(spare)));
  }
  std::vector<std::pair<std::string, std::string>> key_fields;
  if (std::ranges::any_of(spec_.table.columns,
                          [](const Column& c) { return !c.from_key.empty(); })) {
    key_fields = spec_.layout.Fields(job.object.key);
  }

  PinnedBytes bytes(*job.version, std::move(job.head), spec_.memory.read, io_);
  SpoolTarget target(spec, stop_, space_, job.partition, job.abandoned);
  absl::StatusOr<DecodeCounts> counts = decoder->Decode(bytes, key_fields, target);
  {
    const std::scoped_lock lock(mutex_);
    idle_decoders_.emplace_back(job.spec, std::move(decoder));
  }

  PARTINGEST_RETURN_IF_ERROR(target.error());
  const uint64_t digest = counts.ok() ? bytes.FinishDigest().value_or(0) : 0;
  if (!bytes.error().ok()) return FromStoreError(bytes.error());
  if (IsRetracted(spec.rules, job.object, digest)) return ReadResult{ReadResult::kRetracted};
  if (counts.ok()) return std::move(target).Finish(*std::move(counts), digest);
  // The decoder's own spill file failed, which says nothing about the object.
  if (IsTransient(counts.status())) return counts.status();
  // A decoder that threw may do better next time.
  const bool threw = absl::IsInternal(counts.status());
  return ReadResult{.outcome = threw ? ReadResult::kUnreadable : ReadResult::kBadContent,
                    .reason = std::string(internal::Message(counts.status()))};
}

absl::StatusOr<ReadResult> ObjectReader::FromStoreError(const absl::Status& error) const {
  PARTINGEST_RETURN_IF_ERROR(CheckStop(stop_));
  if (IsOutage(error)) return error;
  const bool moved = absl::IsAborted(error) || absl::IsNotFound(error);
  return ReadResult{.outcome = moved ? ReadResult::kMoved : ReadResult::kUnreadable,
                    .reason = std::string(internal::Message(error))};
}

void ObjectReader::Finish(Job& job, absl::StatusOr<ReadResult> result) {
  job.head = std::string();
  job.version.reset();
  log_.Advance({.objects_done = 1, .records_read = result.ok() ? result->counts.records : 0});
  job.result.set_value(std::move(result));
  {
    const std::scoped_lock lock(mutex_);
    prefetched_bytes_ -= job.head_size;
    --heads_;
  }
  StartWaitingJobs();
  const std::scoped_lock lock(mutex_);
  unfinished_bytes_ -= job.object.size;
  if (--unfinished_objects_ == 0) drained_.notify_all();
}

ReadQueue::~ReadQueue() {
  for (const ObjectReader::JobPtr& job : jobs_) job->abandoned = true;
}

void ReadQueue::Push(ObjectInfo object, bool replaces) {
  auto job = std::make_shared<ObjectReader::Job>();
  bytes_ += object.size;
  job->object = std::move(object);
  job->spec = spec_;
  job->partition = partition_;
  job->order = order_;
  job->replaces = replaces;
  jobs_.push_back(job);
  reader_.log_.Advance({.objects_total = 1});
  reader_.Submit(std::move(job));
}

bool ReadQueue::full() const {
  const Limits& limits = reader_.spec_.options.limits;
  if (reader_.spec_.Threads(1) == 0) return !empty();
  return jobs_.size() >= 4 * static_cast<size_t>(limits.requests) ||
         (jobs_.size() > static_cast<size_t>(limits.threads) && bytes_ >= limits.memory / 8);
}

absl::StatusOr<ReadResult> ReadQueue::Pop() {
  const ObjectReader::JobPtr job = std::move(jobs_.front());
  jobs_.pop_front();
  bytes_ -= job->object.size;
  return job->outcome.get();
}

}  // namespace partingest
