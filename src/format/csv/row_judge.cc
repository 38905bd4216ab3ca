#include "format/csv/row_judge.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "format/compression/text_stream.h"
#include "format/csv/misreadings.h"

namespace partingest {

RowJudge::RowJudge(const PipelineOptions& options, const CsvDialect& dialect)
    : limits_(options.limits),
      csv_(options.records.csv),
      syntax_(dialect.syntax),
      usual_width_(dialect.usual_width),
      header_width_(options.records.csv.names.empty() ? dialect.header.size() : 0) {}

void RowJudge::SetNames(std::vector<std::string> names) {
  names_ = std::move(names);
  while (!names_.empty() && names_.back().empty()) names_.pop_back();  // Trailing delimiters.
  folded_names_.clear();
  for (const std::string& name : names_) {
    folded_names_.push_back(FoldName(name));
    longest_name_ = std::max(longest_name_, name.size());
  }
  const bool by_header = header_width_ > 0;
  most_fields_ = by_header ? header_width_ : SIZE_MAX;
  if (csv_.long_rows == LongRows::kReject && !csv_.names.empty()) most_fields_ = names_.size();
  least_fields_ = names_.size();
  // Producers append fields over time, so an older file may lack the last names in every row.
  const bool older = usual_width_ < least_fields_ && !csv_.short_rows;
  if (!by_header && usual_width_ > 1 && (names_.empty() || older)) {
    least_fields_ = usual_width_;
  }
}

RowJudge::Verdict RowJudge::Judge(RowSplitter& row, RowSplitter::Fields& fields) const {
  fields = row.fields();
  if (SwallowsRows(row.raw())) return kSwallowsRows;
  if (fields.size() > static_cast<size_t>(limits_.columns)) return kTooManyFields;
  if (row.raw().size() > limits_.record_size) return kTooLarge;
  if (row.IsBlank()) return kBlank;
  while (most_fields_ != SIZE_MAX && fields.size() > names_.size() &&
         fields.back().value_or("").empty()) {
    fields = fields.first(fields.size() - 1);
  }
  if (fields.size() < least_fields_ && csv_.short_rows == ShortRows::kNull) {
    row.PadTo(least_fields_);
    fields = row.fields();
  }
  if (fields.size() < least_fields_ || fields.size() > most_fields_) return kWrongWidth;
  if (fields.size() > names_.size() && !names_.empty() && !csv_.escape &&
      EscapesSyntax(row.raw(), syntax_)) {
    return kWrongWidth;
  }
  return AsRepeatedHeader(fields).empty() ? kRecord : kHeader;
}

bool RowJudge::SwallowsRows(std::string_view raw) const {
  const char line_end = raw.find('\n') != std::string_view::npos ? '\n' : '\r';
  if (least_fields_ < 2 || raw.find(line_end) == std::string_view::npos) return false;
  size_t lines = 0;
  size_t rows = 0;
  for (size_t at = 0; at < raw.size();) {
    std::string_view line = raw.substr(at, raw.find(line_end, at) - at);
    at += line.size() + 1;
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (TrimSpace(line).empty()) continue;
    ++lines;
    if (HasRowShape(line)) ++rows;
  }
  return lines >= 3 && rows * 2 > lines;
}

// Prose and indented JSON have commas too, but before a space or at the end of a line.
bool RowJudge::HasRowShape(std::string_view line) const {
  const std::string& delimiter = syntax_.delimiter;
  size_t width = 1;
  for (size_t at = line.find(delimiter); at != std::string_view::npos;
       at = line.find(delimiter, at + delimiter.size())) {
    ++width;
  }
  if (width < 2 || (width != least_fields_ && width != usual_width_)) return false;
  if (width == 2 && (line.ends_with(delimiter) || delimiter == " ")) return false;
  if (line.find("\"\":") != std::string_view::npos) return false;
  return syntax_.padded || !IsPadded(line, delimiter);
}

std::vector<std::string> RowJudge::AsRepeatedHeader(RowSplitter::Fields fields) const {
  if (fields.size() != names_.size() || fields.size() < 2 || !fields.back()) return {};
  // This runs for every row, so a long value is not folded.
  if (fields.back()->size() > (2 * longest_name_) + 8) return {};
  if (std::ranges::find(folded_names_, FoldName(*fields.back())) == folded_names_.end()) return {};
  std::vector<std::string> names;
  std::vector<std::string> folded;
  for (const std::optional<std::string_view>& field : fields) {
    std::string_view cell = TrimSpace(field.value_or(""));
    if (cell.starts_with(kUtf8Bom)) cell.remove_prefix(kUtf8Bom.size());
    names.emplace_back(cell);
    folded.push_back(FoldName(cell));
  }
  if (!std::ranges::is_permutation(folded, folded_names_)) names.clear();
  return names;
}

}  // namespace partingest
