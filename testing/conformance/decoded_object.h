#pragma once

// Runs an ObjectDecoder on bytes in memory, and keeps the outcome as text for tests to compare.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "format/object_decoder.h"

namespace partingest::testing {

class MemoryBytes final : public StoredBytes {
 public:
  explicit MemoryBytes(std::string_view bytes, size_t piece_size = SIZE_MAX)
      : bytes_(bytes), piece_size_(piece_size) {}

  // A read that reaches beyond `offset` returns `error`.
  void FailAfter(size_t offset, absl::Status error) {
    readable_ = offset;
    error_ = std::move(error);
  }

  uint64_t size() const override { return bytes_.size(); }

  absl::StatusOr<std::string_view> Next() override {
    const std::string_view piece = bytes_.substr(position_, piece_size_);
    if (position_ + piece.size() > readable_) return error_;
    position_ += piece.size();
    return piece;
  }

  absl::Status ReadAt(uint64_t offset, std::span<char> out) override {
    if (offset + out.size() > readable_) return error_;
    bytes_.copy(out.data(), out.size(), offset);
    return absl::OkStatus();
  }

 private:
  std::string_view bytes_;
  size_t piece_size_;
  size_t position_ = 0;
  size_t readable_ = SIZE_MAX;
  absl::Status error_;
};

class DecodedObject final : public DecodeTarget {
 public:
  struct Row {
    int64_t number = 0;
    // Null reads "NULL".
    std::string id;
    std::string time;
    std::string rest;
    std::vector<std::string> columns;

    friend bool operator==(const Row&, const Row&) = default;
  };

  struct Rejected {
    int64_t number = 0;
    std::string reason;
    std::string raw;

    friend bool operator==(const Rejected&, const Rejected&) = default;
  };

  explicit DecodedObject(std::vector<Column> columns) : columns_(std::move(columns)) {}

  absl::Status Add(const Batch& batch) override {
    ++batches;
    for (size_t i = 0; i < batch.size; ++i) {
      const auto text = [i](const ColumnView& column, const ColumnType& type) {
        return column.is_null(i) ? "NULL" : ToString(column.value(i, type), type);
      };
      Row& row = rows.emplace_back(Row{.number = batch.numbers[i],
                                       .id = text(batch.id, {}),
                                       .time = text(batch.time, {ColumnType::kTimestamp}),
                                       .rest = text(batch.rest, {})});
      for (size_t c = 0; c < columns_.size(); ++c) {
        row.columns.push_back(text(batch.columns[c], columns_[c].type));
      }
    }
    return answer;
  }

  absl::Status Reject(int64_t row, std::string_view reason, std::string_view raw) override {
    rejects.push_back({.number = row, .reason = std::string(reason), .raw = std::string(raw)});
    return answer;
  }

  // What Add and Reject return.
  absl::Status answer;

  std::vector<Row> rows;
  std::vector<Rejected> rejects;
  int batches = 0;
  // For the caller to keep Decode's result in.
  absl::StatusOr<DecodeCounts> counts;

 private:
  std::vector<Column> columns_;
};

}  // namespace partingest::testing
