#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "lake/table_sink.h"
#include "partingest/delta.h"
#include "partingest/registry.h"
#include "table.h"

namespace partingest {

std::shared_ptr<DeltaSink> NewDeltaSink(std::shared_ptr<ObjectStore> store, DeltaOptions options) {
  lake::Settings settings{.format = "Delta",
                          .elsewhere = "name another folder in sink.url",
                          .compact_after = options.compact_after,
                          .marks_rows = options.deletion_vectors,
                          .days_by_arrival = options.days_by_arrival,
                          .clock = std::move(options.clock)};
  return std::make_shared<lake::TableSink<DeltaSink>>(
      std::make_unique<delta::Table>(std::move(store), std::move(settings)));
}

absl::StatusOr<std::shared_ptr<DeltaSink>> OpenDeltaSink(const SinkOptions& sink,
                                                         const Registry& registry) {
  if (!absl::StartsWithIgnoreCase(sink.url, "delta:")) {
    return absl::InvalidArgumentError("sink.url: this needs a Delta table, such as delta:PATH");
  }
  SourceOptions place;
  place.url = sink.url.substr(6);
  if (place.url.starts_with("///")) place.url.erase(0, 2);
  if (place.url.empty() || place.url.starts_with("//")) {
    return absl::InvalidArgumentError(
        "sink.url: name the table's folder, as in delta:PATH or delta:s3://BUCKET/FOLDER");
  }
  place.options = sink.options;
  lake::Settings settings;
  PARTINGEST_RETURN_IF_ERROR(settings.TakeFrom(place.options));
  DeltaOptions options{.compact_after = settings.compact_after,
                       .days_by_arrival = settings.days_by_arrival};
  if (const auto given = place.options.extract("deletion_vectors")) {
    options.deletion_vectors = given.mapped() == "true";
    if (!options.deletion_vectors && given.mapped() != "false") {
      return absl::InvalidArgumentError("sink.options.deletion_vectors: is true or false");
    }
  }
  PARTINGEST_ASSIGN_OR_RETURN(auto store, lake::OpenSinkStore(registry, place.url, place.options));
  return NewDeltaSink(std::move(store), std::move(options));
}

void RegisterDelta(Registry& registry) {
  registry.SetSchemeRules("delta", {.target = SchemeRules::kPathOrUrl});
  registry.AddSink(
      "delta",
      [](const SinkOptions& sink, const Registry& stores) -> absl::StatusOr<std::shared_ptr<Sink>> {
        return OpenDeltaSink(sink, stores);
      });
}

}  // namespace partingest
