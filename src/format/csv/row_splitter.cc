#include "format/csv/row_splitter.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/text.h"

namespace partingest {
namespace {

// The lowest set bit lies in the first byte of `word` that equals `c`.
uint64_t MatchBytes(uint64_t word, char c) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const uint64_t difference = word ^ (kOnes * static_cast<uint8_t>(c));
  return (difference - kOnes) & ~difference & (kOnes << 7);
}

}  // namespace

inline size_t RowSplitter::FindFieldEnd(std::string_view text, size_t at) const {
  const char delimiter = syntax_.delimiter;
  if constexpr (std::endian::native == std::endian::little) {
    for (uint64_t word = 0; at + sizeof(word) <= text.size(); at += sizeof(word)) {
      std::memcpy(&word, text.data() + at, sizeof(word));
      const uint64_t matches =
          MatchBytes(word, delimiter) | MatchBytes(word, '\n') | MatchBytes(word, '\r');
      if (matches != 0) return at + (std::countr_zero(matches) / 8);
    }
  }
  while (at < text.size() && text[at] != delimiter && text[at] != '\n' && text[at] != '\r') ++at;
  return at;
}

inline size_t RowSplitter::SkipPadding(std::string_view text, size_t at) const {
  while (at < text.size() && text[at] == ' ' && syntax_.delimiter != ' ') ++at;
  return at;
}

inline void RowSplitter::AddBare(std::string_view field) {
  if (fields_.size() > most_fields_) return;
  if (syntax_.padded) field = TrimSpace(field);
  if (field.empty() || (!nulls_.empty() && std::ranges::find(nulls_, field) != nulls_.end())) {
    fields_.emplace_back();
  } else {
    fields_.emplace_back(field);
  }
}

// Moves `at` from the opening quote to the end of the field.
RowSplitter::Result RowSplitter::AddQuoted(std::string_view text, bool last, size_t& at) {
  const size_t begin = at + 1;
  bool escaped = false;
  size_t end = text.find('"', begin);
  while (end < text.size() - 1 && text[end + 1] == '"') {
    escaped = true;
    end = text.find('"', end + 2);
  }
  if (end == std::string_view::npos) return last ? kUnclosedQuote : kNeedsMore;
  at = SkipPadding(text, end + 1);
  if (at < text.size() && text[at] != syntax_.delimiter && text[at] != '\n' && text[at] != '\r') {
    return kTextAfterQuote;
  }
  if (fields_.size() > most_fields_) return kRow;
  if (escaped) escaped_.push_back(fields_.size());
  fields_.emplace_back(text.substr(begin, end - begin));
  return kRow;
}

void RowSplitter::Unescape() {
  unescaped_.clear();
  unescaped_.reserve(raw_.size());  // So that the views stay valid.
  for (const size_t index : escaped_) {
    const size_t begin = unescaped_.size();
    std::string_view rest = *fields_[index];
    for (size_t quote = rest.find('"'); quote != std::string_view::npos; quote = rest.find('"')) {
      unescaped_.append(rest.substr(0, quote + 1));
      rest.remove_prefix(quote + 2);
    }
    unescaped_.append(rest);
    fields_[index] = std::string_view(unescaped_).substr(begin);
  }
}

RowSplitter::Result RowSplitter::Split(std::string_view text, bool last) {
  fields_.clear();
  escaped_.clear();
  size_t at = 0;
  for (;; ++at) {
    const size_t start = SkipPadding(text, at);
    if (start < text.size() && text[start] == '"' && syntax_.quoting) {
      at = start;
      if (const Result result = AddQuoted(text, last, at); result != kRow) return result;
    } else {
      const size_t end = FindFieldEnd(text, at);
      AddBare({text.data() + at, end - at});
      at = end;
    }
    if (at == text.size() || text[at] != syntax_.delimiter) break;
  }
  if (at == text.size() && !last) return kNeedsMore;
  raw_ = text.substr(0, at);
  if (!escaped_.empty()) Unescape();
  return kRow;
}

bool RowSplitter::IsBlank() const {
  // A lone "" is empty text. DOS ends a file with 0x1A.
  if (fields_.size() == 1) return TrimSpace(raw_).empty() || raw_ == "\x1A";
  return std::ranges::all_of(
             raw_, [&](char c) { return c == syntax_.delimiter || c == ' ' || c == '"'; }) &&
         std::ranges::all_of(fields_,
                             [](const auto& field) { return !field || TrimSpace(*field).empty(); });
}

}  // namespace partingest
