#include "cli/context.h"

#include <utility>

#include "base/status.h"
#include "cli/adapters.h"
#include "cli/host.h"
#include "cli/options.h"
#include "partingest/pipeline_file.h"

namespace partingest::cli {

Context::Context(Arguments arguments, Console& console, std::stop_token stop)
    : arguments_(std::move(arguments)),
      console_(console),
      stop_(std::move(stop)),
      registry_(BundledAdapters()) {}

absl::StatusOr<Pipeline> Context::OpenPipeline() const {
  return OpenPipeline(arguments_.Text(kPipelineOption.name));
}

absl::StatusOr<SettingsAndLedger> Context::OpenLedger() const {
  SettingsAndLedger view;
  PARTINGEST_ASSIGN_OR_RETURN(view.options,
                              registry_.LoadPipelineFile(arguments_.Text(kPipelineOption.name)));
  PARTINGEST_ASSIGN_OR_RETURN(view.ledger, registry_.OpenLedger(view.options));
  return view;
}

absl::StatusOr<Pipeline> Context::OpenPipeline(const std::string& path, bool warns) const {
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineOptions options, registry_.LoadPipelineFile(path));
  return registry_.OpenPipeline(options, MakeHost(arguments_, console_, warns));
}

absl::StatusOr<Pipeline> Context::OpenPipelineThatWarns() const {
  return OpenPipeline(arguments_.Text(kPipelineOption.name), /*warns=*/true);
}

RunOptions Context::run_options() const {
  return {.now = arguments_.Time("--now"),
          .stop = stop_,
          .force = arguments_.Has("--force"),
          .rate = {.requests_per_second = arguments_.Number("--requests-per-second").value_or(0),
                   .bytes_per_second =
                       static_cast<double>(arguments_.Integer("--bytes-per-second").value_or(0))}};
}

}  // namespace partingest::cli
