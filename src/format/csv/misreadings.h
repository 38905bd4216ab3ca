#pragma once

// The signs that a file needs a setting which the pipeline lacks, and the words for them.

#include <cstddef>
#include <string>
#include <string_view>

#include "format/csv/dialect.h"
#include "format/csv/row_splitter.h"
#include "partingest/decoder.h"
#include "partingest/record_options.h"

namespace partingest {

// Whether a backslash, itself not escaped, comes before a delimiter or the end of the row.
bool EscapesSyntax(std::string_view raw, const CsvSyntax& syntax);

// What seems to be the real delimiter of a file that was split at one character, or nothing.
std::string_view LongDelimiterOf(const CsvDialect& dialect);

// Whether a row is labelled "Total" or the like.
bool LooksLikeTotals(RowSplitter::Fields fields);

// One file's. It is copied for each thread.
class Misreadings {
 public:
  // `records` outlives it.
  Misreadings(const RecordOptions& records, const CsvDialect& dialect);

  void WarnOfFile(RecordWriter& out) const;
  // Of a row that is about to be a record.
  void WarnOfRow(std::string_view raw, RowSplitter::Fields fields, RecordWriter& out) const;

  // The reasons of rejects.
  std::string WrongWidth(std::string_view raw, size_t width, size_t expected) const;
  std::string BadQuote(std::string_view line) const;

 private:
  void WarnOfEscapes(std::string_view raw, RowSplitter::Fields fields, RecordWriter& out) const;

  const CsvOptions& csv_;
  CsvSyntax syntax_;
  std::string long_delimiter_;
  bool totals_unsettled_;
};

}  // namespace partingest
