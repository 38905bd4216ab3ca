#include "format/csv/row_splitter.h"

#include <algorithm>
#include <array>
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

// Where the quoted field that starts at `begin` ends in a line of words, or npos. Quotes that start
// and end words within it pair up. If they do not, the first word that ends in one closes it.
size_t LogFieldEnd(std::string_view line, size_t begin) {
  size_t end = std::string_view::npos;
  int64_t depth = 0;
  for (size_t at = begin; at < line.size();) {
    const std::string_view word = line.substr(at, line.find(' ', at) - at);
    const bool closed = at > begin && depth <= 0;
    if (closed && word.starts_with('"')) break;
    size_t opens = word.find_first_not_of('"');
    size_t closes = word.size() - 1 - word.find_last_not_of('"');
    if (opens == std::string_view::npos) {
      opens = at == begin ? (word.size() + 1) / 2 : word.size() / 2;
      closes = word.size() - opens;
    }
    depth += static_cast<int64_t>(opens) - static_cast<int64_t>(closes);
    at += word.size();
    if (closes > 0 && (depth <= 0 || end == std::string_view::npos)) end = at;
    ++at;
  }
  return end;
}

}  // namespace

// At a line end, or what may be a delimiter or an escape.
template <bool kPlain>
inline size_t RowSplitter::FindStop(std::string_view text, size_t at) const {
  const char delimiter = first_;
  const char escape = kPlain || syntax_.escape == 0 ? delimiter : syntax_.escape;
  if constexpr (std::endian::native == std::endian::little) {
    for (uint64_t word = 0; at + sizeof(word) <= text.size(); at += sizeof(word)) {
      std::memcpy(&word, text.data() + at, sizeof(word));
      const uint64_t matches = MatchBytes(word, delimiter) | MatchBytes(word, escape) |
                               MatchBytes(word, '\n') | MatchBytes(word, '\r');
      if (matches != 0) return at + (std::countr_zero(matches) / 8);
    }
  }
  for (; at < text.size(); ++at) {
    if (const char c = text[at]; c == delimiter || c == escape || c == '\n' || c == '\r') break;
  }
  return at;
}

template <bool kPlain>
inline bool RowSplitter::AtDelimiter(std::string_view text, size_t at) const {
  return at < text.size() && text[at] == first_ &&
         (kPlain || text.substr(at).starts_with(syntax_.delimiter));
}

