#include "format/detect_format.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/compression/compression.h"
#include "format/compression/text_stream.h"
#include "format/json/value_scanner.h"

namespace partingest {
namespace {

constexpr size_t kFormatHeadSize = size_t{64} << 10;

// Whether `text` starts with `{"name`. Within a CSV field that quote would be doubled.
bool OpensJsonObject(std::string_view text) {
  if (!text.starts_with('{')) return false;
  text = TrimStart(text.substr(1));
  return text.size() > 1 && text[0] == '"' && text[1] != '"' && text[1] != ',';
}

// Whether the first line is a row of a table whose first cell is JSON.
bool OpensWithJsonCell(std::string_view text) {
  size_t end = 0;
  if (ValueScanner().Scan(text, end) != ValueScanner::kDone) return false;
  const std::string_view rest = text.substr(end, text.find('\n', end) - end);
  if (rest.find_first_of("\t|;\x01") != 0) return false;
  const std::string_view cells = TrimSpace(rest.substr(1));
  return !cells.empty() && !(rest[0] == '\t' && cells[0] == '{' && cells.ends_with('}') &&
                             cells.find('\t') == std::string_view::npos);
}

// Whether the first cell is a word in braces, such as "{created_at}" or a GUID.
bool OpensWithPlaceholder(std::string_view text) {
  const std::string_view word = text.substr(1, text.find('}') - 1);
  const auto in_word = [](char c) {
    return absl::ascii_isalnum(static_cast<uint8_t>(c)) || c == '_' || c == '-' || c == '.';
  };
  return !word.empty() && std::ranges::all_of(word, in_word) &&
         text.find_first_of(",;|\t\r\n") == word.size() + 2;
}

// The first lines may be damaged, so a record on any line counts.
bool LooksLikeJson(std::string_view text, const CsvOptions& csv) {
  if (text.empty()) return true;
  if (!csv.header.value_or(csv.names.empty()) && OpensWithJsonCell(text)) return false;
  if (text[0] == '{' && !OpensWithPlaceholder(text)) return true;
  if (text[0] == '[') {
    const std::string_view inside = TrimStart(text.substr(1));
    if (inside.empty() || inside.find_first_of("{[]\"-0123456789") == 0 ||
        inside.starts_with("null")) {
      return true;
    }
  }
  int evidence = 0;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    text = TrimStart(text.substr(end));
    if (OpensJsonObject(text.substr(text.starts_with('[') ? 1 : 0))) {
      evidence += OpensWithJsonCell(text) ? -1 : 1;
    }
  }
  return evidence > 0;
}

// A stray control byte is one bad record; random bytes have about one in ten.
bool LooksBinary(std::string_view text) {
  const auto controls = std::ranges::count_if(text, [](char c) {
    // Hive and others separate fields with 0x01 or 0x1F.
    return static_cast<uint8_t>(c) < 0x1F && c != 0x01 && !IsJsonSpace(c);
  });
  return controls > 2 && static_cast<size_t>(controls) > text.size() / 32;
}

// As opposed to a header such as "<DATE>,<OPEN>".
bool LooksLikeMarkup(std::string_view text) {
  return text.starts_with("<?") || text.starts_with("<!") ||
         (text.starts_with('<') && text.find("</") != std::string_view::npos);
}

std::string_view AdapterFormat(std::string_view head) {
  if (head.starts_with("PAR1") || head.starts_with("PARE\x15")) return "parquet";
  // As opposed to a header such as "ORCID".
  if (head.starts_with("ORC") && LooksBinary(head.substr(0, 64))) return "orc";
  if (IsOfficeZip(head)) return "xlsx";
  return head.starts_with("Obj\x01") ? "avro" : "";
}

absl::StatusOr<std::string> DetectTextFormat(std::string_view head, const RecordOptions& records) {
  if (head.starts_with("\xD0\xCF\x11\xE0")) {
    return absl::DataLossError(
        "the content is an old Excel file (.xls), or a workbook with a password: save it as xlsx "
        "without one, or as CSV");
  }
  const std::string utf8 = HeadAsUtf8(head, records.csv.encoding);
  const std::string_view text = TrimStart(utf8);

  const bool json = LooksLikeJson(text, records.csv);
  if (!json && LooksBinary(text)) {
    return absl::DataLossError("the content is binary, in no known format or compression");
  }
  if (!json && LooksLikeMarkup(text)) {
    return absl::DataLossError(
        "the content is XML or HTML, such as an error page or a spreadsheet's own format");
  }
  if (records.format != "auto") return records.format;
  // Blank content is no evidence, and has no records either way.
  return (json && !text.empty()) || !records.path.empty() ? "json" : "csv";
}

}  // namespace

absl::StatusOr<std::string> DetectFormat(Window& content, const RecordOptions& records,
                                         std::span<const Format> formats) {
  const bool detect = records.format == "auto";
  if (!detect && records.format != "json" && records.format != "csv") return records.format;
  for (const Format& format : formats) {
    if (detect && !format.magic.empty() && content.Peek(format.magic.size()) == format.magic) {
      return format.name;
    }
  }
  const std::string_view head = content.Peek(kFormatHeadSize);
  PARTINGEST_RETURN_IF_ERROR(content.status());
  const std::string_view name = AdapterFormat(head);
  if (!name.empty() && detect) {
    if (std::ranges::count(formats, name, &Format::name) > 0) return std::string(name);
    return absl::UnimplementedError(fmt::format(
        "the content is {0}, and this build lacks the {0} adapter (partingest::{0})", name));
  }
  if (!name.empty() && LooksBinary(head.substr(0, 64))) {
    return absl::DataLossError(
        fmt::format("the content is {}, but records.format is \"{}\"", name, records.format));
  }
  return DetectTextFormat(head, records);
}

}  // namespace partingest
