#include "format/csv/misreadings.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "fmt/format.h"

namespace partingest {
namespace {

constexpr std::string_view kSetEscape = R"(set records.csv.escape to "\\")";

// Whether `test` holds for the text after any escape that is not itself escaped.
template <typename Test>
bool AnyEscape(std::string_view raw, char escape, Test test) {
  for (size_t at = raw.find(escape); at != std::string_view::npos; at = raw.find(escape, at + 2)) {
    if (test(raw.substr(at + 1))) return true;
  }
  return false;
}

}  // namespace

bool EscapesSyntax(std::string_view raw, const CsvSyntax& syntax) {
  return AnyEscape(raw, '\\', [&](std::string_view next) {
    return next.empty() || next.starts_with(syntax.delimiter);
  });
}

std::string_view LongDelimiterOf(const CsvDialect& dialect) {
  constexpr std::string_view kMarks = "|~^,;:#@!*$%&=+\t\x01";
  const std::string_view row = dialect.first_row;
  const std::string& delimiter = dialect.syntax.delimiter;
  const bool split = row.find(delimiter) != std::string_view::npos;
  std::string_view found;
  size_t count = 0;
  for (size_t at = row.find_first_of(kMarks); at != std::string_view::npos;) {
    const size_t end = row.find_first_not_of(kMarks, at);
    const std::string_view run = row.substr(at, end - at);
    const bool inside = at > 0 && end != std::string_view::npos;
    at = row.find_first_of(kMarks, end);
    if (!inside || (split ? run.find(delimiter) == std::string_view::npos : run.size() < 2))
      continue;
    if (count++ > 0 && run != found) return "";
    found = run;
  }
  // Data has empty fields, and a header seldom.
  const bool repeats = found.find_first_not_of(delimiter) == std::string_view::npos;
  if (dialect.header.empty() ? count < 2 || repeats
                             : count < 2 && repeats && !found.starts_with('|')) {
    return "";
  }
  const bool symmetric = std::equal(found.begin(), found.end(), found.rbegin());
  return found.size() > delimiter.size() && symmetric ? found : "";
}

bool LooksLikeTotals(RowSplitter::Fields fields) {
  const auto filled = std::ranges::find_if(
      fields, [](const auto& field) { return field && !field->empty() && *field != "--"; });
  if (filled == fields.end()) return false;
  // This runs for every row.
  const char first = static_cast<char>((**filled)[0] | ' ');
  if (first != 't' && first != 'g' && first != 's' && first != '\xE5') return false;
  const std::string_view label = TrimEnd((*filled)->substr(0, (*filled)->find_first_of(":(")));
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "grand totals", "subtotal", "total général",
       "total general", "totale", "totaal", "summe", "gesamt", "gesamtsumme", "合計", "合计"});
  return std::ranges::any_of(kLabels, [&](std::string_view known) {
    return known.size() == label.size() && EqualsFolded(known, label);
  });
}

Misreadings::Misreadings(const RecordOptions& records, const CsvDialect& dialect)
    : csv_(records.csv),
      syntax_(dialect.syntax),
      long_delimiter_(LongDelimiterOf(dialect)),
      totals_unsettled_(!csv_.skip_footer && records.keep_if.empty() && records.drop_if.empty()) {}

void Misreadings::WarnOfFile(RecordWriter& out) const {
  if (long_delimiter_.empty()) return;
  // Whoever sets one character means that two of them hold an empty field.
  if (csv_.delimiter && long_delimiter_.find_first_not_of(*csv_.delimiter) == std::string::npos) {
    return;
  }
  out.Warn(fmt::format("the delimiter seems to be {}: if so, set records.csv.delimiter to that",
                       QuoteExcerpt(long_delimiter_)));
}

