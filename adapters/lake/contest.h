#pragma once

// Finding the highest-ranking row of each id, among more rows than memory holds.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/event_day.h"
#include "base/temp_file.h"
#include "cells.h"

namespace partingest::lake {

// Outranks, as bytes that sort: a cell of `order_by`, and the rank of a row's object.
void AppendOrder(const Cells& cells, size_t row, const ColumnType& type, std::string& out);
void AppendOrigin(int64_t rank_micros, std::string_view source, std::string_view key,
                  int64_t commit, std::string& out);

uint64_t HashOfId(internal::Day day, std::string_view id);

// One row. Those with the same day and id compete, by (order, origin, number).
struct Entrant {
  uint64_t hash = 0;
  internal::Day day = 0;
  std::string_view id;
  std::string_view order;
  // An index into the contest's origins, or -1 and then `origin`.
  int32_t object = -1;
  std::string_view origin;
  int64_t number = 0;
  // The caller's name for the row.
  uint64_t position = 0;
};

// Entrants are spread over buckets by hash, spilled beyond `memory`, and judged a bucket at a time.
class Contest {
 public:
  // `origins` outlives it.
  Contest(const std::vector<std::string>& origins, size_t memory, std::string temp_dir)
      : origins_(origins), memory_(memory), temp_dir_(std::move(temp_dir)) {}

  absl::Status Enter(const Entrant& entrant);

  // Sets the position of each loser. Call it once.
  absl::Status Decide(std::vector<bool>& lost, const std::stop_token& stop);

 private:
  struct Bucket {
    std::string held;
    // Offsets and sizes in `file_`.
    std::vector<std::pair<uint64_t, size_t>> spilled;
    size_t bytes = 0;
  };

  absl::Status Spill();
  absl::Status DecideSpilled(const Bucket& bucket, std::vector<bool>& lost);
  void Judge(std::string_view entries, std::vector<bool>& lost);

  const std::vector<std::string>& origins_;
  const size_t memory_;
  const std::string temp_dir_;
  std::array<Bucket, 256> buckets_;
  size_t held_ = 0;
  std::unique_ptr<TempFile> file_;
  // Judge's hash table, and its result: the winners' entries, and nulls.
  std::vector<const char*> winners_;
};

}  // namespace partingest::lake
