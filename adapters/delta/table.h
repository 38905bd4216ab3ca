#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "lake/table.h"
#include "log.h"
#include "table_schema.h"

namespace partingest::delta {

// The txn that holds the version of the last erasure.
inline constexpr const char* kPurgeAppId = "partingest-purge";

// A Delta table. Its view is the log, and each counter is a txn.
class Table final : public lake::Table {
 public:
  Table(std::shared_ptr<ObjectStore> store, lake::Settings settings);

  Log& log() { return log_; }
  // Refreshes the log, and gives what Writable would.
  absl::StatusOr<std::shared_ptr<const TableSchema>> NewestSchema();

  ObjectStore& store() override { return *store_; }
  lake::FilePtr Describe(const lake::WrittenFile& written,
                         const lake::Definition& definition) override;
  absl::StatusOr<lake::Files> StoreMarks(const lake::Workspace& space,
                                         std::span<const lake::MarkedFile> marked,
                                         std::vector<std::string>& keys) override;

  absl::Status Refresh() override { return log_.Refresh(); }
  absl::Status Poll() override { return log_.Poll(); }
  void Forget() override { log_.Forget(); }

  absl::StatusOr<lake::DefinitionPtr> Readable() override;
  absl::StatusOr<lake::DefinitionPtr> Retyped(std::span<const Column> columns) override;
  absl::StatusOr<int64_t> Counter(const std::string& name) override { return log_.Txn(name); }
  absl::Status ForEachFile(
      const FileFilter& filter,
      absl::FunctionRef<absl::Status(const lake::StoredFile&)> visit) override {
    return log_.ForEachFile(filter, visit);
  }
  absl::StatusOr<lake::Files> ListFiles(const FileFilter& filter) override {
    return log_.Files(filter);
  }

  absl::StatusOr<std::string> Open(const TableSpec& spec, bool create) override;
  absl::StatusOr<VacuumResult> Vacuum(const VacuumOptions& options) override;
  absl::Status Tidy() override;
  absl::Status RetireStatistics() override;

 private:
  absl::StatusOr<lake::Attempt> AttemptAt(lake::Proposal proposal) override;
  std::string Version() const override;
  lake::Attempt Committing(std::string_view operation, Actions actions);
  absl::Status CheckCreateOnly();
  absl::Status CheckHoldsNoData();

  std::shared_ptr<ObjectStore> store_;
  Log log_;
  std::shared_ptr<const TableSchema> schema_;
  int64_t schema_definitions_ = -1;
  bool create_only_ = false;
};

// Whether a key is where the table keeps data: a Parquet file or a file of deletion vectors, in
// its root or in a day's folder.
bool IsDataKey(std::string_view key);

}  // namespace partingest::delta
