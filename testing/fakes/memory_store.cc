#include "partingest/testing/memory_store.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/stable_hash.h"
#include "fmt/format.h"

namespace partingest::testing {
namespace {

// A page token is one of these, then the place of the last entry returned.
constexpr char kEmptyPageNext = 'e';
constexpr char kFullPageNext = 'f';

ObjectInfo DescribeContent(std::string key, std::string_view data, absl::Time modified) {
  return {.key = std::move(key),
          .version = internal::StableHashText(data),
          .size = data.size(),
          .modified = modified};
}

// Text that sorts names in an order unrelated to their own.
std::string ShuffledPlace(std::string_view name) {
  std::string place = internal::StableHashText(name);
  std::ranges::reverse(place);
  return place.append(name);
}

}  // namespace

ObjectInfo MemoryStore::Put(std::string key, std::string data, absl::Time modified) {
  ObjectInfo info = DescribeContent(key, data, modified);
  const std::scoped_lock lock(mutex_);
  objects_.insert_or_assign(std::move(key), Object{.info = info, .data = std::move(data)});
  return info;
}

void MemoryStore::Remove(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  if (const auto it = objects_.find(key); it != objects_.end()) objects_.erase(it);
}

void MemoryStore::Archive(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  if (const auto it = objects_.find(key); it != objects_.end()) it->second.archived = true;
}

void MemoryStore::Restore(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  if (const auto it = objects_.find(key); it != objects_.end()) it->second.archived = false;
}

void MemoryStore::Touch(std::string_view key, absl::Time modified) {
  const std::scoped_lock lock(mutex_);
  const auto it = objects_.find(key);
  if (it == objects_.end()) return;
  it->second.info.version = internal::StableHashText(it->second.info.version);
  it->second.info.modified = modified;
}

MemoryStore::Entries MemoryStore::EntriesAfter(const ListRequest& request, std::string_view place,
                                               size_t count) const {
  std::string_view from = std::max<std::string_view>(request.prefix, request.start_after);
  if (!options_.unordered) from = std::max(from, place);
  Entries entries;
  for (auto it = objects_.lower_bound(from); it != objects_.end(); ++it) {
    const std::string_view key = it->first;
    if (!key.starts_with(request.prefix)) break;
    if (key == request.start_after) continue;
    Entry entry{.name = key, .object = &it->second};
    const size_t slash = key.find('/', request.prefix.size());
    if (request.delimited && slash != key.npos) entry = {.name = key.substr(0, slash + 1)};
    std::string own = options_.unordered ? ShuffledPlace(entry.name) : std::string(entry.name);
    if (own <= place) continue;
    entries.emplace(std::move(own), entry);
    if (entries.size() > count) entries.erase(std::prev(entries.end()));
    if (entries.size() == count && !options_.unordered) break;
  }
  return entries;
}

absl::StatusOr<ListPage> MemoryStore::List(const ListRequest& request) {
  const std::string place = request.page.empty() ? "" : request.page.substr(1);
  if (options_.empty_pages && !request.page.starts_with(kFullPageNext)) {
    return ListPage{.next_page = kFullPageNext + place};
  }
  const size_t size = std::max(1, std::min(request.max_entries, options_.page_size));
  const std::scoped_lock lock(mutex_);
  Entries entries = EntriesAfter(request, place, size + 1);
  ListPage page;
  if (entries.size() > size) {
    entries.erase(std::prev(entries.end()));
    page.next_page = kEmptyPageNext + entries.rbegin()->first;
  }
  for (const auto& [unused, entry] : entries) {
    if (entry.object == nullptr) {
      page.prefixes.emplace_back(entry.name);
    } else {
      page.objects.push_back(entry.object->info);
    }
  }
  return page;
}

absl::StatusOr<ObjectInfo> MemoryStore::Stat(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto it = objects_.find(key);
  if (it == objects_.end()) return absl::NotFoundError(fmt::format("stat {}: no such key", key));
  return it->second.info;
}

absl::StatusOr<size_t> MemoryStore::Read(const ObjectInfo& object, uint64_t offset,
                                         std::span<char> out) {
  const auto error = [&](absl::StatusCode code, std::string_view reason) {
    return absl::Status(code, fmt::format("read {}: {}", object.key, reason));
  };
  const std::scoped_lock lock(mutex_);
  const auto it = objects_.find(object.key);
  if (it == objects_.end()) return error(absl::StatusCode::kNotFound, "no such key");
  const Object& stored = it->second;
  if (stored.info.version != object.version) {
    return error(absl::StatusCode::kAborted, "another version has replaced it");
  }
  if (stored.archived) {
    return error(absl::StatusCode::kFailedPrecondition, "it is archived; restore it first");
  }
  if (out.empty() || offset > stored.data.size() || out.size() > stored.data.size() - offset) {
    return error(absl::StatusCode::kInvalidArgument, "the range is empty or beyond the end");
  }
  return stored.data.copy(out.data(), std::min(out.size(), options_.read_size), offset);
}

absl::Status MemoryStore::PutIfAbsent(std::string_view key, std::string_view data) {
  Object object{.info = DescribeContent(std::string(key), data, absl::UnixEpoch()),
                .data = std::string(data)};
  const std::scoped_lock lock(mutex_);
  if (objects_.emplace(key, std::move(object)).second) return absl::OkStatus();
  return absl::AlreadyExistsError(fmt::format("put {}: the key exists", key));
}

absl::Status MemoryStore::Delete(std::string_view key) {
  Remove(key);
  return absl::OkStatus();
}

}  // namespace partingest::testing
