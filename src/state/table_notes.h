#pragma once

// The text of a table's notes: a line of JSON with a format version, and for an erasure the hashes.

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "model/table_rules.h"

namespace partingest {

// Labels, by the name of their pipeline.
using PartitionsBySource = std::map<std::string, std::set<std::string>>;

std::string KeyNoteText(std::string_view key_check);
std::string EraseNoteText(std::string_view source, const Column& column,
                          std::span<const ErasedHash> hashes);
// With `anywhere`, an earlier try may have removed rows from other partitions.
std::string ErasedNoteText(std::string_view column, const PartitionsBySource& partitions,
                           bool anywhere);
std::string RetractNoteText(std::string_view source, std::string_view key,
                            const Retraction& retraction);
std::string ColumnsNoteText(std::string_view source, std::span<const Column> columns);

// Works out one pipeline's rules from the notes that follow those of `before`.
class RulesReader {
 public:
  RulesReader(TableRules before, std::string_view source)
      : rules_(std::move(before)), source_(source) {}

  // A newer format is kFailedPrecondition, and damaged text kDataLoss.
  absl::Status Add(std::string_view note);
  TableRules Finish() &&;

 private:
  TableRules rules_;
  const std::string source_;
  // By column.
  std::map<std::string, std::vector<ErasedHash>> added_;
};

}  // namespace partingest
