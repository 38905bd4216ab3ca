#pragma once

// Writes a bucket's lifecycle rules for a pipeline, and checks existing ones against what the
// pipeline needs. It does no I/O, so it never changes a bucket. See docs/cost.md.

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/options.h"

namespace partingest {

// Give at least one age, or `present_rules`.
struct LifecycleRequest {
  // The ages, in whole days, at which the source's files should move to a cheaper class, be
  // archived and be deleted.
  std::optional<absl::Duration> cool;
  std::optional<absl::Duration> archive;
  std::optional<absl::Duration> expire;
  // The bucket's rules, as the JSON that its provider's command line prints.
  std::optional<std::string> present_rules;
  // Set this to check the bucket that holds the lake table, instead of the source's.
  bool of_table = false;
  // "s3", "gcs" or "azure". Default: by the bucket's URL.
  std::string provider;
  // How far back a backfill must reach. Default: to `source.start`, within `source.retention`.
  std::optional<absl::Duration> backfill;
};

struct LifecycleWarning {
  // The rule's name, or its number from 1.
  std::string rule;
  // What needs the files: "lateness", "sweep", "backfill" or "table".
  std::string need;
  std::string message;
};

struct LifecycleAdvice {
  std::string provider;
  // If an age was given, the JSON to apply: the present rules, with this pipeline's added or
  // replaced. The members below are then about these rules.
  std::string rules;
  std::vector<LifecycleWarning> warnings;
  // What is worth knowing and harms nothing, or cannot be judged from the rules.
  std::vector<std::string> notes;
  // The longest `source.retention` that fits the rules. Unset if no rule limits it, or if no value
  // would help.
  std::optional<absl::Duration> retention;
};

// kInvalidArgument for ages that the provider refuses, for rules that cannot be read, and if the
// new rules would archive or delete the files of the pipeline's own table.
absl::StatusOr<LifecycleAdvice> AdviseOnLifecycle(const PipelineOptions& options,
                                                  const LifecycleRequest& request, absl::Time now);
std::string ToJson(const LifecycleAdvice& advice);

}  // namespace partingest
