#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "partingest/object_store.h"
#include "partingest/sink.h"

namespace partingest::simulation {

struct Shape {
  Mode mode = Mode::kAppend;
  bool has_id = false;
  bool ordered = false;
};

struct Event {
  std::string id;
  // The order_by column.
  std::optional<int64_t> sequence;
  std::string payload;
};

// What the producer puts in one object.
struct Content {
  std::vector<Event> events;
  // A line that does not parse follows the events.
  bool has_reject = false;
  // The object fails whole.
  bool corrupt = false;

  std::string Bytes() const;
};

// One row as text, to compare and to show.
std::string Describe(const Row& row);

// What the table must hold, worked out from what the producer wrote and from which versions landed
// in the sink. It never looks at the rows that the pipeline sent.
class Model {
 public:
  struct Key {
    // Everything ever written to it, by version.
    std::map<std::string, Content> contents;
    // Empty once it is deleted.
    std::string current;
    int writes = 0;

    std::string landed;
    // Of the last version to land, for as long as its rank is remembered.
    std::optional<std::string> ranked_bytes;
    absl::Time rank_time = absl::InfinitePast();
    int landings = 0;

    bool deleted() const { return current.empty(); }
    bool corrupt() const { return !deleted() && contents.at(current).corrupt; }
  };

  Model(Shape shape, bool merges_by_day) : shape_(shape), merges_by_day_(merges_by_day) {}

  void Write(const ObjectInfo& object, const Content& content);
  void Delete(const std::string& key) { keys_.at(key).current.clear(); }
  void Land(const Change& change);

  // What Describe gives for each row, sorted.
  std::vector<std::string> Rows() const;

  // Holds at any time, with marks: no version landed more often than it was written, no key's
  // rank time fell, and none rose while its bytes stayed.
  absl::Status CheckExactlyOnce() const;

  // Holds after an undisturbed run: the last version of each key to land is its current one. It
  // looks only at the keys that start with `prefix`.
  absl::Status CheckUpToDate(std::string_view prefix = "") const;

  // Holds after an undisturbed run, until a partition has been complete: under `replace` a deleted
  // key has no rows, unless nothing is left to rebuild its partition from.
  absl::Status CheckDeletionsLanded() const;

  // Whether the key's current version cannot land: it is corrupt or, under `replace`, a neighbour
  // is.
  bool IsBlocked(const std::string& key) const;

  const std::map<std::string, Key>& keys() const { return keys_; }

 private:
  struct Delivered {
    Event event;
    std::string key;
    std::string version;
    int64_t number = 0;
    absl::Time rank_time;
  };

  Shape shape_;
  bool merges_by_day_;
  std::map<std::string, Key> keys_;
  // In the order that they landed, duplicates included.
  std::vector<Delivered> delivered_;
  absl::Status rank_times_;
};

// Keys are "LABEL/NAME".
inline std::string PartitionOf(const std::string& key) { return key.substr(0, key.find('/')); }

}  // namespace partingest::simulation
