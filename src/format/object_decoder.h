#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/spare_threads.h"
#include "model/field_kinds.h"
#include "model/table_rules.h"
#include "partingest/batch.h"
#include "partingest/decoder.h"
#include "partingest/options.h"

namespace partingest {

// The stored bytes of one object version.
class StoredBytes {
 public:
  virtual ~StoredBytes() = default;

  virtual uint64_t size() const = 0;
  // The next piece, which lasts until the next call. Empty at the end.
  virtual absl::StatusOr<std::string_view> Next() = 0;
  // Fills `out` from a range within size(). Does not move Next's position.
  virtual absl::Status ReadAt(uint64_t offset, std::span<char> out) = 0;
};

// Receives what an object holds. Arguments last for the call only. All calls come from the thread
// that called Decode.
class DecodeTarget {
 public:
  virtual ~DecodeTarget() = default;

  // Not empty, and about a MiB at most unless one record is larger.
  virtual absl::Status Add(const Batch& batch) = 0;
  virtual absl::Status Reject(int64_t row, std::string_view reason, std::string_view raw) = 0;
};

struct DecodeCounts {
  int64_t records = 0;  // Rejects included.
  int64_t rejects = 0;
  // See Report::undeclared_fields. At most 1,000 names.
  std::map<std::string, int64_t> undeclared_fields;
  // As in Report.
  int64_t filtered = 0;
  int64_t erased = 0;
  int64_t rescued = 0;
  // Of the records that were not filtered.
  std::shared_ptr<const FieldSightings> fields;
  // See RecordWriter::Warn.
  std::set<std::string, std::less<>> warnings;
};

// Stored bytes to typed batches: tells compression and format by content, runs the format's Decoder
// and applies RecordOptions, all but `max_rejected`. One thread at a time uses it, for one object
// after another.
class ObjectDecoder {
 public:
  // `options` are resolved. The arguments outlive the decoder. Cheap: buffers grow on use.
  // kInvalidArgument if `records.format` names a format that is not there. `spare` threads
  // help with a large object, which changes nothing of what it gives.
  static absl::StatusOr<std::unique_ptr<ObjectDecoder>> Create(const PipelineOptions& options,
                                                               std::span<const Format> formats,
                                                               const TableRules* rules = nullptr,
                                                               SpareThreads spare = {});

  virtual ~ObjectDecoder() = default;

  // `key_fields` are Layout::Fields of the object's key. Errors of `bytes` and `target` come back
  // unchanged. Bad content is kDataLoss, and a known format whose adapter is not there is
  // kUnimplemented; neither message names the key.
  virtual absl::StatusOr<DecodeCounts> Decode(
      StoredBytes& bytes, std::span<const std::pair<std::string, std::string>> key_fields,
      DecodeTarget& target) = 0;
};

}  // namespace partingest
