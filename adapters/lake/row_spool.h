#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/temp_file.h"
#include "partingest/batch.h"
#include "stored_file.h"

namespace partingest::lake {

// Groups rows by day, and spills them beyond its memory. So each day's file can be encoded whole,
// however many days a change has, where a writer for each would not fit.
class RowSpool {
 public:
  // Neighbouring rows that were added with one tag.
  struct Run {
    uint32_t tag = 0;
    uint32_t first = 0;
    uint32_t size = 0;
  };
  using Visitor =
      absl::FunctionRef<absl::Status(std::span<const ColumnView>, std::span<const Run>)>;

  // The most rows in one call of a Visitor.
  static constexpr uint32_t kMostRows = 1024;

  // `is_text` has an entry for each column. A column that shares its memory with one of the first
  // two is held once, and shares it again when it is read.
  RowSpool(std::vector<uint8_t> is_text, size_t memory, std::string temp_dir)
      : is_text_(std::move(is_text)), memory_(memory), temp_dir_(std::move(temp_dir)) {}

  // `rows` rise, and `days` is indexed by them.
  absl::Status Add(uint32_t tag, std::span<const ColumnView> columns,
                   std::span<const uint32_t> rows, std::span<const Day> days);

  // The bytes of each day's rows.
  std::map<Day, size_t> Sizes() const;

  // In the order that they were added. Several threads may call it, after the last Add.
  absl::Status Read(Day day, Visitor visit) const;

 private:
  // A day's rows, in blocks of whole rows.
  struct Bucket {
    // Offsets and sizes in `file_`.
    std::vector<std::pair<uint64_t, size_t>> spilled;
    std::vector<std::string> held;
    size_t bytes = 0;
  };

  absl::Status Spill();

  const std::vector<uint8_t> is_text_;
  const size_t memory_;
  const std::string temp_dir_;
  std::unordered_map<Day, Bucket> buckets_;
  size_t held_ = 0;
  std::unique_ptr<TempFile> file_;
  std::string row_;
};

}  // namespace partingest::lake
