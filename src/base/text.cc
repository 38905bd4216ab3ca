#include "base/text.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest {
namespace {

void AppendJsonEscape(char c, std::string& out) {
  constexpr std::string_view kMeant = "\"\\\n\r\t\b\f";
  constexpr std::string_view kWritten = "\"\\nrtbf";
  out.push_back('\\');
  if (const size_t index = kMeant.find(c); index != std::string_view::npos) {
    out.push_back(kWritten[index]);
  } else {
    out.append(fmt::format("u{:04x}", static_cast<int>(c)));
  }
}

}  // namespace

bool EqualsFolded(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(internal::ToAbsl(a), internal::ToAbsl(b));
}

std::string FoldName(std::string_view name) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::string folded;
  for (const char c : name) {
    if (IsJsonSpace(c) || c == '_' || c == '-') continue;
    folded.push_back(absl::ascii_tolower(static_cast<unsigned char>(c)));
    if (folded.ends_with(kNoBreakSpace)) folded.resize(folded.size() - kNoBreakSpace.size());
  }
  return folded;
}

std::string_view Utf8Prefix(std::string_view text, size_t size) {
  if (text.size() <= size) return text;
  for (int i = 0; i < 3 && size > 0 && (text[size] & 0xC0) == 0x80; ++i) --size;
  return text.substr(0, size);
}

void AppendJsonString(std::string_view text, std::string& out) {
  out.push_back('"');
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (static_cast<uint8_t>(text[i]) >= 0x20 && text[i] != '"' && text[i] != '\\') continue;
    out.append(text.substr(copied, i - copied));
    AppendJsonEscape(text[i], out);
    copied = i + 1;
  }
  out.append(text.substr(copied));
  out.push_back('"');
}

std::string QuoteExcerpt(std::string_view text) {
  const std::string_view start = Utf8Prefix(text, 60);
  std::string quoted;
  AppendJsonString(start, quoted);
  if (start.size() < text.size()) quoted.append("...");
  return quoted;
}

}  // namespace partingest
