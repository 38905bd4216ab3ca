#pragma once

// What a table's notes ask of one pipeline. See Sink::AddNote.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "partingest/schema.h"

namespace partingest {

// The first bytes of a value's keyed hash.
using ErasedHash = std::array<char, 16>;

// Of the text that a value has whatever the width of its type: 42, 42.0 and "42" give one.
ErasedHash HashToErase(const TextHasher& keyed, const Value& value, const ColumnType& type);

// Immutable. It takes 19 bytes a hash. Nearly all misses read one word of a filter that fits the
// cache.
class ErasedSet {
 public:
  explicit ErasedSet(const std::vector<ErasedHash>& hashes);

  bool Holds(const ErasedHash& hash) const;
  const std::vector<ErasedHash>& hashes() const { return hashes_; }

 private:
  size_t BucketOf(const ErasedHash& hash) const;

  // Where each bucket begins in `hashes_`, and where the last one ends.
  std::vector<uint32_t> starts_;
  // For each bucket, the bits of its hashes.
  std::vector<uint64_t> filter_;
  std::vector<ErasedHash> hashes_;
};

struct ErasedValues {
  // The Column::Hash values that the column had at its erasures, as bits.
  unsigned hashes = 0;
  // This pipeline made one of them.
  bool own = false;
  std::shared_ptr<const ErasedSet> set;
};

struct Retraction {
  std::string version;
  uint64_t digest = 0;
};

// An erasure that has finished.
struct ErasedRows {
  int64_t note = 0;
  // This pipeline's partitions that lost rows, or may have.
  std::vector<std::string> partitions;
  bool anywhere = false;
};

struct TableRules {
  int64_t notes = 0;
  // See KeyCheck.
  std::string key_check;
  // By the column's name in lower case.
  std::map<std::string, ErasedValues> erased;
  // The columns of erasures that have begun and not finished, in lower case.
  std::vector<std::string> erasing;
  std::vector<ErasedRows> erasures;
  // By key.
  std::multimap<std::string, Retraction> retracted;
  // What records.evolve has added. The last `evolved_in_use` of a pipeline's columns are of these.
  std::vector<Column> evolved;
  size_t evolved_in_use = 0;
};

}  // namespace partingest
