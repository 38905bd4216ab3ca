#pragma once

// A table's metadata file, as the specification has it, and the history of snapshots in it.

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "lake/json.h"
#include "lake/stored_file.h"

namespace partingest::iceberg {

using lake::Day;
using lake::Dump;
using lake::IntegerIn;
using lake::Json;
using lake::kNoDay;
using lake::Member;
using lake::TextIn;

inline constexpr int64_t kNoSnapshot = -1;

// Which snapshot partingest made last, and its sequence number.
inline constexpr const char* kHeadProperty = "partingest.head";

class Metadata {
 public:
  // `file` is where it is stored, if the catalog says.
  Metadata(std::string file, Json json);
  Metadata(const Metadata&) = delete;
  Metadata& operator=(const Metadata&) = delete;

  const std::string& file() const { return file_; }
  const Json& json() const { return json_; }
  const Json& properties() const { return Member(json_, "properties"); }
  // A property that is a number from 0.
  int64_t NumberProperty(std::string_view name, int64_t otherwise) const;

  const std::map<int64_t, const Json*>& snapshots() const { return snapshots_; }
  // Null if it has none of that id.
  const Json& Snapshot(int64_t id) const;
  int64_t current_id() const { return IntegerIn(json_, "current-snapshot-id", kNoSnapshot); }

  // Whether another engine has taken `main` back, or replaced the table, since partingest's last
  // snapshot. Marks are properties, which outlast both, so they then speak of rows that are gone.
  bool HasDiverged() const;

  // A setting of `main`, or else the table's "history.expire." property of that name.
  int64_t Retention(const std::string& name, int64_t otherwise) const;

  struct Expiry {
    // So many of the newest of `main` stay.
    int64_t kept = 1;
    absl::Time cutoff;
    // Leaves those that are on no branch, such as one that is staged.
    bool only_of_main = false;
  };
  // The snapshots that no tag or other branch needs, and that have not been current since `cutoff`.
  std::vector<int64_t> Expirable(const Expiry& expiry) const;
  // Those that are neither current nor any snapshot's.
  std::set<int64_t> UnusedSchemas() const;

 private:
  // From `id` back, as far as they are still there.
  std::vector<int64_t> Ancestry(int64_t id) const;
  // What the other branches and the tags hold.
  std::vector<int64_t> Pinned() const;

  std::string file_;
  Json json_;
  std::map<int64_t, const Json*> snapshots_;
};

using MetadataPtr = std::shared_ptr<const Metadata>;

// Of the table and `main` as they are in `base`, for a commit in the REST catalog's terms.
Json Requirements(const Metadata& base);

// What a REST catalog would make of `base` and `updates`, of the kinds that partingest sends.
Json Updated(const Metadata& base, const Json& updates, absl::Time now);
// The same for a request to create a table.
Json Created(const Json& request, const std::string& location, absl::Time now);

}  // namespace partingest::iceberg
