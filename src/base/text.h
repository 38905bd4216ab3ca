#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace partingest {

inline bool IsDecimalDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsJsonSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

inline std::string_view TrimEnd(std::string_view text) {
  while (!text.empty() && IsJsonSpace(text.back())) text.remove_suffix(1);
  return text;
}

inline std::string_view TrimStart(std::string_view text) {
  while (!text.empty() && IsJsonSpace(text.front())) text.remove_prefix(1);
  return text;
}

inline std::string_view TrimSpace(std::string_view text) { return TrimStart(TrimEnd(text)); }

// Whether two texts are equal but for the case of ASCII letters.
bool EqualsFolded(std::string_view a, std::string_view b);

// What is left of a field's name without case and spacing: "Event ID" and "event_id" give one text.
std::string FoldName(std::string_view name);

// At most `size` bytes from the start of UTF-8 text, ending between two characters.
std::string_view Utf8Prefix(std::string_view text, size_t size);

// Appends UTF-8 text as a JSON string.
void AppendJsonString(std::string_view text, std::string& out);

// The start of UTF-8 text, in quotes, for a message.
std::string QuoteExcerpt(std::string_view text);

}  // namespace partingest
