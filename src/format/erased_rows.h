#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/batch_writer.h"
#include "model/pipeline_spec.h"
#include "partingest/sink.h"

namespace partingest {

// Tells which of a table's rows hold an erased value of one column.
//
// In a row from before the column was declared as it is now, the value is in `_rest`, in `_key` or
// inside another column. So those are read too, as a run would read the record.
class ErasedRowFinder {
 public:
  // `spec` outlives it, and has erasures of `column`, which may be "_id".
  ErasedRowFinder(const PipelineSpec& spec, const Column& column);

  // What a row's values must be of.
  const std::vector<Column>& columns() const { return columns_; }

  bool IsErased(const Row& row);

 private:
  bool IsErasedRecord(std::string_view record, std::string_view key = "");

  const PipelineSpec& spec_;
  // The erased one, and then those that can hold its field. None for "_id".
  const std::vector<Column> columns_;
  // Of a pipeline that has only the erased column, and only its erasures.
  const PipelineOptions options_;
  const TableRules rules_;
  const TextHasher keyed_;
  BatchWriter writer_;
};

}  // namespace partingest
