#include "source/source_access.h"

#include <utility>

#include "source/wrappers/concurrency_limit.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {

SourceAccess::SourceAccess(const PipelineSpec& spec, std::shared_ptr<ObjectStore> store,
                           const RateLimits& rate, const std::shared_ptr<Clock>& clock,
                           std::shared_ptr<RequestCounts> requests, const std::stop_token& stop)
    : requests_(std::move(requests)),
      store_([&] {
        store = WithConcurrencyLimit(WithCounting(std::move(store), requests_),
                                     spec.options.limits.requests);
        return WithRetries(WithRateLimits(std::move(store), rate, clock, stop), {}, clock, stop);
      }()),
      prefixes_(*store_, spec.layout),
      lister_(*store_, spec.Threads(spec.options.limits.requests)) {}

}  // namespace partingest
