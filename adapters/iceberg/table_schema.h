#pragma once

// What an Iceberg table's metadata says of its columns and partitions.

#include <span>
#include <string>
#include <string_view>

#include "lake/definition.h"
#include "metadata.h"

namespace partingest::iceberg {

// Its files hold `dt` too, since some engines do not take it from the manifest.
struct TableSchema : lake::Definition {
  // As Definition::ReadProperties. `unwritable` says nothing of Metadata::HasDiverged.
  static absl::StatusOr<TableSchema> Parse(const Metadata& metadata,
                                           const lake::Settings& settings);

  int FieldId(lake::Own column) const { return field_ids[own[column]]; }

  // Without a '/' at its end.
  std::string location;
  // The current schema, and the partition spec, whose one field is `dt`.
  Json schema;
  Json spec;
};

// The request that creates the table, but for its name.
Json CreateRequest(const TableSpec& table, const lake::Settings& settings);

// The updates that give the table these columns, which there is at least one of. Each gets a new
// field id, also where it takes the place of one with its name: Iceberg allows few changes of type.
Json ColumnUpdates(const Metadata& base, const TableSchema& schema,
                   std::span<const Column> columns);

}  // namespace partingest::iceberg
