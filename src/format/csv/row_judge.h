#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "format/csv/dialect.h"
#include "format/csv/row_splitter.h"
#include "partingest/options.h"

namespace partingest {

// Tells what each row below a header is.
class RowJudge {
 public:
  enum Verdict { kRecord, kBlank, kHeader, kSwallowsRows, kTooManyFields, kTooLarge, kWrongWidth };

  // `options` outlive it.
  RowJudge(const PipelineOptions& options, const CsvDialect& dialect);

  void SetNames(std::vector<std::string> names);
  const std::vector<std::string>& names() const { return names_; }
  // How many fields a row has that is not short.
  size_t least_fields() const { return least_fields_; }

  // Of the row that was just split. `fields` gets its fields, without empty ones beyond the header.
  Verdict Judge(RowSplitter& row, RowSplitter::Fields& fields) const;

  // Two stray quotes make one valid field of the rows between them. Most lines then have the shape
  // of a row, as real text hardly ever has.
  bool SwallowsRows(std::string_view raw) const;

  // Files that were joined end to end repeat their header, perhaps in another order. Empty if the
  // row is none.
  std::vector<std::string> AsRepeatedHeader(RowSplitter::Fields fields) const;

 private:
  bool HasRowShape(std::string_view line) const;

  const Limits& limits_;
  const CsvOptions& csv_;
  CsvSyntax syntax_;
  size_t usual_width_;
  // Zero unless the names come from the header.
  size_t header_width_;
  std::vector<std::string> names_;
  std::vector<std::string> folded_names_;
  size_t longest_name_ = 0;
  size_t least_fields_ = 0;
  size_t most_fields_ = 0;
};

}  // namespace partingest
