#include "contest.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>

#include "absl/hash/hash.h"
#include "base/status.h"
#include "base/stop.h"
#include "store_io.h"

namespace partingest::lake {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// An entry is this, then the id, the order and the origin.
struct EntryHead {
  static EntryHead At(const char* entry) {
    EntryHead head;
    std::memcpy(&head, entry, sizeof head);
    return head;
  }

  size_t size() const { return sizeof *this + id_size + order_size + origin_size; }

  uint64_t position;
  int64_t number;
  uint32_t hash;
  internal::Day day;
  int32_t object;
  uint32_t id_size;
  uint32_t order_size;
  uint32_t origin_size;
};

void AppendSortable(int64_t value, std::string& out) {
  AppendBigEndian(static_cast<uint64_t>(value) ^ kSignBit, 8, out);
}

}  // namespace

void AppendOrder(const Cells& cells, size_t row, const ColumnType& type, std::string& out) {
  if (cells.is_null(row)) return;
  out.push_back(1);
  if (type.kind == ColumnType::kDecimal) {
    const auto bits = static_cast<absl::uint128>(Unscaled(cells.text(row)));
    AppendBigEndian(bits ^ absl::MakeUint128(kSignBit, 0), 16, out);
  } else if (IsText(type)) {
    out.append(cells.text(row));
  } else if (type.kind == ColumnType::kDouble) {
    constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();
    const int64_t bits = cells.integer(row);
    const int64_t ordered = bits < 0 ? -(bits & kHighest) : bits;
    AppendSortable(std::isnan(std::bit_cast<double>(bits)) ? kHighest : ordered, out);
  } else {
    AppendSortable(cells.integer(row), out);
  }
}

void AppendOrigin(int64_t rank_micros, std::string_view source, std::string_view key,
                  int64_t commit, std::string& out) {
  AppendSortable(rank_micros, out);
  out.append(source).push_back('\0');
  out.append(key).push_back('\0');
  AppendSortable(commit, out);
}

uint64_t HashOfId(internal::Day day, std::string_view id) {
  // Abseil promises good bits only where its own tables look.
  const uint64_t mixed = (absl::Hash<std::string_view>()(id) + static_cast<uint32_t>(day)) *
                         uint64_t{0x9e3779b97f4a7c15};
  return mixed ^ (mixed >> 32);
}

absl::Status Contest::Enter(const Entrant& entrant) {
  const EntryHead head{.position = entrant.position,
                       .number = entrant.number,
                       .hash = static_cast<uint32_t>(entrant.hash),
                       .day = entrant.day,
                       .object = entrant.object,
                       .id_size = static_cast<uint32_t>(entrant.id.size()),
                       .order_size = static_cast<uint32_t>(entrant.order.size()),
                       .origin_size = static_cast<uint32_t>(entrant.origin.size())};
  Bucket& bucket = buckets_[entrant.hash >> 56];
  bucket.held.append(reinterpret_cast<const char*>(&head), sizeof head).append(entrant.id);
  if (!entrant.order.empty()) bucket.held.append(entrant.order);
  if (!entrant.origin.empty()) bucket.held.append(entrant.origin);
  held_ += head.size();
  return held_ > memory_ ? Spill() : absl::OkStatus();
}

absl::Status Contest::Spill() {
  if (!file_) {
    PARTINGEST_ASSIGN_OR_RETURN(file_, NewSpillFile(temp_dir_));
  }
  for (Bucket& bucket : buckets_) {
    if (bucket.held.empty()) continue;
    PARTINGEST_ASSIGN_OR_RETURN(const uint64_t offset, file_->Append(bucket.held));
    bucket.spilled.emplace_back(offset, bucket.held.size());
    bucket.bytes += bucket.held.size();
    std::string().swap(bucket.held);
  }
  held_ = 0;
  return absl::OkStatus();
}

void Contest::Judge(std::string_view entries, std::vector<bool>& lost) {
  const auto id = [](const char* entry, const EntryHead& head) {
    return std::string_view(entry + sizeof head, head.id_size);
  };
  const auto rank = [&](const char* entry, const EntryHead& head) {
    const std::string_view order(entry + sizeof head + head.id_size, head.order_size);
    const std::string_view origin(order.data() + order.size(), head.origin_size);
    return std::tuple(order, head.object < 0 ? origin : std::string_view(origins_[head.object]),
                      head.number, head.position);
  };
  winners_.assign(std::bit_ceil((2 * entries.size() / sizeof(EntryHead)) + 1), nullptr);
  const size_t mask = winners_.size() - 1;
  while (!entries.empty()) {
    const char* const entry = entries.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
    const EntryHead head = EntryHead::At(entry);
    entries.remove_prefix(head.size());
    size_t slot = head.hash & mask;
    for (; winners_[slot] != nullptr; slot = (slot + 1) & mask) {
      const char* const rival = winners_[slot];
      const EntryHead other = EntryHead::At(rival);
      if (other.hash != head.hash || other.day != head.day || id(rival, other) != id(entry, head)) {
        continue;
      }
      const bool wins = rank(entry, head) > rank(rival, other);
      lost[wins ? other.position : head.position] = true;
      if (wins) winners_[slot] = entry;
      break;
    }
    if (winners_[slot] == nullptr) winners_[slot] = entry;
  }
}

absl::Status Contest::DecideSpilled(const Bucket& bucket, std::vector<bool>& lost) {
  // A bucket that is too large is read several times, for a share of its ids each time.
  const uint64_t passes = 1 + (2 * bucket.bytes / memory_);
  std::string piece;
  for (uint64_t pass = 0; pass < passes; ++pass) {
    std::string entries;
    size_t limit = memory_;
    for (const auto& [offset, size] : bucket.spilled) {
      piece.resize(size);
      PARTINGEST_RETURN_IF_ERROR(file_->ReadAt(offset, piece));
      for (size_t at = 0; at < size;) {
        const EntryHead head = EntryHead::At(&piece[at]);
        if ((head.hash * passes) >> 32 == pass) entries.append(piece, at, head.size());
        at += head.size();
      }
      if (entries.size() <= limit) continue;
      // Few ids have many rows, and only their winners need stay.
      Judge(entries, lost);
      std::string kept;
      for (const char* entry : winners_) {
        if (entry != nullptr) kept.append(entry, EntryHead::At(entry).size());
      }
      entries = std::move(kept);
      limit = std::max(limit, 2 * entries.size());
    }
    Judge(entries, lost);
  }
  return absl::OkStatus();
}

absl::Status Contest::Decide(std::vector<bool>& lost, const std::stop_token& stop) {
  if (file_) PARTINGEST_RETURN_IF_ERROR(Spill());
  for (const Bucket& bucket : buckets_) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(stop));
    if (file_) {
      PARTINGEST_RETURN_IF_ERROR(DecideSpilled(bucket, lost));
    } else {
      Judge(bucket.held, lost);
    }
  }
  return absl::OkStatus();
}

}  // namespace partingest::lake
