#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cells.h"
#include "partingest/sink.h"
#include "staged_files.h"

namespace partingest::lake {

// The rows of the changes that one version is to carry, as the table stores them. A row's position
// counts from 0 in scan order.
class Incoming {
 public:
  // Text that a constant cell can borrow.
  struct Text {
    explicit Text(std::string_view bytes) : stored(ToStoredText(bytes)), size(std::ssize(stored)) {}
    Cells cells() const { return Cells::Constant(size, stored.data()); }

    std::string stored;
    int64_t size;
  };

  // One change.
  struct Part {
    const Change* change;
    Text partition;
    Day partition_day;
    // Where its objects start in objects().
    size_t first_object;
  };

  struct Object {
    // An index into parts().
    size_t part;
    Text key;
    Text version;
    int64_t rank_micros;
  };

  // There is at least one change, all have the same table and source, and they outlive it.
  Incoming(std::span<const Change* const> changes, bool days_by_arrival);

  const TableSpec& spec() const { return parts_.front().change->table; }
  const Text& source() const { return source_; }
  const std::vector<Part>& parts() const { return parts_; }
  const std::vector<Object>& objects() const { return objects_; }

  Day DayOf(const Part& part, const Batch& batch, size_t row) const {
    return days_by_arrival_ || batch.time.is_null(row)
               ? part.partition_day
               : internal::DayOfMicros(batch.time.integer(row));
  }

  // Every batch, until TableSpec::stop.
  absl::Status Scan(absl::FunctionRef<absl::Status(const Part&, const Batch&)> visit) const;

  // Stores the rows but for those set in `lost`, which may be empty. The files' schema has every
  // declared column. A day gets one file unless its rows fill more, or follow a long run of another
  // day, or one of them has the position `cut`.
  absl::Status WriteTo(StagedFiles& files, const std::vector<bool>& lost, size_t cut) const;

 private:
  const bool days_by_arrival_;
  const Text source_;
  std::vector<Part> parts_;
  std::vector<Object> objects_;
};

}  // namespace partingest::lake
