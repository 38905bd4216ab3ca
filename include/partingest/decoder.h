#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "partingest/batch.h"
#include "partingest/options.h"

namespace partingest {

// The content of one object version, with any outer compression removed. Use Read, or Size and
// ReadAt, but not both.
class Input {
 public:
  virtual ~Input() = default;

  // Reads the next bytes, at most `out.size()`, and returns how many. Zero means that the input has
  // ended and all its checksums were right.
  virtual absl::StatusOr<size_t> Read(std::span<char> out) = 0;

  virtual absl::StatusOr<uint64_t> Size() = 0;

  // Fills `out`. A range beyond the end is kDataLoss.
  virtual absl::Status ReadAt(uint64_t offset, std::span<char> out) = 0;
};

// A top-level field that every record of an object has, for RecordWriter::OfferFields. Its values
// must mean the same as the JSON that AddJson would otherwise get. A kTimestamp stands for a string
// in UTC, a kDouble for a number with a fraction or for "NaN", and the text of a kDecimal for a
// number. Use kJson for a field that the decoder can give only as JSON.
struct TypedField {
  std::string name;
  ColumnType::Kind kind = ColumnType::kJson;
};

// Consecutive records, of which some fields come as columns.
struct ColumnRecords {
  size_t size = 0;
  // The fields that OfferFields chose, in the order that it gave. The writer checks them, so text
  // need not be valid UTF-8 and times need not be in range.
  std::span<const ColumnView> columns;
  // Returns a record's other fields as one JSON object, which must last until the next call. It may
  // return nothing, and the writer then calls `add_whole`. It is not called if every field was
  // chosen.
  absl::FunctionRef<std::optional<std::string_view>(size_t record)> others;
  // Gives a record, with all its fields, to the writer's AddJson or Reject.
  absl::FunctionRef<absl::Status(size_t record)> add_whole;
};

// Takes a decoder's records, in the order of the file, and makes typed batches of them. It deals
// with ids, times, types, limits and `_rest`, so that those work the same for every format. Each
// call of AddJson, AddFields or Reject is one record. A record that does not fit becomes a reject,
// and the call still succeeds. The writer copies its arguments.
class RecordWriter {
 public:
  virtual ~RecordWriter() = default;

  // A record as the text of one JSON object. Formats with richer types write timestamps and dates
  // as RFC 3339 strings, binary as base64, and "NaN", "Infinity" and "-Infinity" as strings.
  virtual absl::Status AddJson(std::string_view record) = 0;

  // Names the fields of the AddFields calls that follow. Names match settings regardless of case
  // and spacing.
  virtual absl::Status SetFieldNames(std::span<const std::string> names) = 0;

  // Adds a flat record, whose fields are text or null, in the order given to SetFieldNames. If the
  // record is rejected, `raw` is kept as its text.
  virtual absl::Status AddFields(std::span<const std::optional<std::string_view>> fields,
                                 std::string_view raw) = 0;

  // A record that the decoder could not make out.
  virtual absl::Status Reject(std::string_view reason, std::string_view raw) = 0;

  // A faster path for formats with a schema, which gives the same rows and rejects as AddJson. Pass
  // all the fields, in their order. The result holds the indexes, in ascending order, of the fields
  // that later calls of AddColumns must supply as columns.
  virtual std::vector<size_t> OfferFields(std::span<const TypedField> /*fields*/) { return {}; }

  virtual absl::Status AddColumns(const ColumnRecords& records) {
    absl::Status status;
    for (size_t i = 0; i < records.size && status.ok(); ++i) status = records.add_whole(i);
    return status;
  }

  // Runs tasks 0 to `count` - 1 and waits for them, sharing them with threads that have nothing
  // else to do. Task 0 runs on the caller's thread, and only it may use the writer. One task at a
  // time may use the Input. Tasks must not throw.
  virtual void RunSideBySide(size_t count, absl::FunctionRef<void(size_t task)> run) {
    for (size_t task = 0; task < count; ++task) run(task);
  }

  // Warns that records may have been misread. The message should name the setting that would settle
  // it. A run logs each distinct message once, so do not quote a value in it.
  virtual void Warn(std::string_view /*message*/) {}
};

// Splits the objects of one format into records. One thread at a time uses a decoder, for one
// object after another, so it can keep its buffers.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Writes every record of `input` to `out`, in bounded memory. It must keep no reference to either
  // after it returns, and must return their errors unchanged. If the content is truncated, or too
  // damaged to go on, it returns kDataLoss. After any error, the pipeline discards the records that
  // were already written.
  virtual absl::Status Decode(Input& input, RecordWriter& out) = 0;
};

// One table of a workbook.
struct Sheet {
  std::string name;
  bool hidden = false;
  // Gives its cells as CSV with commas, in UTF-8, as Input::Read gives bytes.
  std::function<absl::StatusOr<size_t>(std::span<char> out)> read;
};

// A file format beyond the built-in JSON and CSV.
struct Format {
  // Its name in RecordOptions::format.
  std::string name;
  // The bytes that its files start with, by which the format "auto" recognises them. If this is
  // empty, the format is used only when RecordOptions::format names it.
  std::string magic;
  // Makes a decoder. The options have their defaults filled in, and outlive the decoder. May be
  // called from several threads.
  std::function<std::unique_ptr<Decoder>(const PipelineOptions&)> new_decoder;
  // Set this in place of `new_decoder` if the format holds tables with titles, headers and totals,
  // as CSV does. It calls `visit` for each sheet, and returns the first error. May be called from
  // several threads.
  std::function<absl::Status(Input&, const PipelineOptions&,
                             absl::FunctionRef<absl::Status(const Sheet&)> visit)>
      read_sheets;
};

}  // namespace partingest
