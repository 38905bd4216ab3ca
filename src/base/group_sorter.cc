#include "base/group_sorter.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "base/packing.h"
#include "base/status.h"
#include "base/stop.h"

namespace partingest {
namespace {

// An entry is its group, its side, and then its payload to the end.
constexpr size_t kEntryOverhead = 2 * sizeof(int64_t);
constexpr size_t kSortBlockBytes = size_t{64} << 10;

bool EntryBefore(std::string_view a, std::string_view b) {
  const int order = UnpackText(a).compare(UnpackText(b));
  return order != 0 ? order < 0 : UnpackInteger(a) < UnpackInteger(b);
}

}  // namespace

class GroupSorter::Cursor {
 public:
  Cursor(const TempFile& file, Run run) : file_(file), unread_(run) {}

  // Lasts until the next Advance.
  std::string_view entry() const { return entry_; }

  // False at the run's end.
  absl::StatusOr<bool> Advance() {
    if (rest_.empty() && unread_.begin == unread_.end) return false;
    PARTINGEST_RETURN_IF_ERROR(Buffer(sizeof(int64_t)));
    const auto size = static_cast<size_t>(UnpackInteger(rest_));
    PARTINGEST_RETURN_IF_ERROR(Buffer(size));
    entry_ = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return true;
  }

 private:
  absl::Status Buffer(size_t size) {
    const size_t kept = rest_.size();
    if (kept >= size) return absl::OkStatus();
    const size_t more =
        std::min<uint64_t>(std::max(size, kSortBlockBytes) - kept, unread_.end - unread_.begin);
    buffer_.erase(0, buffer_.size() - kept);
    buffer_.resize(kept + more);
    rest_ = buffer_;
    const uint64_t offset = std::exchange(unread_.begin, unread_.begin + more);
    return file_.ReadAt(offset, std::span(buffer_).subspan(kept));
  }

  const TempFile& file_;
  Run unread_;
  std::string buffer_;
  std::string_view rest_;  // The end of `buffer_`.
  std::string_view entry_;
};

absl::Status GroupSorter::Add(std::string_view group, int64_t side, std::string_view payload) {
  const size_t size = kEntryOverhead + group.size() + payload.size();
  const size_t index = entries_.capacity() * sizeof(std::string_view);
  if (!entries_.empty() && held_.size() + size + index > memory_) {
    PARTINGEST_RETURN_IF_ERROR(Spill());
  }
  if (entries_.empty()) held_.reserve(std::max(memory_, size));
  PackText(group, held_);
  PackInteger(side, held_);
  held_.append(payload);
  entries_.push_back(std::string_view(held_).substr(held_.size() - size));
  largest_entry_ = std::max(largest_entry_, size);
  return absl::OkStatus();
}

absl::StatusOr<GroupSorter::Run> GroupSorter::Write(EntryStream entries, TempFile& file) {
  const uint64_t begin = file.size();
  std::string block;
  PARTINGEST_RETURN_IF_ERROR(entries([&](std::string_view entry) {
    PackText(entry, block);
    if (block.size() < kSortBlockBytes) return absl::OkStatus();
    absl::Status written = file.Append(block).status();
    block.clear();
    return written;
  }));
  PARTINGEST_RETURN_IF_ERROR(file.Append(block).status());
  return Run{.begin = begin, .end = file.size()};
}

absl::Status GroupSorter::SortHeld(EntryVisitor visit) {
  std::ranges::sort(entries_, EntryBefore);
  for (const std::string_view entry : entries_) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(stop_));
    PARTINGEST_RETURN_IF_ERROR(visit(entry));
  }
  entries_.clear();
  held_.clear();
  return absl::OkStatus();
}

absl::Status GroupSorter::Spill() {
  if (file_ == nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(file_, TempFile::Create(temp_dir_));
  }
  PARTINGEST_ASSIGN_OR_RETURN(const Run run,
                              Write([&](EntryVisitor visit) { return SortHeld(visit); }, *file_));
  runs_.push_back(run);
  return absl::OkStatus();
}

absl::Status GroupSorter::Merge(std::span<const Run> runs, EntryVisitor visit) const {
  std::deque<Cursor> cursors;
  std::vector<Cursor*> heap;
  const auto after = [](Cursor* a, Cursor* b) { return EntryBefore(b->entry(), a->entry()); };
  const auto advance = [&](Cursor& cursor) {
    const absl::StatusOr<bool> more = cursor.Advance();
    if (more.value_or(false)) {
      heap.push_back(&cursor);
      std::ranges::push_heap(heap, after);
    }
    return more.status();
  };
  for (const Run& run : runs)
    PARTINGEST_RETURN_IF_ERROR(advance(cursors.emplace_back(*file_, run)));
  while (!heap.empty()) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(stop_));
    std::ranges::pop_heap(heap, after);
    Cursor& least = *heap.back();
    heap.pop_back();
    PARTINGEST_RETURN_IF_ERROR(visit(least.entry()));
    PARTINGEST_RETURN_IF_ERROR(advance(least));
  }
  return absl::OkStatus();
}

// Each open run takes a buffer, so only so many can be merged at once.
absl::Status GroupSorter::MergeUntilFewRuns() {
  const size_t most = std::max<size_t>(2, memory_ / std::max(kSortBlockBytes, largest_entry_));
  while (runs_.size() > most) {
    PARTINGEST_ASSIGN_OR_RETURN(auto file, TempFile::Create(temp_dir_));
    std::vector<Run> longer;
    for (size_t first = 0; first < runs_.size(); first += most) {
      const auto some = std::span(runs_).subspan(first, std::min(most, runs_.size() - first));
      const auto merged = [&](EntryVisitor visit) { return Merge(some, visit); };
      PARTINGEST_ASSIGN_OR_RETURN(longer.emplace_back(), Write(merged, *file));
    }
    file_ = std::move(file);
    runs_ = std::move(longer);
  }
  return absl::OkStatus();
}

absl::Status GroupSorter::Drain(Visitor visit, absl::FunctionRef<absl::Status()> end_group) {
  std::optional<std::string> open_group;
  const auto take = [&](std::string_view entry) -> absl::Status {
    if (const std::string_view group = UnpackText(entry); open_group != group) {
      if (open_group) PARTINGEST_RETURN_IF_ERROR(end_group());
      open_group = group;
    }
    const int64_t side = UnpackInteger(entry);
    return visit(side, entry);
  };
  if (runs_.empty()) {
    PARTINGEST_RETURN_IF_ERROR(SortHeld(take));
  } else {
    PARTINGEST_RETURN_IF_ERROR(Spill());
    std::string().swap(held_);
    entries_.shrink_to_fit();
    PARTINGEST_RETURN_IF_ERROR(MergeUntilFewRuns());
    PARTINGEST_RETURN_IF_ERROR(Merge(runs_, take));
  }
  return open_group ? end_group() : absl::OkStatus();
}

}  // namespace partingest