void Misreadings::WarnOfRow(std::string_view raw, RowSplitter::Fields fields,
                            RecordWriter& out) const {
  if (raw.find(csv_.escape.value_or('\\')) != std::string_view::npos && csv_.escape != '"') {
    WarnOfEscapes(raw, fields, out);
  }
  if (totals_unsettled_ && LooksLikeTotals(fields)) {
    out.Warn(
        "a row that looks like totals is read as a record: set records.csv.skip_footer to the "
        "number of such rows at the end, or to 0 if it is data; records.drop_if drops those "
        "elsewhere");
  }
  if (csv_.names.empty() || fields.size() == csv_.names.size()) return;
  if (fields.size() < csv_.names.size() && !csv_.short_rows) {
    out.Warn(
        "rows have fewer fields than records.csv.names: set records.csv.short_rows to \"null\" if "
        "it is the last ones that they lack, or else to \"reject\"");
  } else if (fields.size() > csv_.names.size() && !csv_.long_rows &&
             std::ranges::any_of(fields.subspan(csv_.names.size()),
                                 [](const auto& field) { return field.has_value(); })) {
    out.Warn(
        "rows have more fields than records.csv.names: set records.csv.long_rows to \"rest\" if "
        "the further ones come last, or else to \"reject\"");
  }
}

void Misreadings::WarnOfEscapes(std::string_view raw, RowSplitter::Fields fields,
                                RecordWriter& out) const {
  constexpr std::string_view kListNull =
      R"(a field is \N: if that means null, add "\\N" to records.csv.null)";
  if (!csv_.escape) {
    if (EscapesSyntax(raw, syntax_)) {
      out.Warn(fmt::format(R"(a backslash comes before a delimiter or a line end: {} if it )"
                           R"(escapes them, or to "\"" if it is text)",
                           kSetEscape));
    }
    if (std::ranges::count(fields, "\\N") > 0) {
      out.Warn(fmt::format(R"({}; if it is text, set records.csv.escape to "\"")", kListNull));
    }
    return;
  }
  AnyEscape(raw, *csv_.escape, [&](std::string_view next) {
    if (next.empty() || !absl::ascii_isalpha(static_cast<unsigned char>(next[0]))) return false;
    const std::string_view written(next.data() - 1, next.size() + 1);
    const bool null = std::ranges::any_of(csv_.null, [&](const std::string& token) {
      return !token.empty() && written.starts_with(token);
    });
    if (null) return false;
    out.Warn(written.starts_with("\\N")
                 ? kListNull
                 : R"(records.csv.escape comes before a letter, and is dropped: \n is read as n, )"
                   "not as a line end");
    return true;
  });
}

std::string Misreadings::WrongWidth(std::string_view raw, size_t width, size_t expected) const {
  std::string advice;
  if (!csv_.escape && EscapesSyntax(raw, syntax_)) {
    advice = fmt::format("if a backslash escapes delimiters and line ends, {}", kSetEscape);
  } else if (!long_delimiter_.empty()) {
    advice = fmt::format("if the delimiter is {}, set records.csv.delimiter to that",
                         QuoteExcerpt(long_delimiter_));
  } else if (width < expected) {
    advice =
        "if it is a trailer or totals, set records.csv.skip_footer; if rows leave out their last "
        "fields, set records.csv.short_rows to \"null\"; else it is cut, or has another "
        "records.csv.delimiter";
  } else if (csv_.names.empty()) {
    advice = "a value may hold records.csv.delimiter without quotes";
  } else {
    advice = "records.csv.long_rows is \"reject\"";
  }
  return fmt::format("the row has {} fields where {} are expected; {}", width, expected, advice);
}

std::string Misreadings::BadQuote(std::string_view line) const {
  std::string advice =
      "within quotes a quote is written twice, and records.csv.quoting = false makes quotes "
      "ordinary text";
  if (!csv_.escape && AnyEscape(line, '\\', [](std::string_view next) {
        return next.empty() || next.starts_with('"');
      })) {
    advice = fmt::format("if a backslash escapes quotes, {}", kSetEscape);
  }
  return "a quote never closes, or text follows a closing quote; " + advice;
}

}  // namespace partingest
