#include <string>
#include <utility>

#include "base/status.h"
#include "base/urls.h"
#include "catalog.h"
#include "lake/table_sink.h"
#include "partingest/iceberg.h"
#include "partingest/registry.h"
#include "table.h"

namespace partingest {

absl::StatusOr<std::shared_ptr<LakeSink>> OpenIcebergSink(const SinkOptions& sink,
                                                          const Registry& registry,
                                                          std::shared_ptr<Clock> clock) {
  if (SchemeOf(sink.url) != "iceberg") {
    return absl::InvalidArgumentError(
        "sink.url: this needs an Iceberg catalog, such as iceberg:PATH");
  }
  if (sink.table.empty()) return absl::InvalidArgumentError("sink.table: name the Iceberg table");
  lake::Settings settings{.format = "Iceberg",
                          .elsewhere = "name another sink.table",
                          .marks_rows = true,
                          .clock = clock ? std::move(clock) : NewSystemClock()};
  iceberg::CatalogOptions options{sink.url.substr(sink.url.find(':') + 1), sink.table, sink.options,
                                  registry, settings.clock};
  PARTINGEST_RETURN_IF_ERROR(settings.TakeFrom(options.options));
  const std::string scheme = SchemeOf(options.url);
  const auto make =
      scheme == "http" || scheme == "https" ? iceberg::NewRestCatalog : iceberg::NewEmbeddedCatalog;
  PARTINGEST_ASSIGN_OR_RETURN(auto catalog, make(std::move(options)));
  return std::make_shared<lake::TableSink<LakeSink>>(
      std::make_unique<iceberg::Table>(std::move(catalog), std::move(settings)));
}

void RegisterIceberg(Registry& registry) {
  registry.SetSchemeRules("iceberg", {.target = SchemeRules::kPathOrUrl});
  registry.AddSink(
      "iceberg",
      [](const SinkOptions& sink, const Registry& stores) -> absl::StatusOr<std::shared_ptr<Sink>> {
        return OpenIcebergSink(sink, stores);
      });
}

}  // namespace partingest
