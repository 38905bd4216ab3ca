#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "metadata.h"
#include "partingest/clock.h"
#include "partingest/object_store.h"
#include "partingest/registry.h"

namespace partingest::iceberg {

// Where one table's newest metadata is found and replaced. Making one does no I/O. All but store()
// are for one thread at a time.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Null if there is no such table.
  virtual absl::StatusOr<MetadataPtr> Load() = 0;

  // Both give false if another writer came first, and then the change never lands. After an error
  // it may have, or may yet. They take what a REST catalog does.
  virtual absl::StatusOr<bool> TryCreate(Json request) = 0;
  virtual absl::StatusOr<bool> TryCommit(const Metadata& base, const Json& updates) = 0;

  // The table's folder, with retries. Use it only once Load has found the table.
  virtual ObjectStore& store() = 0;
};

// What is left of the sink's settings once the table has taken its own.
struct CatalogOptions {
  // After "iceberg:".
  std::string url;
  std::string table;
  AdapterOptions options;
  const Registry& registry;
  std::shared_ptr<Clock> clock;
};

absl::StatusOr<std::unique_ptr<Catalog>> NewEmbeddedCatalog(CatalogOptions options);
absl::StatusOr<std::unique_ptr<Catalog>> NewRestCatalog(CatalogOptions options);

// Takes an option out. Empty if it is not there.
inline std::string TakeOption(AdapterOptions& options, const std::string& name) {
  const auto given = options.extract(name);
  return given ? given.mapped() : "";
}

}  // namespace partingest::iceberg
