#pragma once

// For the commands that maintain a lake table, which need neither the source nor the ledger.

#include <memory>

#include "base/status.h"
#include "cli/context.h"
#include "cli/options.h"
#include "partingest/pipeline_file.h"

#if __has_include("partingest/lake.h")
#define PARTINGEST_HAS_LAKE
#include "partingest/lake.h"
#endif

namespace partingest::cli {

#ifdef PARTINGEST_HAS_LAKE
struct LakeTable {
  PipelineOptions options;
  std::shared_ptr<LakeSink> sink;
};

inline absl::StatusOr<LakeTable> OpenLakeTable(const Context& context) {
  LakeTable table;
  PARTINGEST_ASSIGN_OR_RETURN(table.options, context.registry().LoadPipelineFile(
                                                 context.arguments().Text(kPipelineOption.name)));
  SinkOptions& options = table.options.sink;
  if (options.table.empty()) options.table = table.options.name;
  PARTINGEST_ASSIGN_OR_RETURN(const std::shared_ptr<Sink> sink,
                              context.registry().OpenSink(options));
  table.sink = std::dynamic_pointer_cast<LakeSink>(sink);
  if (table.sink) return table;
  return absl::InvalidArgumentError(
      "sink.url: this needs a Delta table or an Iceberg one, such as delta:PATH or iceberg:PATH");
}
#else
inline absl::Status LakeIsMissing() {
  return absl::InvalidArgumentError("this build lacks the delta adapter and the iceberg one");
}
#endif

}  // namespace partingest::cli
