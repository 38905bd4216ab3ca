#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "partingest/delta.h"
#include "partingest/registry.h"

namespace partingest {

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
  DeltaOptions options;
  if (const auto given = place.options.extract("compact_after")) {
    if (!absl::SimpleAtoi(given.mapped(), &options.compact_after) || options.compact_after < 0 ||
        options.compact_after == 1) {
      return absl::InvalidArgumentError(
          "sink.options.compact_after: is a number of files from 2, or 0 for never");
    }
  }
  if (const auto given = place.options.extract("deletion_vectors")) {
    options.deletion_vectors = given.mapped() == "true";
    if (!options.deletion_vectors && given.mapped() != "false") {
      return absl::InvalidArgumentError("sink.options.deletion_vectors: is true or false");
    }
  }
  if (const auto given = place.options.extract("partition_by")) {
    options.days_by_arrival = given.mapped() == "arrival";
    if (!options.days_by_arrival && given.mapped() != "event") {
      return absl::InvalidArgumentError(R"(sink.options.partition_by: is "event" or "arrival")");
    }
  }
  auto store = registry.OpenStore(place);
  if (store.ok()) return NewDeltaSink(*std::move(store), std::move(options));
  // Stores take themselves for the source.
  return absl::Status(
      store.status().code(),
      absl::StrReplaceAll(store.status().message(),
                          {{"source.url", "sink.url"}, {"source.options", "sink.options"}}));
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
