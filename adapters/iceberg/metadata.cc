#include "metadata.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lake/store_io.h"

namespace partingest::iceberg {

namespace {

void RemoveSnapshot(const Json& id, Json& json) {
  const auto is_it = [&](const Json& entry) { return Member(entry, "snapshot-id") == id; };
  for (const char* list : {"snapshots", "statistics", "partition-statistics"}) {
    if (Member(json, list).is_array()) std::erase_if(json[list].get_ref<Json::array_t&>(), is_it);
  }
  if (!Member(json, "snapshot-log").is_array()) return;
  // With a gap, a query of an earlier time would get the wrong snapshot.
  auto& log = json["snapshot-log"].get_ref<Json::array_t&>();
  log.erase(log.begin(), std::find_if(log.rbegin(), log.rend(), is_it).base());
}

void Apply(const Json& update, Json& json) {
  const std::string action = TextIn(update, "action");
  if (action == "add-schema") {
    json["schemas"].push_back(update["schema"]);
    json["last-column-id"] = update["last-column-id"];
  } else if (action == "set-current-schema") {
    json["current-schema-id"] = json["schemas"].back()["schema-id"];
  } else if (action == "add-snapshot") {
    json["snapshots"].push_back(update["snapshot"]);
    json["last-sequence-number"] = update["snapshot"]["sequence-number"];
    json["last-updated-ms"] = update["snapshot"]["timestamp-ms"];
  } else if (action == "set-snapshot-ref") {
    Json& ref = json["refs"]["main"] = update;
    ref.erase("action");
    ref.erase("ref-name");
    json["current-snapshot-id"] = update["snapshot-id"];
    json["snapshot-log"].push_back(
        {{"snapshot-id", update["snapshot-id"]}, {"timestamp-ms", json["last-updated-ms"]}});
  } else if (action == "set-properties") {
    json["properties"].update(update["updates"]);
  } else if (action == "remove-schemas") {
    const Json& ids = update["schema-ids"];
    std::erase_if(json["schemas"].get_ref<Json::array_t&>(), [&](const Json& schema) {
      return std::count(ids.begin(), ids.end(), Member(schema, "schema-id")) > 0;
    });
  } else if (action == "remove-snapshots") {
    for (const Json& id : update["snapshot-ids"]) RemoveSnapshot(id, json);
  }
}

}  // namespace

Metadata::Metadata(std::string file, Json json) : file_(std::move(file)), json_(std::move(json)) {
  for (const Json& snapshot : Member(json_, "snapshots")) {
    snapshots_[IntegerIn(snapshot, "snapshot-id")] = &snapshot;
  }
}

int64_t Metadata::NumberProperty(std::string_view name, int64_t otherwise) const {
  int64_t number = 0;
  return absl::SimpleAtoi(TextIn(properties(), name), &number) && number >= 0 ? number : otherwise;
}

const Json& Metadata::Snapshot(int64_t id) const {
  static const Json kNone;
  const auto found = snapshots_.find(id);
  return found == snapshots_.end() ? kNone : *found->second;
}

std::vector<int64_t> Metadata::Ancestry(int64_t id) const {
  std::vector<int64_t> ids;
  while (snapshots_.contains(id) && ids.size() < snapshots_.size()) {
    ids.push_back(id);
    id = IntegerIn(Snapshot(id), "parent-snapshot-id", kNoSnapshot);
  }
  return ids;
}

std::vector<int64_t> Metadata::Pinned() const {
  std::vector<int64_t> pinned;
  for (const auto& [name, ref] : Member(json_, "refs").items()) {
    if (name == "main") continue;
    std::vector<int64_t> ids = Ancestry(IntegerIn(ref, "snapshot-id"));
    if (TextIn(ref, "type") == "tag" && !ids.empty()) ids.resize(1);
    pinned.insert(pinned.end(), ids.begin(), ids.end());
  }
  return pinned;
}

bool Metadata::HasDiverged() const {
  const std::pair<std::string, std::string> words =
      absl::StrSplit(TextIn(properties(), kHeadProperty), ' ');
  int64_t head = 0;
  int64_t sequence = 0;
  if (!absl::SimpleAtoi(words.first, &head) || !absl::SimpleAtoi(words.second, &sequence))
    return false;
  const std::vector<int64_t> ancestry = Ancestry(current_id());
  if (ancestry.empty()) return true;
  if (std::ranges::count(ancestry, head) > 0) return false;
  const Json& oldest = Snapshot(ancestry.back());
  const int64_t parent = IntegerIn(oldest, "parent-snapshot-id", kNoSnapshot);
  if (parent == head) return false;
  if (IntegerIn(oldest, "sequence-number") < sequence) return true;
  // What lay between has expired. Ours is older, so it would have gone too.
  if (snapshots_.contains(head) && std::ranges::count(Pinned(), head) == 0) return true;
  // A replaced table starts with no parent. Some engines also forget a parent that they expire, so
  // the snapshot must besides have removed nothing, and brought all of its rows.
  const Json& summary = Member(oldest, "summary");
  const std::string total = TextIn(summary, "total-records");
  return parent == kNoSnapshot && !summary.contains("deleted-data-files") &&
         (total == "0" || total == TextIn(summary, "added-records"));
}

int64_t Metadata::Retention(const std::string& name, int64_t otherwise) const {
  return IntegerIn(Member(Member(json_, "refs"), "main"), name,
                   NumberProperty("history.expire." + name, otherwise));
}

std::set<int64_t> Metadata::UnusedSchemas() const {
  std::set<int64_t> ids;
  for (const Json& schema : Member(json_, "schemas")) ids.insert(IntegerIn(schema, "schema-id"));
  ids.erase(IntegerIn(json_, "current-schema-id"));
  for (const auto& [id, snapshot] : snapshots_) ids.erase(IntegerIn(*snapshot, "schema-id"));
  return ids;
}

std::vector<int64_t> Metadata::Expirable(const Expiry& expiry) const {
  // When each was last current: for those of `main`, until the next was made.
  std::map<int64_t, int64_t> ended;
  for (const auto& [id, snapshot] : snapshots_) {
    if (!expiry.only_of_main) ended[id] = IntegerIn(*snapshot, "timestamp-ms");
  }
  const std::vector<int64_t> ancestry = Ancestry(current_id());
  for (size_t i = 0; i < ancestry.size(); ++i) {
    if (i == 0 || std::cmp_less(i, expiry.kept)) {
      ended.erase(ancestry[i]);
    } else {
      ended[ancestry[i]] = IntegerIn(Snapshot(ancestry[i - 1]), "timestamp-ms");
    }
  }
  for (const int64_t id : Pinned()) ended.erase(id);
  std::vector<int64_t> ids;
  for (const auto& [id, millis] : ended) {
    if (absl::FromUnixMillis(millis) <= expiry.cutoff) ids.push_back(id);
  }
  return ids;
}

Json Requirements(const Metadata& base) {
  const Json& json = base.json();
  const int64_t current = base.current_id();
  Json requirements = Json::array({
      {{"type", "assert-table-uuid"}, {"uuid", Member(json, "table-uuid")}},
      {{"type", "assert-ref-snapshot-id"},
       {"ref", "main"},
       {"snapshot-id", current == kNoSnapshot ? Json() : Json(current)}},
      {{"type", "assert-current-schema-id"},
       {"current-schema-id", Member(json, "current-schema-id")}},
      {{"type", "assert-last-assigned-field-id"},
       {"last-assigned-field-id", Member(json, "last-column-id")}},
      {{"type", "assert-default-spec-id"}, {"default-spec-id", Member(json, "default-spec-id")}},
  });
  return requirements;
}

Json Updated(const Metadata& base, const Json& updates, absl::Time now) {
  Json json = base.json();
  const int64_t before = IntegerIn(json, "last-updated-ms");
  json["last-updated-ms"] = std::max(before, absl::ToUnixMillis(now));
  for (const Json& update : updates) Apply(update, json);
  Json& log = json["metadata-log"];
  log.push_back({{"metadata-file", base.file()}, {"timestamp-ms", before}});
  const int64_t most =
      std::max<int64_t>(base.NumberProperty("write.metadata.previous-versions-max", 100), 1);
  if (std::ssize(log) > most) log.erase(log.begin(), log.end() - most);
  return json;
}

Json Created(const Json& request, const std::string& location, absl::Time now) {
  return {{"format-version", 2},
          {"table-uuid", lake::RandomUuid()},
          {"location", location},
          {"last-sequence-number", 0},
          {"last-updated-ms", absl::ToUnixMillis(now)},
          {"last-column-id", request["schema"]["fields"].back()["id"]},
          {"schemas", Json::array({request["schema"]})},
          {"current-schema-id", 0},
          {"partition-specs", Json::array({request["partition-spec"]})},
          {"default-spec-id", 0},
          {"last-partition-id", request["partition-spec"]["fields"].back()["field-id"]},
          {"sort-orders", Json::array({{{"order-id", 0}, {"fields", Json::array()}}})},
          {"default-sort-order-id", 0},
          {"properties", request["properties"]},
          {"current-snapshot-id", kNoSnapshot},
          {"refs", Json::object()},
          {"snapshots", Json::array()},
          {"snapshot-log", Json::array()},
          {"metadata-log", Json::array()}};
}

}  // namespace partingest::iceberg
