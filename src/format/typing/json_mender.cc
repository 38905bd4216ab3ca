#include "format/typing/json_mender.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace partingest {
namespace {

constexpr unsigned kHighSurrogate = 0xD800;
constexpr unsigned kLowSurrogate = 0xDC00;

// Which of the two the escape at the start of `text` is, or zero.
unsigned SurrogateKind(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return 0;
  unsigned code = 0;
  std::from_chars(text.data() + 2, text.data() + 6, code, 16);
  return (code & 0xF800) == kHighSurrogate ? code & 0xFC00 : 0;
}

// Returns the size of the escape at the start of `text`.
size_t AppendEscape(std::string_view text, std::string& out) {
  const unsigned kind = SurrogateKind(text);
  if (kind != 0 && (kind == kLowSurrogate || SurrogateKind(text.substr(6)) != kLowSurrogate)) {
    out.append("\\ufffd");
    return 6;
  }
  const size_t size = kind != 0 ? 12 : (text.size() > 1 && text[1] != '\n' ? 2 : 1);
  out.append(text.substr(0, size));
  return size;
}

std::string_view BareNumberAt(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word;
  }
  return "";
}

}  // namespace

size_t JsonMender::Append(std::string_view text, bool last, std::string& out) {
  const size_t end = last ? text.size() : text.size() - std::min(text.size(), kLookAhead - 1);
  size_t copied = 0;
  size_t at = 0;
  while (at < end) {
    const char c = text[at];
    if (in_string_ && c == '\\') {
      out.append(text.substr(copied, at - copied));
      copied = at += AppendEscape(text.substr(at), out);
      continue;
    }
    const std::string_view word = value_may_start_ ? BareNumberAt(text.substr(at)) : "";
    if (!word.empty()) {
      out.append(text.substr(copied, at - copied)).append("\"").append(word).append("\"");
      copied = at += word.size();
      value_may_start_ = false;
      continue;
    }
    // A line that was cut must not turn the next one inside out.
    in_string_ = c != '\n' && in_string_ != (c == '"');
    if (!IsJsonSpace(c)) value_may_start_ = !in_string_ && (c == ':' || c == ',' || c == '[');
    ++at;
  }
  out.append(text.substr(copied, at - copied));
  return at;
}

}  // namespace partingest
