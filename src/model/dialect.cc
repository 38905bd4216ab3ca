#include "model/dialect.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/transcoder.h"
#include "fmt/format.h"
#include "model/setting_checks.h"

namespace partingest {
namespace {

// The commonest encodings get one name, whatever their case and punctuation.
absl::Status ResolveEncoding(std::string& encoding) {
  if (encoding.empty()) return absl::OkStatus();
  constexpr auto kNames =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"utf8", "utf-8"},
                                                                    {"utf8sig", "utf-8"},
                                                                    {"ascii", "utf-8"},
                                                                    {"usascii", "utf-8"},
                                                                    {"utf16", "utf-16"},
                                                                    {"utf16le", "utf-16le"},
                                                                    {"utf16be", "utf-16be"},
                                                                    {"latin1", "latin-1"},
                                                                    {"iso88591", "latin-1"},
                                                                    {"windows1252", "windows-1252"},
                                                                    {"cp1252", "windows-1252"},
                                                                    {"win1252", "windows-1252"},
                                                                    {"shiftjis", "shift_jis"},
                                                                    {"sjis", "shift_jis"}});
  absl::AsciiStrToLower(&encoding);
  std::string spelling = encoding;
  std::erase_if(spelling, [](char c) { return c == '-' || c == '_' || c == ' '; });
  for (const auto& [known, name] : kNames) {
    if (known == spelling) encoding = name;
  }
  // After a slash iconv takes orders, such as to drop what it cannot read.
  if (encoding.find('/') == std::string::npos && Transcoder(encoding).known()) {
    return absl::OkStatus();
  }
  return BadSetting("records.csv.encoding",
                    fmt::format("\"{}\" is unknown; `iconv -l` lists the names, such as utf-8, "
                                "windows-1252 and shift_jis",
                                encoding));
}

absl::Status ResolveDelimiter(CsvOptions& csv) {
  constexpr std::string_view kSetting = "records.csv.delimiter";
  if (csv.delimiter && !csv.long_delimiter.empty()) {
    return BadSetting(kSetting, "is given beside long_delimiter; keep one");
  }
  if (csv.long_delimiter.size() == 1) csv.delimiter = std::exchange(csv.long_delimiter, "")[0];
  const std::string delimiter = csv.delimiter ? std::string(1, *csv.delimiter) : csv.long_delimiter;
  const auto forbidden = [&](char c) {
    return c == '\n' || c == '\r' || c == '\0' || (c == '"' && csv.quoting) ||
           (csv.delimiter && !absl::ascii_isascii(c));
  };
  if (std::ranges::any_of(delimiter, forbidden) || delimiter.size() > 32) {
    return BadSetting(kSetting,
                      "must be 1 to 32 bytes of UTF-8 without a quote, a line end or NUL");
  }
  const char escape = csv.escape.value_or('"');
  if (escape == '"' ||
      (absl::ascii_ispunct(escape) && delimiter.find(escape) == std::string::npos)) {
    return absl::OkStatus();
  }
  return BadSetting("records.csv.escape", "must be ASCII punctuation that is not in the delimiter");
}

absl::Status CheckThousands(const CsvOptions& csv) {
  constexpr std::string_view kSetting = "records.csv.thousands";
  constexpr auto kMarks =
      std::to_array<std::string_view>({"", ",", ".", " ", "'", "_", "\u00A0", "\u202F", "\u2019"});
  if (std::ranges::count(kMarks, csv.thousands) == 0) {
    return BadSetting(kSetting,
                      "must be a comma, a point, a space, an apostrophe or an underscore");
  }
  if (csv.thousands == "," && csv.decimal_comma) {
    return BadSetting(kSetting, "cannot be a comma, which records.csv.decimal_comma takes");
  }
  if (csv.thousands == "." && !csv.decimal_comma) {
    return BadSetting(kSetting, "can be a point only with records.csv.decimal_comma");
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<int> EpochScale(std::string_view time_format) {
  if (time_format == "epoch_s") return 6;
  if (time_format == "epoch_ms") return 3;
  return time_format == "epoch_us" ? std::optional(0) : std::nullopt;
}

absl::Status ResolveCsv(CsvOptions& csv) {
  PARTINGEST_RETURN_IF_ERROR(ResolveEncoding(csv.encoding));
  PARTINGEST_RETURN_IF_ERROR(ResolveDelimiter(csv));
  PARTINGEST_RETURN_IF_ERROR(CheckThousands(csv));
  if (csv.long_rows == LongRows::kRest && csv.names.empty()) {
    return BadSetting("records.csv.long_rows",
                      "needs records.csv.names; a row that is wider than its header is a reject");
  }
  PARTINGEST_RETURN_IF_ERROR(
      CheckRange("records.csv.skip_footer", csv.skip_footer.value_or(0), 0, 1000));
  return CheckRange("records.csv.skip_lines", csv.skip_lines.value_or(0), 0, 1'000'000);
}

}  // namespace partingest
