#include "common/folder_reader.h"

#include <algorithm>
#include <functional>

#include "base/status.h"

namespace partingest::internal {

void FolderReader::Use(std::shared_ptr<const std::vector<std::string>> all) {
  all_ = std::move(all);
  next_ = static_cast<size_t>(std::ranges::lower_bound(*all_, std::max(prefix_, from_)) -
                              all_->begin());
}

absl::StatusOr<FolderEntry> FolderReader::Next() {
  if (all_ != nullptr) {
    if (next_ == all_->size()) return FolderEntry();
    const std::string& packed = (*all_)[next_];
    FolderEntry entry{.name = packed.substr(0, packed.find('\0'))};
    if (!entry.name.starts_with(prefix_)) return FolderEntry();
    if (entry.name.size() < packed.size()) entry.facts = packed.substr(entry.name.size() + 1);
    ++next_;
    return entry;
  }
  if (!scanned_ || (starts_.empty() && !beyond_.empty())) PARTINGEST_RETURN_IF_ERROR(Scan());
  if (starts_.empty()) return FolderEntry();
  const uint32_t start = starts_.back();
  starts_.pop_back();
  return FolderEntry{std::string(NameAt(start)), std::string(FactsAt(start))};
}

absl::Status FolderReader::Scan() {
  if (scanned_) from_ = std::exchange(beyond_, "");
  scanned_ = true;
  names_.clear();
  PARTINGEST_RETURN_IF_ERROR(
      tree_->Scan(folder_, prefix_, [this](std::string_view name, std::string_view facts) {
        if (name >= from_ && (beyond_.empty() || name < beyond_)) Add(name, facts);
      }));
  const auto name_at = [this](uint32_t start) { return NameAt(start); };
  std::ranges::sort(starts_, std::greater(), name_at);
  // A name that is replaced during the scan can be seen twice.
  starts_.erase(std::ranges::unique(starts_, {}, name_at).begin(), starts_.end());
  names_.shrink_to_fit();
  return absl::OkStatus();
}

void FolderReader::Add(std::string_view name, std::string_view facts) {
  starts_.push_back(static_cast<uint32_t>(names_.size()));
  names_.append(name).push_back('\0');
  names_.append(facts).push_back('\0');
  if (names_.size() > window_bytes_ && starts_.size() > 1) DropGreatest();
}

// Makes room by leaving the greatest quarter of the names to a later scan.
void FolderReader::DropGreatest() {
  const auto cut = starts_.begin() + (std::ssize(starts_) * 3 / 4);
  std::ranges::nth_element(starts_, cut, {}, [this](uint32_t start) { return NameAt(start); });
  beyond_ = NameAt(*cut);
  starts_.erase(cut, starts_.end());
  std::erase_if(starts_, [this](uint32_t start) { return NameAt(start) == beyond_; });
  std::string kept;
  kept.reserve(names_.size());
  for (uint32_t& start : starts_) {
    const std::string_view name = NameAt(start);
    const std::string_view facts = FactsAt(start);
    start = static_cast<uint32_t>(kept.size());
    kept.append(name).push_back('\0');
    kept.append(facts).push_back('\0');
  }
  names_ = std::move(kept);
}

}  // namespace partingest::internal
