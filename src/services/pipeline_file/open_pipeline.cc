#include <algorithm>
#include <utility>

#include "base/status.h"
#include "partingest/registry.h"

namespace partingest {

absl::StatusOr<Pipeline> Registry::OpenPipeline(const PipelineOptions& options, Host host) const {
  PARTINGEST_ASSIGN_OR_RETURN(PipelineOptions resolved, ResolveOptions(options));
  PARTINGEST_ASSIGN_OR_RETURN(std::shared_ptr<ObjectStore> store, OpenStore(resolved.source));
  PARTINGEST_ASSIGN_OR_RETURN(std::shared_ptr<Sink> sink, OpenSink(resolved.sink));
  PARTINGEST_ASSIGN_OR_RETURN(std::shared_ptr<Ledger> ledger, OpenLedger(resolved));
  for (const Format& format : formats_) {
    // The host's own format of a name wins.
    if (std::ranges::find(host.formats, format.name, &Format::name) == host.formats.end()) {
      host.formats.push_back(format);
    }
  }
  return Pipeline::Create(std::move(resolved), std::move(store), std::move(ledger), std::move(sink),
                          std::move(host));
}

}  // namespace partingest
