#include "python/native/change_rows.h"

#include <cerrno>
#include <condition_variable>
#include <exception>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "python/native/arrow_batch.h"

namespace partingest::python {
namespace {

// Large enough that the cost of a batch in Python vanishes, and small enough to stay in the cache.
constexpr size_t kArrowBatchBytes = size_t{2} << 20;

absl::Status StatusOfCall(absl::FunctionRef<absl::Status()> call) {
  try {
    return call();
  } catch (const std::exception& error) {  // Such as running out of memory.
    return absl::InternalError(error.what());
  }
}

}  // namespace

// BatchSource pushes and an Arrow stream is pulled, so a thread scans, a batch ahead of the reader.
class ChangeRows::Scanner {
 public:
  explicit Scanner(const Change& change)
      : thread_([this, &change](const std::stop_token& stop) {
          absl::Status status = StatusOfCall([&] { return Scan(change, stop); });
          const std::scoped_lock lock(mutex_);
          end_ = std::move(status);
          changed_.notify_all();
        }) {}

  // At the end, `out` has no `release`.
  absl::Status Next(ArrowArray* out) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return has_batch() || end_; });
    absl::Status status = has_batch() ? absl::OkStatus() : end_.value_or(absl::OkStatus());
    ready_.MoveTo(out);
    changed_.notify_all();
    return status;
  }

 private:
  bool has_batch() const { return ready_.value.release != nullptr; }

  absl::Status Scan(const Change& change, const std::stop_token& stop) {
    ArrowBatchBuilder builder(change);
    const auto offer = [&] {
      std::unique_lock lock(mutex_);
      if (!changed_.wait(lock, stop, [this] { return !has_batch(); })) {
        return absl::CancelledError("the stream was given up");
      }
      builder.Export(&ready_.value);
      changed_.notify_all();
      return absl::OkStatus();
    };
    const absl::Status scanned = change.batches.Scan([&](std::span<const Batch> batches) {
      for (const Batch& batch : batches) {
        absl::Status status = builder.Add(batch);
        if (status.ok() && builder.bytes() >= kArrowBatchBytes) status = offer();
        if (!status.ok()) return status;
      }
      return absl::OkStatus();
    });
    return scanned.ok() && !builder.empty() ? offer() : scanned;
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Owned<ArrowArray> ready_;
  std::optional<absl::Status> end_;
  std::jthread thread_;
};

struct ChangeRows::Stream {
  static Stream& Of(ArrowArrayStream* stream) {
    return *static_cast<Stream*>(stream->private_data);
  }

  // As the C interface wants it: an errno, with the message kept for get_last_error.
  int Answer(absl::FunctionRef<absl::Status()> call) {
    const absl::Status status = StatusOfCall(call);
    error = status.message();
    return status.ok() ? 0 : EIO;
  }

  std::shared_ptr<ChangeRows> rows;
  // Its number among the scans, or 0 before its first read.
  int scan = 0;
  bool ended = false;
  std::string error;
};

ChangeRows::ChangeRows(const Change& change) : columns_(change.table.columns), change_(&change) {}

ChangeRows::~ChangeRows() = default;

void ChangeRows::ExportStream(ArrowArrayStream* out) {
  out->private_data = new Stream{.rows = shared_from_this()};
  out->get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    Stream& stream = Stream::Of(self);
    return stream.Answer([&] {
      ExportSchema(stream.rows->columns_, schema);
      return absl::OkStatus();
    });
  };
  out->get_next = [](ArrowArrayStream* self, ArrowArray* batch) {
    Stream& stream = Stream::Of(self);
    return stream.Answer([&] { return stream.rows->Next(stream, batch); });
  };
  out->get_last_error = [](ArrowArrayStream* self) { return Stream::Of(self).error.c_str(); };
  out->release = [](ArrowArrayStream* self) {
    delete &Stream::Of(self);
    self->release = nullptr;
  };
}

absl::Status ChangeRows::Next(Stream& stream, ArrowArray* out) {
  *out = {};
  if (stream.ended) return absl::OkStatus();
  const std::scoped_lock lock(mutex_);
  if (change_ == nullptr) {
    return absl::FailedPreconditionError("a change can be read only until its sink returns");
  }
  if (stream.scan == 0) {
    stream.scan = ++scans_;
    scanner_.reset();
    scanner_ = std::make_unique<Scanner>(*change_);
  }
  if (stream.scan != scans_ || scanner_ == nullptr) {
    return absl::FailedPreconditionError("a change can be read by only one stream at a time");
  }
  absl::Status status = scanner_->Next(out);
  fault_.Update(status);
  stream.ended = status.ok() && out->release == nullptr;
  return status;
}

absl::Status ChangeRows::Close() {
  const std::scoped_lock lock(mutex_);
  scanner_.reset();
  change_ = nullptr;
  return fault_;
}

}  // namespace partingest::python
