#include "source/source_access.h"

#include <utility>

#include "base/status.h"
#include "source/wrappers/concurrency_limit.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {

SourceAccess::SourceAccess(const PipelineSpec& spec, std::shared_ptr<ObjectStore> store,
                           const RateLimits& rate, const std::shared_ptr<Clock>& clock,
                           std::shared_ptr<RequestCounts> requests, const std::stop_token& stop,
                           KnownObjects known)
    : requests_(std::move(requests)),
      store_([&] {
        store = WithConcurrencyLimit(WithCounting(std::move(store), requests_),
                                     spec.options.limits.requests);
        store = WithRateLimits(std::move(store), rate, clock, stop);
        return WithFaultJudge(WithRetries(store, {}, clock, stop), store, clock, std::move(known));
      }()),
      prefixes_(*store_, spec.layout, spec.Threads(spec.options.limits.requests)),
      lister_(*store_, spec.Threads(spec.options.limits.requests)) {}

absl::Status SourceAccess::ListEverything(ParallelLister::Visitor visit) {
  PARTINGEST_ASSIGN_OR_RETURN(const Prefixes roots, prefixes_.AllRoots());
  PARTINGEST_RETURN_IF_ERROR(lister_.List(roots.list, visit));
  return roots.fault;
}

}  // namespace partingest
