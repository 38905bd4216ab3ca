#pragma once

// What a table's metadata says of it, whatever the format.

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "file_schema.h"
#include "json.h"
#include "partingest/clock.h"
#include "partingest/options.h"

namespace partingest::lake {

inline constexpr const char* kFormatProperty = "partingest.format";

// How a sink treats its table.
struct Settings {
  // Takes "compact_after" and "partition_by" out of `sink.options`.
  absl::Status TakeFrom(AdapterOptions& options);

  // For messages: "Delta", and "name another folder in sink.url".
  std::string_view format;
  std::string_view elsewhere;
  // As in DeltaOptions.
  int compact_after = 16;
  bool marks_rows = false;
  bool days_by_arrival = false;
  std::shared_ptr<Clock> clock;
};

struct Definition : FileSchema {
  // The errors of these two, and `unwritable`, are kFailedPrecondition and continue "the table
  // ...".
  absl::Status ReadProperties(const Json& properties, int newest_format, const Settings& settings);
  // Sets `own`, given the name of `_partition`.
  absl::Status FindOwnColumns(std::string_view partition);

  absl::Status CheckFits(const TableSpec& table, const Settings& settings) const;
  // The part of that which readers need too: what `dt` holds.
  absl::Status CheckDays(const Settings& settings) const;

  // It stays the same for the table's life.
  std::string id;
  std::string mode;
  bool has_id = false;
  bool days_by_arrival = false;
  // Whether a writer may mark rows as deleted.
  bool marks_rows = false;
  // Why we must not write to it, if so.
  absl::Status unwritable;
};

using DefinitionPtr = std::shared_ptr<const Definition>;

// Those of a new table that ReadProperties reads.
Json OwnProperties(const TableSpec& table, int format, const Settings& settings);

// kInvalidArgument for a declared column that is named dt, or has one of `forbidden`.
absl::Status CheckColumnNames(const TableSpec& table, std::string_view format,
                              std::string_view forbidden);

inline absl::Status Refusal(const std::string& fact) { return absl::FailedPreconditionError(fact); }

}  // namespace partingest::lake
