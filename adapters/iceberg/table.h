#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog.h"
#include "counters.h"
#include "lake/table.h"
#include "manifests.h"

namespace partingest::iceberg {

// An Iceberg table. Its view is one metadata file. Every change of a counter comes with a snapshot,
// since a catalog can make a commit depend on where `main` is, and not on a property.
class Table final : public lake::Table {
 public:
  Table(std::unique_ptr<Catalog> catalog, lake::Settings settings)
      : lake::Table(std::move(settings)),
        catalog_(std::move(catalog)),
        manifests_(catalog_->store()) {}

  // Of the view, once Readable has succeeded.
  const MetadataPtr& metadata() const { return metadata_; }
  const TableSchema& schema() const { return *schema_; }
  // Takes the snapshots that Metadata::Expirable gives out of the metadata, and deletes no file.
  absl::Status Expire(const Metadata::Expiry& expiry);

  ObjectStore& store() override { return catalog_->store(); }
  lake::FilePtr Describe(const lake::WrittenFile& written,
                         const lake::Definition& definition) override;
  absl::StatusOr<lake::Files> StoreMarks(const lake::Workspace& space,
                                         std::span<const lake::MarkedFile> marked,
                                         std::vector<std::string>& keys) override;

  absl::Status Refresh() override;
  void Forget() override;

  absl::StatusOr<lake::DefinitionPtr> Readable() override;
  absl::StatusOr<lake::DefinitionPtr> Retyped(std::span<const Column> columns) override;
  absl::StatusOr<int64_t> Counter(const std::string& name) override;
  absl::StatusOr<std::vector<std::string>> InnerNotes() override;
  bool HasRoomFor(std::string_view note) override;
  absl::Status ForEachFile(const lake::FileFilter& filter,
                           absl::FunctionRef<absl::Status(const lake::StoredFile&)> visit) override;
  absl::StatusOr<lake::Files> ListFiles(const lake::FileFilter& filter) override;

  absl::StatusOr<std::string> Open(const TableSpec& spec, bool create) override;
  absl::StatusOr<VacuumResult> Vacuum(const VacuumOptions& options) override;
  absl::Status Tidy() override;

 private:
  absl::StatusOr<lake::Attempt> AttemptAt(lake::Proposal proposal) override;
  std::string Version() const override;
  lake::Attempt Committing(Json updates);

  const std::unique_ptr<Catalog> catalog_;
  Manifests manifests_;
  PackedCounters counters_;
  // Null if there is no table.
  MetadataPtr metadata_;
  // Null until it is asked for.
  std::shared_ptr<const TableSchema> schema_;
  // Whether Metadata::HasDiverged is all that makes it unwritable.
  bool only_diverged_ = false;
};

}  // namespace partingest::iceberg
