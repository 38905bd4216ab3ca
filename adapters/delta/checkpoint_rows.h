#pragma once

// Actions as the rows of a checkpoint, which has a struct column for each kind.

#include <parquet/file_writer.h>

#include <memory>
#include <span>
#include <string_view>

#include "actions.h"
#include "lake/parquet_io.h"

namespace partingest::delta {

using lake::ParquetInput;

std::shared_ptr<parquet::schema::GroupNode> CheckpointSchema();

// Fills a row group. It throws what the Parquet library does.
void WriteActions(std::span<const Json> actions, parquet::RowGroupWriter& group);

// Streams the bodies of one kind of action in a row group, reading no other column.
absl::Status ReadActions(ParquetInput& input, int group, std::string_view kind,
                         absl::FunctionRef<absl::Status(Json&)> visit);

}  // namespace partingest::delta