inline size_t RowSplitter::SkipPadding(std::string_view text, size_t at) const {
  while (at < text.size() && text[at] == ' ' && first_ != ' ') ++at;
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

void RowSplitter::AddEscapedBare(std::string_view text, size_t& at) {
  const size_t begin = at;
  bool escaped = false;
  for (at = FindStop<false>(text, at); at < text.size(); at = FindStop<false>(text, at)) {
    if (text[at] == '\n' || text[at] == '\r' || AtDelimiter<false>(text, at)) break;
    if (text[at] == syntax_.escape) {
      escaped = true;
      at += text.substr(at + 1).starts_with("\r\n") ? 2 : 1;
    }
    at = std::min(at + 1, text.size());
  }
  const size_t index = fields_.size();
  AddBare(text.substr(begin, at - begin));
  if (escaped && index < fields_.size() && fields_[index]) escaped_.push_back({index, false});
}

template <bool kPlain>
RowSplitter::Result RowSplitter::AddQuoted(std::string_view text, bool last, size_t& at) {
  const size_t begin = at + 1;
  bool escaped = false;
  const auto find_quote = [&](size_t from) {
    if (kPlain || syntax_.escape == 0) return text.find('"', from);
    for (; from < text.size() && text[from] != '"'; ++from) {
      if (text[from] != syntax_.escape) continue;
      escaped = true;
      ++from;
    }
    return from < text.size() ? from : std::string_view::npos;
  };
  size_t end = find_quote(begin);
  while (end < text.size() - 1 && text[end + 1] == '"') {
    escaped = true;
    end = find_quote(end + 2);
  }
  if (end == std::string_view::npos) return last ? kUnclosedQuote : kNeedsMore;
  at = SkipPadding(text, end + 1);
  if (at < text.size() && !AtDelimiter<kPlain>(text, at) && text[at] != '\n' && text[at] != '\r') {
    return !last && syntax_.delimiter.starts_with(text.substr(at)) ? kNeedsMore : kTextAfterQuote;
  }
  if (fields_.size() > most_fields_) return kRow;
  if (escaped) escaped_.push_back({fields_.size(), true});
  fields_.emplace_back(text.substr(begin, end - begin));
  return kRow;
}

void RowSplitter::Unescape() {
  unescaped_.clear();
  unescaped_.reserve(raw_.size());  // So that the views stay valid.
  for (const auto& [index, quoted] : escaped_) {
    const size_t begin = unescaped_.size();
    std::string_view rest = *fields_[index];
    // The first of two quotes is an escape too.
    const auto find_escape = [&, in_quotes = quoted] {
      if (syntax_.escape == 0) return rest.find('"');
      const std::array<char, 2> escapes = {syntax_.escape, '"'};
      return rest.find_first_of(escapes.data(), 0, in_quotes ? 2 : 1);
    };
    for (size_t at = find_escape(); at < rest.size() - 1 && !rest.empty(); at = find_escape()) {
      unescaped_.append(rest.substr(0, at)).push_back(rest[at + 1]);
      rest.remove_prefix(at + 2);
    }
    unescaped_.append(rest);
    fields_[index] = std::string_view(unescaped_).substr(begin);
  }
}

template <bool kPlain>
RowSplitter::Result RowSplitter::SplitStrictly(std::string_view text, bool last) {
  fields_.clear();
  escaped_.clear();
  size_t at = 0;
  for (;; at += kPlain ? 1 : syntax_.delimiter.size()) {
    const size_t start = SkipPadding(text, at);
    if (start < text.size() && text[start] == '"' && syntax_.quoting) {
      at = start;
      if (const Result result = AddQuoted<kPlain>(text, last, at); result != kRow) return result;
    } else if constexpr (kPlain) {
      const size_t end = FindStop<true>(text, at);
      AddBare({text.data() + at, end - at});
      at = end;
    } else {
      AddEscapedBare(text, at);
    }
    if (!AtDelimiter<kPlain>(text, at)) break;
  }
  if (at == text.size() && !last) return kNeedsMore;
  raw_ = text.substr(0, at);
  if (!escaped_.empty()) Unescape();
  return kRow;
}

bool RowSplitter::SplitLogLine(std::string_view line) {
  fields_.clear();
  raw_ = line;
  for (size_t at = 0; at <= line.size(); ++at) {
    const bool quoted = line.substr(at).starts_with('"');
    const size_t end = quoted ? LogFieldEnd(line, at) : std::min(line.find(' ', at), line.size());
    if (end == std::string_view::npos) return false;
    if (!quoted) {
      AddBare(line.substr(at, end - at));
    } else if (fields_.size() <= most_fields_) {
      fields_.emplace_back(line.substr(at + 1, end - at - 2));
    }
    at = end;
  }
  return true;
}

bool RowSplitter::HasStrayEndQuote() const {
  return fields_.size() > syntax_.log_width && std::ranges::any_of(fields_, [](const auto& field) {
           return field && field->ends_with('"');
         });
}

RowSplitter::Result RowSplitter::Split(std::string_view text, bool last) {
  const Result result = plain_ ? SplitStrictly<true>(text, last) : SplitStrictly<false>(text, last);
  if (syntax_.log_width == 0 || result == kNeedsMore || (result == kRow && !HasStrayEndQuote())) {
    return result;
  }
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (line.size() == text.size() && !last) return kNeedsMore;
  // Such a writer does escape its quotes.
  if (line.find("\\\"") != std::string_view::npos) return result;
  return SplitLogLine(line) ? kRow : SplitStrictly<true>(text, last);
}

bool RowSplitter::IsBlank() const {
  // A lone "" is empty text. DOS ends a file with 0x1A.
  if (fields_.size() == 1) return TrimSpace(raw_).empty() || raw_ == "\x1A";
  const auto is_syntax = [&](char c) {
    return c == first_ || c == ' ' || c == '"' ||
           (!plain_ && syntax_.delimiter.find(c) != std::string::npos);
  };
  return std::ranges::all_of(raw_, is_syntax) &&
         std::ranges::all_of(fields_,
                             [](const auto& field) { return !field || TrimSpace(*field).empty(); });
}

}  // namespace partingest
