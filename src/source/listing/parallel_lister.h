#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/thread_pool.h"
#include "partingest/object_store.h"
#include "source/listing/key_span.h"

namespace partingest {

// Makes a run's listings with many requests at once: prefixes side by side and, where the store
// allows, a long prefix as ranges of keys that it finds as it goes. Thread-safe.
//
// Memory is constant: besides one page for each caller, all listings together hold `threads` pages.
// A prefix is split only after its eighth page, and costs at most twice the requests of a plain
// listing.
class ParallelLister {
 public:
  using Visitor = absl::FunctionRef<absl::Status(std::vector<ObjectInfo>&)>;

  static constexpr int kPagesBeforeSplitting = 8;

  // `store` outlives it. With no threads, it makes one request at a time and in order.
  ParallelLister(ObjectStore& store, int threads)
      : store_(store), spare_(threads), pool_(threads) {}

  // Passes every object of `spans` once and in any order, with the index of its span. `visit` runs
  // on the caller's thread, and its error ends the listing. Where the store refuses one prefix, it
  // lists all that it can around that, and returns what it could not.
  absl::StatusOr<std::vector<ListingFault>> List(
      std::span<const KeySpan> spans,
      absl::FunctionRef<absl::Status(size_t, std::vector<ObjectInfo>&)> visit);

  // The same for whole prefixes. It ends with the first fault, if there is one: see IsLocalFault.
  absl::Status List(std::span<const std::string> prefixes, Visitor visit);

  // The same for those of `keys` that exist.
  absl::Status Stat(std::span<const std::string> keys, Visitor visit);

 private:
  class Walk;

  ObjectStore& store_;
  std::atomic<int> spare_;
  ThreadPool pool_;
};

}  // namespace partingest
