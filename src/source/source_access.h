#pragma once

#include <memory>
#include <stop_token>

#include "model/pipeline_spec.h"
#include "model/report_counts.h"
#include "partingest/clock.h"
#include "partingest/object_store.h"
#include "source/listing/parallel_lister.h"
#include "source/listing/prefix_finder.h"
#include "source/wrappers/fault_judge.h"

namespace partingest {

// One call's way to the source: its store, with retries, limits and counting, and the means to list
// it. Thread-safe.
class SourceAccess {
 public:
  SourceAccess(const PipelineSpec& spec, std::shared_ptr<ObjectStore> store, const RateLimits& rate,
               const std::shared_ptr<Clock>& clock, std::shared_ptr<RequestCounts> requests,
               const std::stop_token& stop, KnownObjects known);

  ObjectStore& store() const { return *store_; }
  PrefixFinder& prefixes() { return prefixes_; }
  ParallelLister& lister() { return lister_; }
  const RequestCounts& requests() const { return *requests_; }

  // Every key that can follow the layout, as ParallelLister::List passes them.
  absl::Status ListEverything(ParallelLister::Visitor visit);

 private:
  const std::shared_ptr<RequestCounts> requests_;
  const std::shared_ptr<ObjectStore> store_;
  PrefixFinder prefixes_;
  ParallelLister lister_;
};

}  // namespace partingest
