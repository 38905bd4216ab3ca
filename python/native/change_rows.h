#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "partingest/sink.h"
#include "python/native/arrow_abi.h"

namespace partingest::python {

// Lends a change's rows to Arrow streams, which may outlive it. Thread-safe. Nothing here uses
// Python, so a consumer may read with the GIL or without it.
class ChangeRows : public std::enable_shared_from_this<ChangeRows> {
 public:
  explicit ChangeRows(const Change& change);
  ~ChangeRows();

  // A stream of all the rows. Only one is read at a time: the first read of another ends it.
  void ExportStream(ArrowArrayStream* out);

  // Call it before the change goes. Streams fail from then on. Returns the first fault in reading
  // the rows, which fails the commit even if the consumer has ignored it.
  absl::Status Close();

 private:
  class Scanner;
  struct Stream;

  absl::Status Next(Stream& stream, ArrowArray* out);

  const std::vector<Column> columns_;
  std::mutex mutex_;
  const Change* change_;
  std::unique_ptr<Scanner> scanner_;
  // How many streams have begun. The scanner serves the last of them.
  int scans_ = 0;
  absl::Status fault_;
};

}  // namespace partingest::python
