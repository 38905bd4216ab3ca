#pragma once

// Keeping rows beyond the call that lent them, and telling how two differ.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "partingest/audit.h"
#include "partingest/options.h"
#include "partingest/sink.h"

namespace partingest {

// Appends to `out`.
void PackRow(const Row& row, std::string& out);

// A row that owns its text.
class HeldRow {
 public:
  // Takes one packed row off the front of `in`.
  explicit HeldRow(std::string_view& in);
  HeldRow(HeldRow&&) = default;
  HeldRow& operator=(HeldRow&&) = default;

  const Row& operator*() const { return row_; }
  const Row* operator->() const { return &row_; }

 private:
  // Vectors, whose elements stay where they are in a move.
  std::vector<char> bytes_;
  std::vector<Value> values_;
  Row row_;
};

// Outranks, for rows read from a table: an `order_by` cell edited to another type counts as null.
bool StoredRowOutranks(const TableSpec& table, const Row& a, const Row& b);

// Keeps the higher-ranking of the two in `best`.
void KeepBest(const TableSpec& table, HeldRow rival, std::optional<HeldRow>& best);

// Compares the values of rows that two pipelines made, or one.
class RowComparer {
 public:
  // Pairs the columns that have the same name and type. The fields in `ignored` are left out of
  // `_rest`. `left` outlives it.
  RowComparer(const TableSpec& left, const TableSpec& right, std::vector<std::string> ignored = {});

  // See Discrepancy::columns. Empty if they agree.
  std::vector<std::string> Differences(const Row& left, const Row& right) const;

 private:
  void CompareRest(std::string_view left, std::string_view right,
                   std::vector<std::string>& names) const;

  const std::vector<Column>& columns_;
  std::vector<std::pair<size_t, size_t>> pairs_;
  const std::vector<std::string> ignored_;
};

template <typename Example>
void AddFinding(Findings<Example>& findings, Example example) {
  constexpr size_t kExamples = 10;
  ++findings.count;
  if (findings.examples.size() < kExamples) findings.examples.push_back(std::move(example));
}

void AddFinding(Findings<Discrepancy>& findings, const Row& row,
                std::vector<std::string> columns = {});

}  // namespace partingest
