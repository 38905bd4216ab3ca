#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "fmt/format.h"
#include "source/manifest/manifest_file.h"

namespace partingest {
namespace {

constexpr size_t kLongestManifestLine = size_t{16} << 10;
constexpr size_t kMd5Digits = 32;
constexpr size_t kSha256Digits = 64;
constexpr size_t kMostListFields = 3;
constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";

bool MadeOf(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

std::string_view WithoutSpace(std::string_view text) {
  return internal::ToStd(absl::StripAsciiWhitespace(internal::ToAbsl(text)));
}

absl::Status SetChecksum(std::string_view written, ManifestEntry& entry) {
  const std::string text = absl::AsciiStrToLower(internal::ToAbsl(written));
  const std::string digits = text.substr(text.find(':') + 1);
  const std::string_view label = std::string_view(text).substr(0, text.size() - digits.size());
  const bool md5 = digits.size() == kMd5Digits && (label.empty() || label == "md5:");
  const bool sha256 = digits.size() == kSha256Digits && (label.empty() || label == "sha256:");
  if (!(md5 || sha256) || !MadeOf(digits, kHexDigits)) {
    return absl::DataLossError(
        fmt::format(R"("{:.140}" is no number, nor an MD5 or SHA-256 in hexadecimal)", written));
  }
  entry.checksum = digits;
  return absl::OkStatus();
}

// Size, checksum and rows, in that order. Any may be left out, or held open by "-".
absl::Status SetFields(const std::vector<std::string_view>& fields, ManifestEntry& entry) {
  size_t place = 0;
  for (const std::string_view field : fields) {
    if (field.empty() || field == "-") {
      ++place;
      continue;
    }
    int64_t number = 0;
    const bool numeric =
        field.size() < kMd5Digits && MadeOf(field, "0123456789") &&
        std::from_chars(field.data(), field.data() + field.size(), number).ec == std::errc();
    if (place > (numeric ? 2 : 1)) {
      return absl::DataLossError("want a name, then at most a size, a checksum and a row count");
    }
    if (numeric) {
      (place == 0 ? entry.size : entry.rows) = number;
      place = place == 0 ? 1 : 3;
    } else {
      PARTINGEST_RETURN_IF_ERROR(SetChecksum(field, entry));
      place = 2;
    }
  }
  return absl::OkStatus();
}

// Generously, so that a checksum of another kind is an error and not part of a name.
bool LooksLikeField(std::string_view word) {
  if (word.empty() || word == "-" || MadeOf(word, "0123456789")) return true;
  const std::string_view digits = word.substr(word.find(':') + 1);
  return digits.size() >= 8 && MadeOf(digits, "0123456789abcdefABCDEF-\"");
}

// Takes the fields off the end of `line`, which leaves the name. Without tabs, only what looks like
// a field is one, since a name may hold spaces and commas.
std::vector<std::string_view> TakeFields(std::string_view& line) {
  const bool tabs = line.find('\t') != std::string_view::npos;
  std::vector<std::string_view> fields;
  while (tabs || fields.size() <= kMostListFields) {
    const size_t cut = line.find_last_of(tabs ? "\t" : " ,");
    if (cut == std::string_view::npos) break;
    const std::string_view field = WithoutSpace(line.substr(cut + 1));
    if (!tabs && !LooksLikeField(field)) break;
    fields.insert(fields.begin(), field);
    const bool by_space = line[cut] == ' ';
    line = line.substr(0, cut);
    if (!tabs) line = WithoutSpace(line);
    if (by_space && line.ends_with(',')) line.remove_suffix(1);
  }
  return fields;
}

// A line of md5sum or sha256sum: "DIGITS  name", "DIGITS *name" or "MD5 (name) = DIGITS". Returns
// the digits and leaves the name in `line`, if it is one.
std::string_view TakeToolChecksum(std::string_view& line) {
  const std::string_view whole = line;
  const size_t space = whole.find(' ');
  if (space == std::string_view::npos) return {};
  const std::string_view first = whole.substr(0, space);
  const std::string_view rest = whole.substr(space + 1);
  if (first.size() >= kMd5Digits && MadeOf(first, kHexDigits)) {
    if (rest.starts_with(' ') || rest.starts_with('*')) {
      line = rest.substr(1);
      return first;
    }
    if (std::string_view name = rest; TakeFields(name).empty() && !LooksLikeField(rest)) {
      line = rest;
      return first;
    }
  }
  const size_t end = rest.rfind(") = ");
  if (!rest.starts_with('(') || end == std::string_view::npos) return {};
  line = rest.substr(1, end - 1);
  return rest.substr(end + 4);
}

absl::StatusOr<ManifestEntry> EntryOfLine(std::string_view line) {
  if (std::ranges::any_of(line, [](char c) { return c != '\t' && absl::ascii_iscntrl(c); })) {
    return absl::DataLossError("it is not text");
  }
  ManifestEntry entry;
  // Those tools start a line with a backslash when they have escaped its name.
  const bool escaped = line.starts_with('\\');
  std::string_view name = line.substr(escaped ? 1 : 0);
  if (const std::string_view digits = TakeToolChecksum(name); !digits.empty()) {
    PARTINGEST_RETURN_IF_ERROR(SetChecksum(digits, entry));
    entry.name = name;
    if (escaped) absl::StrReplaceAll({{"\\\\", "\\"}, {"\\n", "\n"}, {"\\r", "\r"}}, &entry.name);
  } else {
    PARTINGEST_RETURN_IF_ERROR(SetFields(TakeFields(line), entry));
    entry.name = line;
  }
  if (entry.name.empty()) return absl::DataLossError("it has no name");
  return entry;
}

}  // namespace

absl::Status ReadPlainManifest(Window& in, ManifestVisitor visit) {
  for (int64_t number = 1; in.Has(1); ++number) {
    const std::string_view ahead = in.Peek(kLongestManifestLine);
    PARTINGEST_RETURN_IF_ERROR(in.status());
    const std::string_view raw = ahead.substr(0, ahead.find('\n'));
    if (raw.size() == kLongestManifestLine) {
      return absl::DataLossError(fmt::format("line {}: it is longer than 16 KiB", number));
    }
    if (const std::string_view line = WithoutSpace(raw); !line.empty() && !line.starts_with('#')) {
      const absl::StatusOr<ManifestEntry> entry = EntryOfLine(line);
      if (!entry.ok()) return internal::Annotate(entry.status(), fmt::format("line {}", number));
      PARTINGEST_RETURN_IF_ERROR(visit(*entry));
    }
    in.Skip(std::min(raw.size() + 1, ahead.size()));
  }
  return in.status();
}

}  // namespace partingest
