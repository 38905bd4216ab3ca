#pragma once

// How a feed's fields have changed. Runs note the fields that they see in the ledger, so this reads
// no file.

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/ledger.h"
#include "partingest/options.h"

namespace partingest {

struct FieldDrift {
  enum Change {
    kNew,      // It came after the feed's first date, and no setting mentions it.
    kGone,     // The latest date lacks it, though every one before had it; or 30 days lack it.
    kRetyped,  // It does not fit its column, or has no column and a new kind of value.
  };

  // The field's dotted path. "[]" stands for an array's elements, and "*" for names that look like
  // data.
  std::string field;
  Change change = kNew;
  // The first date with the change or, for kGone, the last date with the field. It is the
  // partition's date. If the layout has no date, it is the date on which the object was modified.
  std::string date;
  // The kinds of value that it has had, oldest first: "boolean", "integer", "fraction", "string",
  // "object" or "array".
  std::vector<std::string> kinds;
};

// "new", "gone" or "retyped".
std::string_view ToString(FieldDrift::Change change);

struct Drift {
  // In order of field.
  std::vector<FieldDrift> fields;
  // A column for each new field, ready to add to RecordOptions::columns.
  std::vector<Column> columns;
};

absl::StatusOr<Drift> ReadDrift(const PipelineOptions& options, Ledger& ledger);
std::string ToJson(const Drift& drift);

}  // namespace partingest
