#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/layout.h"
#include "partingest/object_store.h"

namespace partingest {

// Turns a layout into the prefixes to list, expanding wildcards by delimited listing. It lives for
// one run and lists each folder that partitions share once. Thread-safe.
//
// Prefixes never overlap. They may cover keys of other partitions or of none, so the caller checks
// each key with Layout::Match.
class PrefixFinder {
 public:
  // `store` outlives it.
  PrefixFinder(ObjectStore& store, Layout layout);
  ~PrefixFinder();

  // Sorted prefixes that cover every key of `partition`. Without wildcards it costs no request.
  // Nor do wildcards that no date or literal segment follows: "dt=.../region={*}/" gives the one
  // prefix "dt=.../region=", and KeyMatch::length tells its folders apart.
  absl::StatusOr<std::vector<std::string>> PrefixesOf(const Partition& partition);

  // Sorted prefixes that cover every key of the layout: what a full scan lists.
  absl::StatusOr<std::vector<std::string>> AllPrefixes();

  // The earliest partition that has a key, if any does. It descends the date folders rather than
  // listing objects, where the layout allows.
  absl::StatusOr<std::optional<Partition>> FindEarliest();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace partingest
