#include "format/csv/dialect.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/typing/json_parser.h"
#include "format/typing/numbers.h"
#include "format/typing/written_time.h"
#include "model/shaping.h"

namespace partingest {
namespace {

constexpr size_t kSampleRows = 64;
constexpr size_t kMostTitleRows = 24;

using NameSet = std::set<std::string>;

struct SampleRow {
  std::string_view raw;
  // Only of the rows that could be the header.
  std::vector<std::string> cells;
  size_t width = 0;
  size_t filled = 0;
  bool after_blank = false;
};

// The sample as one delimiter splits it.
struct Reading {
  std::string delimiter;
  std::vector<SampleRow> rows;
  size_t usual_width = 0;
  size_t usual_rows = 0;
  size_t header = 0;
  // How many of the names that the settings mention the header has.
  size_t matches = 0;

  auto rank() const { return std::tuple(matches, usual_width > 1, usual_rows, usual_width); }
};

NameSet MentionedNames(const RecordOptions& records) {
  NameSet names;
  if (records.transform) return names;
  for (const std::string& path : records.id) {
    const auto column = std::ranges::find(records.columns, path, &Column::name);
    if (column == records.columns.end() || column->from_key.empty()) names.insert(FoldName(path));
  }
  names.insert(FoldName(records.time));
  for (const Column& column : records.columns) {
    if (column.from_key.empty()) names.insert(FoldName(column.from));
  }
  // A path may go into a cell.
  for (const std::string& name : NameSet(names)) {
    for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      names.insert(name.substr(0, dot));
    }
  }
  names.erase("");
  return names;
}

std::vector<SampleRow> SplitSample(std::string_view text, bool whole, RowSplitter splitter) {
  std::vector<SampleRow> rows;
  bool after_blank = false;
  while (!text.empty() && rows.size() < kSampleRows) {
    const RowSplitter::Result result = splitter.Split(text, whole);
    if (result == RowSplitter::kNeedsMore) break;
    const bool split = result == RowSplitter::kRow;
    const std::string_view raw =
        split ? splitter.raw() : text.substr(0, text.find_first_of("\r\n"));
    const bool blank = split && splitter.IsBlank();
    if (!blank) rows.push_back({.raw = raw, .after_blank = after_blank});
    if (split && !blank) {
      for (const std::optional<std::string_view>& field : splitter.fields()) {
        const std::string_view cell = TrimSpace(field.value_or(""));
        ++rows.back().width;
        rows.back().filled += cell.empty() ? 0 : 1;
        if (rows.size() <= kMostTitleRows) rows.back().cells.emplace_back(cell);
      }
    }
    after_blank = blank;
    text.remove_prefix(raw.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  }
  return rows;
}

bool IsValueCell(const std::string& cell) {
  return ParseScaled(cell, 0).has_value() || ParseWrittenTime(cell).has_value();
}

bool IsProse(const std::string& cell) {
  return std::ranges::count(cell, ' ') >= 2 || cell.ends_with('.') || cell.ends_with('!') ||
         cell.find(": ") != std::string::npos;
}

// Whether a row has no number or time, and the next has.
bool HeadsValues(const Reading& reading, size_t row) {
  return row + 1 < reading.rows.size() &&
         std::ranges::none_of(reading.rows[row].cells, IsValueCell) &&
         std::ranges::any_of(reading.rows[row + 1].cells, IsValueCell);
}

// The row below a title whose commas are a sentence's, and which a blank line sets off.
std::optional<size_t> HeaderBelowSentence(const Reading& reading) {
  bool sentence = false;
  bool prose = false;
  for (size_t i = 0; i < std::min(reading.rows.size(), kMostTitleRows); ++i) {
    const SampleRow& row = reading.rows[i];
    if (row.filled <= 1) continue;
    if (IsPadded(row.raw, reading.delimiter)) {
      sentence = true;
      prose = prose || std::ranges::any_of(row.cells, IsProse);
      continue;
    }
    const bool names =
        HeadsValues(reading, i) || (prose && std::ranges::none_of(row.cells, IsValueCell));
    if (sentence && names && row.after_blank && row.width == reading.usual_width) return i;
    break;
  }
  return std::nullopt;
}

// A title has fewer cells than the header, and is short or set off by a blank line.
size_t HeaderByShape(const Reading& reading) {
  if (const std::optional<size_t> header = HeaderBelowSentence(reading)) return *header;
  size_t widest_above = 0;
  for (size_t i = 0; i < std::min(reading.rows.size(), kMostTitleRows); ++i) {
    const SampleRow& row = reading.rows[i];
    const bool fits = row.width == reading.usual_width;
    // A table's index has no name, and a title is in the first cell.
    const bool unnamed_first = fits && !row.cells.empty() && row.cells[0].empty();
    if (fits && (row.filled * 2 > row.width || (unnamed_first && row.filled + 1 == row.width))) {
      const bool below_title = widest_above <= 1 || (widest_above < row.filled &&
                                                     (widest_above == 2 || row.after_blank) &&
                                                     std::ranges::none_of(row.cells, IsValueCell));
      const bool above_is_header =
          widest_above > 1 && widest_above * 2 > row.width && !row.after_blank;
      if (below_title && !above_is_header) return i;
      break;
    }
    widest_above = std::max(widest_above, row.filled);
  }
  for (size_t i = 0; i < std::min(reading.rows.size(), kMostTitleRows); ++i) {
    if (reading.rows[i].filled > 1) return i;
  }
  return 0;
}

CsvSyntax SyntaxOf(const CsvOptions& csv, const std::string& delimiter) {
  const char escape = csv.escape.value_or('"');
  const bool log = delimiter == " " && csv.quoting && !csv.escape;
  return {.delimiter = delimiter,
          .quoting = csv.quoting,
          .escape = escape == '"' || delimiter[0] == escape ? '\0' : escape,
          .log_width = log ? csv.names.size() : 0};
}

Reading ReadSample(std::string_view head, bool whole, const std::string& delimiter,
                   const NameSet& names, const PipelineOptions& options) {
  const CsvOptions& csv = options.records.csv;
  const RowSplitter splitter(SyntaxOf(csv, delimiter), {},
                             static_cast<size_t>(options.limits.columns));
  Reading reading{.delimiter = delimiter, .rows = SplitSample(head, whole, splitter)};
  std::map<size_t, size_t> rows_by_width;
  for (const SampleRow& row : reading.rows) ++rows_by_width[row.width];
  for (const auto& [width, rows] : rows_by_width) {
    if (width == 0 || rows < reading.usual_rows) continue;
    reading.usual_width = width;
    reading.usual_rows = rows;
  }

  const size_t candidates = csv.skip_lines ? 1 : kMostTitleRows;
  if (!csv.skip_lines) reading.header = HeaderByShape(reading);
  const auto count_matches = [&](size_t row) {
    NameSet found;
    for (const std::string& cell : reading.rows[row].cells) {
      if (std::string name = FoldName(cell); names.contains(name)) found.insert(std::move(name));
    }
    return found.size();
  };
  if (!reading.rows.empty() && !names.empty()) reading.matches = count_matches(reading.header);
  // Once a row names a field, only a far better one displaces it: data can spell a name by chance.
  for (size_t i = 0; i < std::min(reading.rows.size(), candidates) && !names.empty(); ++i) {
    const size_t matches = count_matches(i);
    if (matches > reading.matches * (i < reading.header ? 1 : 2)) {
      reading.header = i;
      reading.matches = matches;
    }
  }
  return reading;
}

// Whether each comma comes before a space, or is the only one of a number.
bool CommasAreText(const Reading& reading) {
  std::string number;
  for (const SampleRow& row : reading.rows) {
    for (const std::string& cell : row.cells) {
      if (cell.find(',') == std::string::npos || IsPadded(cell, ",")) continue;
      if (!Ungroup(cell, ".", ',', number) || !ParseScaled(number, 0)) return false;
    }
  }
  return true;
}

Reading BestReading(std::string_view head, bool whole, const std::string& delimiter,
                    const NameSet& names, const PipelineOptions& options) {
  Reading best = ReadSample(head, whole, delimiter.empty() ? "," : delimiter, names, options);
  if (!delimiter.empty()) return best;
  for (const char other : {'\t', ';', '|', '\x01', ' '}) {
    if (head.find(other) == std::string_view::npos) continue;
    Reading reading = ReadSample(head, whole, {other}, names, options);
    // Any prose has spaces, so they need the header's word for it.
    if (other == ' ' && (reading.matches < 2 || best.matches > 0)) continue;
    const bool splits_as_well = best.delimiter == "," && reading.usual_width > 1 &&
                                reading.matches >= best.matches &&
                                reading.usual_rows >= best.usual_rows;
    if (reading.rank() > best.rank() || (splits_as_well && CommasAreText(reading)))
      best = std::move(reading);
  }
  return best;
}

// Whether a short row right above the header could as well be the header itself, as in
// "name,,/x,y,z" or "name/Smith, J".
bool TitleCouldBeHeader(const Reading& reading) {
  const SampleRow& header = reading.rows[reading.header];
  if (reading.header == 0 || header.after_blank || HeadsValues(reading, reading.header)) {
    return false;
  }
  const SampleRow& title = reading.rows[reading.header - 1];
  if (std::ranges::any_of(title.cells, IsProse)) return false;
  if (std::ranges::any_of(header.cells, IsValueCell)) return true;
  return title.width == header.width ? title.raw.find(' ') == std::string_view::npos
                                     : IsPadded(header.raw, reading.delimiter);
}

// Whether a row above the header has the shape of the first below it.
bool LooksLikeRecord(const Reading& reading, size_t index) {
  const SampleRow& row = reading.rows[index];
  const SampleRow& header = reading.rows[reading.header];
  if ((row.width != header.width && row.width != reading.usual_width) || row.filled < 2 ||
      row.cells[0].ends_with(':') ||
      (IsPadded(row.raw, reading.delimiter) && !IsPadded(header.raw, reading.delimiter))) {
    return false;
  }
  if (!HeadsValues(reading, reading.header)) {
    return row.filled >= header.filled && (!header.after_blank || reading.header > 1);
  }
  const std::vector<std::string>& below = reading.rows[reading.header + 1].cells;
  for (size_t i = 0; i < std::min(below.size(), row.cells.size()); ++i) {
    if (IsValueCell(below[i]) && IsValueCell(row.cells[i])) return true;
  }
  return false;
}

std::string HeaderProblem(const Reading& reading, const NameSet& names,
                          const RecordOptions& records) {
  const SampleRow& header = reading.rows[reading.header];
  if (header.width == 0) return "has a quote that is unbalanced; see records.csv.quoting";
  if (reading.matches > 0 || !records.csv.names.empty()) return "";
  if (!names.empty()) {
    return "names none of the fields that the settings mention; if this is CSV, see "
           "records.csv.delimiter, records.csv.names and records.csv.skip_lines";
  }
  const auto values = static_cast<size_t>(std::ranges::count_if(header.cells, IsValueCell));
  const bool has_instant = std::ranges::any_of(header.cells, [](const std::string& cell) {
    return cell.find(':') != std::string::npos && ParseWrittenTime(cell);
  });
  if (!records.csv.header && (values * 2 >= header.filled || has_instant)) {
    return "looks like data, not names: set records.csv.names, or records.csv.header";
  }
  if (TitleCouldBeHeader(reading)) {
    return "could be the header, or data below one: set records.csv.skip_lines to the number of "
           "lines above the header, and records.csv.delimiter if need be";
  }
  if (records.csv.header) return "";
  if (records.format == "csv") return "";
  const bool alone = reading.header + 1 == reading.rows.size();
  const bool text =
      header.width == 1
          ? alone || header.cells[0].find_first_of(" :=") != std::string::npos
          : (alone || reading.usual_rows < 2) && std::ranges::any_of(header.cells, IsProse);
  return text
             ? "is neither JSON nor the header of a table; if this is CSV, set records.format, and "
               "records.csv.delimiter if need be"
             : "";
}

// Excel takes a first line such as "sep=;" for the delimiter.
std::optional<char> TakeDelimiterLine(std::string_view& head) {
  if (head.size() < 6 || !head.starts_with("sep=") || (head[5] != '\r' && head[5] != '\n')) {
    return std::nullopt;
  }
  const char delimiter = head[4];
  head.remove_prefix(6);
  return delimiter;
}

}  // namespace

bool IsPadded(std::string_view raw, std::string_view delimiter) {
  size_t at = raw.find(delimiter);
  if (at == std::string_view::npos || delimiter == " ") return false;
  for (; at < raw.size() - delimiter.size(); at = raw.find(delimiter, at + delimiter.size())) {
    if (raw[at + delimiter.size()] != ' ') return false;
  }
  return true;
}

absl::StatusOr<CsvDialect> DetectCsvDialect(std::string_view head, bool whole,
                                            const PipelineOptions& options) {
  const CsvOptions& csv = options.records.csv;
  const char* const begin = head.data();
  const std::optional<char> announced = TakeDelimiterLine(head);
  const bool has_header = csv.header.value_or(csv.names.empty());
  const NameSet names =
      has_header && csv.names.empty() ? MentionedNames(options.records) : NameSet();
  std::string delimiter = csv.long_delimiter;
  if (delimiter.empty() && (csv.delimiter || announced)) {
    delimiter = csv.delimiter ? *csv.delimiter : *announced;
  }
  const Reading reading = BestReading(head, whole, delimiter, names, options);

  CsvDialect dialect{.syntax = SyntaxOf(csv, reading.delimiter),
                     .start = static_cast<size_t>(head.data() - begin),
                     .usual_width = reading.usual_width};
  if (reading.rows.empty()) return dialect;
  dialect.first_row = reading.rows[has_header ? reading.header : 0].raw;
  if (!has_header) return dialect;
  const SampleRow& header = reading.rows[reading.header];
  if (const std::string problem = HeaderProblem(reading, names, options.records);
      !problem.empty()) {
    return absl::DataLossError(
        IsStorableText(header.raw)
            ? fmt::format("the first row{} {}",
                          HidesValues(options.records) ? "" : ", " + QuoteExcerpt(header.raw) + ",",
                          problem)
            : "the first row holds NUL or is not valid UTF-8; records.csv.encoding can declare "
              "another encoding");
  }
  dialect.syntax.padded = IsPadded(header.raw, reading.delimiter);
  dialect.start = static_cast<size_t>(header.raw.data() - begin) + header.raw.size();
  dialect.header = header.cells;
  for (size_t i = 0; i < reading.header; ++i) {
    if (LooksLikeRecord(reading, i)) dialect.rows_above.emplace_back(reading.rows[i].raw);
  }
  return dialect;
}

}  // namespace partingest
