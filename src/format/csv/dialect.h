#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "format/csv/row_splitter.h"
#include "partingest/options.h"

namespace partingest {

// How one CSV file is written.
struct CsvDialect {
  CsvSyntax syntax;
  // The bytes above the first record: any title, and the header.
  size_t start = 0;
  // The header's cells, trimmed. Empty if there is none.
  std::vector<std::string> header;
  // The rows above the header that look like data rather than a title.
  std::vector<std::string> rows_above;
  // How many fields most rows have.
  size_t usual_width = 0;
  // The header, or else the first row, as written.
  std::string first_row;
};

// Whether a row has delimiters, and a space follows each.
bool IsPadded(std::string_view raw, std::string_view delimiter);

// How much of a file DetectCsvDialect wants, if it has so much.
inline constexpr size_t kCsvHeadSize = size_t{128} << 10;

// Works out what `records.csv` leaves open from `head`, the file's UTF-8 text from below any
// `skip_lines`. `whole` says that nothing follows it. The header is the row that names most of the
// fields that `records` mentions, or else the first that has the table's shape.
//
// kDataLoss if the text is no table, or its first row is no header; the message names the setting.
absl::StatusOr<CsvDialect> DetectCsvDialect(std::string_view head, bool whole,
                                            const PipelineOptions& options);

}  // namespace partingest
