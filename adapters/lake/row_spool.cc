#include "row_spool.h"

#include <algorithm>
#include <cstring>

#include "base/status.h"
#include "cells.h"
#include "store_io.h"

namespace partingest::lake {
namespace {

constexpr size_t kBlockBytes = 128 << 10;

// A row is its tag and then its cells. A cell is one of these bytes. After kHasValue comes a word,
// or the size and the bytes of a text. kAsColumn + n repeats the row's cell in column n.
enum CellForm : uint8_t { kIsNull, kHasValue, kAsColumn };

template <typename T>
void PutRaw(T value, char*& next) {
  std::memcpy(next, &value, sizeof value);
  next += sizeof value;
}

template <typename T>
T TakeRaw(const char*& next) {
  T value;
  std::memcpy(&value, next, sizeof value);
  next += sizeof value;
  return value;
}

// Turns rows back into columns.
class Unspooler {
 public:
  Unspooler(std::span<const uint8_t> is_text, RowSpool::Visitor visit)
      : is_text_(is_text),
        visit_(visit),
        most_rows_(std::clamp<size_t>((64 << 10) / is_text.size(), 16, RowSpool::kMostRows)),
        columns_(is_text.size()),
        views_(is_text.size()) {}

  absl::Status Take(std::string_view block) {
    const char* const end = block.data() + block.size();
    for (const char* next = block.data(); next != end;) {
      // Columns repeat the same ones in all the rows of a visit.
      if (!TakeRow(next) || rows_ == most_rows_) PARTINGEST_RETURN_IF_ERROR(Flush());
    }
    bytes_ += block.size();
    return bytes_ >= 4 * kBlockBytes ? Flush() : absl::OkStatus();
  }

  absl::Status Flush() {
    if (rows_ == 0) return absl::OkStatus();
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Held& held = columns_[columns_[i].repeats == 0 ? i : columns_[i].repeats - kAsColumn];
      views_[i] = {held.valid.data(), held.words.data(), held.text.data()};
    }
    PARTINGEST_RETURN_IF_ERROR(visit_(views_, runs_));
    for (Held& held : columns_) held.text.clear();
    runs_.clear();
    rows_ = 0;
    bytes_ = 0;
    return absl::OkStatus();
  }

 private:
  struct Held {
    std::vector<uint8_t> valid;
    std::vector<int64_t> words;
    std::string text;
    // The form of its cells if they repeat another column's, or else 0.
    uint8_t repeats = 0;
  };

  // False, and `start` stays, if the row must be the first of a visit.
  bool TakeRow(const char*& start) {
    if (rows_ == room_) Grow();
    const char* next = start;
    const auto tag = TakeRaw<uint32_t>(next);
    for (size_t i = 0; i < columns_.size(); ++i) {
      Held& held = columns_[i];
      const auto form = TakeRaw<uint8_t>(next);
      if (const uint8_t repeats = form >= kAsColumn ? form : 0; repeats != held.repeats) {
        if (rows_ > 0) return false;
        held.repeats = repeats;
      }
      if (form >= kAsColumn) continue;
      held.valid[rows_] = form;
      if (is_text_[i] == 0) {
        held.words[rows_] = form == kHasValue ? TakeRaw<int64_t>(next) : 0;
        continue;
      }
      if (form == kHasValue) {
        const auto size = TakeRaw<uint32_t>(next);
        held.text.append(next, size);
        next += size;
      }
      held.words[rows_] = std::ssize(held.text);
    }
    if (runs_.empty() || runs_.back().tag != tag) runs_.push_back({tag, rows_});
    ++runs_.back().size;
    ++rows_;
    start = next;
    return true;
  }

  void Grow() {
    room_ = std::min<size_t>(std::max<size_t>(8 * room_, 16), most_rows_);
    for (Held& held : columns_) {
      held.valid.resize(room_);
      held.words.resize(room_);
    }
  }

  const std::span<const uint8_t> is_text_;
  const RowSpool::Visitor visit_;
  const size_t most_rows_;
  std::vector<Held> columns_;
  std::vector<ColumnView> views_;
  std::vector<RowSpool::Run> runs_;
  uint32_t rows_ = 0;
  size_t room_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

absl::Status RowSpool::Add(uint32_t tag, std::span<const ColumnView> columns,
                           std::span<const uint32_t> rows, std::span<const Day> days) {
  if (rows.empty()) return absl::OkStatus();
  std::vector<uint8_t> repeats(columns.size());
  size_t longest = sizeof tag;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (uint8_t other = 0; other < 2 && i >= 2; ++other) {
      if (is_text_[i] == is_text_[other] && SameMemory(columns[i], columns[other])) {
        repeats[i] = kAsColumn + other;
      }
    }
    longest += 1 + sizeof(int64_t) + (is_text_[i] != 0 ? columns[i].words[rows.back()] : 0);
  }
  if (row_.size() < longest) row_.resize(longest);

  for (const uint32_t row : rows) {
    char* next = row_.data();
    PutRaw(tag, next);
    for (size_t i = 0; i < columns.size(); ++i) {
      const uint8_t form = repeats[i] != 0 ? repeats[i] : columns[i].valid[row];
      PutRaw(form, next);
      if (form != kHasValue) continue;
      if (is_text_[i] == 0) {
        PutRaw(columns[i].integer(row), next);
      } else {
        const std::string_view text = columns[i].text(row);
        PutRaw(static_cast<uint32_t>(text.size()), next);
        next = std::copy(text.begin(), text.end(), next);
      }
    }
    const size_t size = next - row_.data();
    Bucket& bucket = buckets_[days[row]];
    if (bucket.held.empty() || bucket.held.back().size() + size > bucket.held.back().capacity()) {
      // Blocks never grow. Every day can fill a few before a spill, and a day of few rows takes
      // little.
      const size_t room = std::min({kBlockBytes, memory_ / buckets_.size() / 3, bucket.bytes});
      bucket.held.emplace_back().reserve(std::max(room, size));
      held_ += sizeof(std::string) + bucket.held.back().capacity();
    }
    bucket.held.back().append(row_.data(), size);
    bucket.bytes += size;
  }
  return held_ > memory_ ? Spill() : absl::OkStatus();
}

absl::Status RowSpool::Spill() {
  if (!file_) {
    PARTINGEST_ASSIGN_OR_RETURN(file_, NewSpillFile(temp_dir_));
  }
  for (auto& [day, bucket] : buckets_) {
    for (const std::string& block : bucket.held) {
      PARTINGEST_ASSIGN_OR_RETURN(const uint64_t offset, file_->Append(block));
      bucket.spilled.emplace_back(offset, block.size());
    }
    bucket.held.clear();
  }
  held_ = 0;
  return absl::OkStatus();
}

std::map<Day, size_t> RowSpool::Sizes() const {
  std::map<Day, size_t> sizes;
  for (const auto& [day, bucket] : buckets_) sizes[day] = bucket.bytes;
  return sizes;
}

absl::Status RowSpool::Read(Day day, Visitor visit) const {
  const auto found = buckets_.find(day);
  if (found == buckets_.end()) return absl::OkStatus();
  Unspooler rows(is_text_, visit);
  std::string block;
  for (const auto& [offset, size] : found->second.spilled) {
    block.resize(size);
    PARTINGEST_RETURN_IF_ERROR(file_->ReadAt(offset, block));
    PARTINGEST_RETURN_IF_ERROR(rows.Take(block));
  }
  for (const std::string& held : found->second.held) PARTINGEST_RETURN_IF_ERROR(rows.Take(held));
  return rows.Flush();
}

}  // namespace partingest::lake
