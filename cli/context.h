#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "partingest/pipeline.h"
#include "partingest/registry.h"

namespace partingest::cli {

// A pipeline's settings and ledger, for commands that must work without its store and sink.
struct SettingsAndLedger {
  PipelineOptions options;
  std::shared_ptr<Ledger> ledger;
};

// What a command works with.
class Context {
 public:
  Context(Arguments arguments, Console& console, std::stop_token stop);

  const Arguments& arguments() const { return arguments_; }
  Console& console() const { return console_; }
  const Registry& registry() const { return registry_; }
  const std::stop_token& stop() const { return stop_; }
  bool json() const { return arguments_.Has("--json"); }

  // From the file that PIPELINE names.
  absl::StatusOr<Pipeline> OpenPipeline() const;
  // For a command that prints no report, which would have the warnings: they go to stderr.
  absl::StatusOr<Pipeline> OpenPipelineThatWarns() const;
  absl::StatusOr<SettingsAndLedger> OpenLedger() const;

  absl::StatusOr<Pipeline> OpenPipeline(const std::string& path, bool warns = false) const;

  // With --now, --force, the rate limits and the stop that a signal requests.
  RunOptions run_options() const;

 private:
  Arguments arguments_;
  Console& console_;
  std::stop_token stop_;
  Registry registry_;
};

}  // namespace partingest::cli
