#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "format/object_decoder.h"
#include "source/reading/version_reader.h"

namespace partingest {

// The error that ends a read which has given enough. No store or decoder uses its code.
inline absl::Status SampleIsFull() {
  return absl::OutOfRangeError("the sample's limit was reached");
}

// The head of an object, fetched once however often it is read.
class SampledObject final : public StoredBytes {
 public:
  // Formats that read by range need a footer and a whole row group, so they share an allowance in
  // bytes, `ranged_budget`. It and `store`, whose reads must be whole, outlive the object.
  SampledObject(ObjectStore& store, ObjectInfo info, uint64_t& ranged_budget)
      : object_(store, std::move(info)), ranged_budget_(ranged_budget) {}

  const std::string& key() const { return object_.key(); }
  void Rewind() { position_ = 0; }

  uint64_t size() const override { return object_.size(); }
  absl::StatusOr<std::string_view> Next() override;
  absl::Status ReadAt(uint64_t offset, std::span<char> out) override;

 private:
  VersionReader object_;
  uint64_t& ranged_budget_;
  std::string head_;
  size_t position_ = 0;
  int ranged_reads_ = 0;
};

}  // namespace partingest
