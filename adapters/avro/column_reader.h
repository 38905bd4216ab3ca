#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "byte_reader.h"
#include "common/field_column.h"
#include "common/record_text.h"
#include "partingest/decoder.h"
#include "schema.h"

namespace partingest::avro {

// Gathers the records of one file into the columns that its writer chooses.
class ColumnReader {
 public:
  // The references outlive it.
  ColumnReader(const PipelineOptions& options, const Type& root, RecordWriter& out);

  // Takes the next record if `block` has it all at hand and nothing is wrong with it. If not,
  // `block` is as before, and Flush comes next.
  bool TryRead(ByteReader& block);
  bool full() const;
  // Writes what was taken.
  absl::Status Flush();

 private:
  void ReadCell(const Type& field, ByteReader& in, internal::FieldColumn& column);
  void ReadSpelled(const Type& type, ByteReader& in, internal::FieldColumn& column);

  const Type& root_;
  RecordWriter& out_;
  std::vector<size_t> chosen_;
  // One for each chosen field. They may end in a part of the record that was not taken.
  std::vector<internal::FieldColumn> columns_;
  // For each record its Avro bytes, and the JSON of the fields that were not chosen.
  internal::FieldColumn encoded_;
  internal::FieldColumn others_;
  internal::RecordText text_;
  internal::RecordText cell_;
};

}  // namespace partingest::avro
