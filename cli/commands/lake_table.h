#pragma once

// For the commands that maintain a Delta table, which need neither the source nor the ledger.

#include <memory>

#include "base/status.h"
#include "cli/context.h"
#include "cli/options.h"
#include "partingest/pipeline_file.h"

#ifdef PARTINGEST_HAS_DELTA
#include "partingest/delta.h"
#endif

namespace partingest::cli {

#ifdef PARTINGEST_HAS_DELTA
struct DeltaTable {
  PipelineOptions options;
  std::shared_ptr<DeltaSink> sink;
};

inline absl::StatusOr<DeltaTable> OpenDeltaTable(const Context& context) {
  DeltaTable table;
  PARTINGEST_ASSIGN_OR_RETURN(table.options, context.registry().LoadPipelineFile(
                                                 context.arguments().Text(kPipelineOption.name)));
  PARTINGEST_ASSIGN_OR_RETURN(table.sink, OpenDeltaSink(table.options.sink, context.registry()));
  return table;
}
#else
inline absl::Status DeltaIsMissing() {
  return absl::InvalidArgumentError("this build lacks the delta adapter");
}
#endif

}  // namespace partingest::cli
