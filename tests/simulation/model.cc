#include "simulation/model.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "fmt/format.h"

namespace partingest::simulation {

std::string Content::Bytes() const {
  std::string bytes;
  for (const Event& event : events) {
    bytes += fmt::format(R"({{"id":"{}","sequence":{},"payload":"{}"}})", event.id,
                         event.sequence ? std::to_string(*event.sequence) : "null", event.payload);
    bytes += '\n';
  }
  // One bad line is a reject. Several, in so short an object, fail it.
  if (has_reject) bytes += "{\"id\": oops}\n";
  if (corrupt) bytes += "{\"id\": oops}\n{\"id\": oops}\n";
  return bytes;
}

std::string Describe(const Row& row) {
  return fmt::format("{} {} {}@{}#{} sequence={} {}", row.id.value_or("-"), row.partition, row.key,
                     row.version, row.number, ToString(row.values[0], {ColumnType::kInt64}),
                     ToString(row.values[1], {ColumnType::kString}));
}

void Model::Write(const ObjectInfo& object, const Content& content) {
  Key& key = keys_[object.key];
  key.contents[object.version] = content;
  key.current = object.version;
  ++key.writes;
}

void Model::Land(const Change& change) {
  if (shape_.mode == Mode::kReplace) {
    std::erase_if(delivered_,
                  [&](const auto& row) { return PartitionOf(row.key) == change.partition; });
    for (auto& [name, key] : keys_) {
      if (PartitionOf(name) != change.partition) continue;
      key.landed.clear();
      // A rebuild forgets a key that it does not hold.
      if (std::ranges::count(change.objects, name, &ChangedObject::key) == 0) {
        key.rank_time = absl::InfinitePast();
        key.ranked_bytes.reset();
      }
    }
  }
  for (const ChangedObject& object : change.objects) {
    if (shape_.mode == Mode::kAppend) {
      std::erase_if(delivered_, [&](const auto& row) { return row.key == object.key; });
    }
    Key& key = keys_.at(object.key);
    if (object.rank_time < key.rank_time) {
      rank_times_.Update(absl::InternalError("the rank time of " + object.key + " fell"));
    }
    const Content& content = key.contents.at(object.version);
    if (key.ranked_bytes == content.Bytes() && object.rank_time != key.rank_time) {
      rank_times_.Update(absl::InternalError("the same bytes gave a new rank to " + object.key));
    }
    key.ranked_bytes = content.Bytes();
    key.landed = object.version;
    key.rank_time = object.rank_time;
    ++key.landings;
    if (content.corrupt) continue;
    int64_t number = 0;
    for (const Event& event : content.events) {
      delivered_.push_back({event, object.key, object.version, ++number, object.rank_time});
    }
  }
}

std::vector<std::string> Model::Rows() const {
  // Among equals the later one wins, which stands for the commit and the row number.
  const auto rank = [&](const Delivered& row) {
    return std::tuple(shape_.ordered ? row.event.sequence : std::nullopt, row.rank_time, row.key);
  };
  std::map<std::string, const Delivered*> winners;
  for (const Delivered& row : delivered_) {
    std::string slot = row.event.id;
    if (shape_.mode == Mode::kReplace || merges_by_day_) slot += PartitionOf(row.key);
    if (shape_.mode == Mode::kAppend || !shape_.has_id) slot = std::to_string(winners.size());
    const Delivered*& winner = winners[slot];
    if (winner == nullptr || rank(row) >= rank(*winner)) winner = &row;
  }

  std::vector<std::string> rows;
  for (const auto& [slot, row] : winners) {
    const Event& event = row->event;
    const std::vector<Value> values = {event.sequence ? Value(*event.sequence) : Value(),
                                       event.payload};
    rows.push_back(
        Describe({.values = values,
                  .id = shape_.has_id ? std::optional<std::string_view>(event.id) : std::nullopt,
                  .partition = PartitionOf(row->key),
                  .key = row->key,
                  .version = row->version,
                  .number = row->number}));
  }
  std::ranges::sort(rows);
  return rows;
}

absl::Status Model::CheckExactlyOnce() const {
  for (const auto& [name, key] : keys_) {
    // A rebuild sends a partition's unchanged objects again.
    if (shape_.mode != Mode::kReplace && key.landings > key.writes) {
      return absl::InternalError(fmt::format("{} was written {} times and landed {} times", name,
                                             key.writes, key.landings));
    }
  }
  return rank_times_;
}

absl::Status Model::CheckUpToDate(std::string_view prefix) const {
  for (const auto& [name, key] : keys_) {
    if (name.starts_with(prefix) && !key.deleted() && !IsBlocked(name) &&
        key.landed != key.current) {
      return absl::InternalError(fmt::format(R"(the table has version "{}" of {}, the store "{}")",
                                             key.landed, name, key.current));
    }
  }
  return absl::OkStatus();
}

absl::Status Model::CheckDeletionsLanded() const {
  if (shape_.mode != Mode::kReplace) return absl::OkStatus();
  std::set<std::string> rebuilt;
  for (const auto& [name, key] : keys_) {
    if (!key.deleted() && !IsBlocked(name)) rebuilt.insert(PartitionOf(name));
  }
  for (const auto& [name, key] : keys_) {
    if (key.deleted() && !key.landed.empty() && rebuilt.contains(PartitionOf(name))) {
      return absl::InternalError("the table still has the deleted " + name);
    }
  }
  return absl::OkStatus();
}

bool Model::IsBlocked(const std::string& key) const {
  return std::ranges::any_of(keys_, [&](const auto& other) {
    const bool matters = shape_.mode == Mode::kReplace
                             ? PartitionOf(other.first) == PartitionOf(key)
                             : other.first == key;
    return matters && other.second.corrupt();
  });
}

}  // namespace partingest::simulation
