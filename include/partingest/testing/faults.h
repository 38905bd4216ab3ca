#pragma once

// Wrappers that let a test watch, fail or interrupt any call to a store, a ledger or a sink:
//
//   auto sink = WithFaults(memory_sink, [](const Call& call) {
//     const bool lose = call.operation == "Sink::Commit" && call.moment == Call::kAfter;
//     return lose ? absl::UnavailableError("connection reset") : absl::OkStatus();
//   });

#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "partingest/ledger.h"
#include "partingest/object_store.h"
#include "partingest/sink.h"

namespace partingest::testing {

struct Call {
  enum Moment { kBefore, kAfter };

  // The interface and its method: "ObjectStore::List", "Ledger::Settle", "Sink::Commit". A call
  // for several partitions, such as Sink::CommitTogether, is seen once for each of them, under the
  // name of the call for one.
  std::string_view operation;
  Moment moment = kBefore;
  // The key, prefix, partition or note that the call is about, if there is one.
  std::string_view subject;
};

// Runs before each call and, unless it refused the call, after it. An error becomes the call's
// result: before, the call has no effect; after, it has had its effect and the answer is lost.
//
// It runs on the caller's thread with no lock held, so it may call anything, another pipeline
// included. It must be thread-safe if the calls come from several threads.
using FaultHook = std::function<absl::Status(const Call&)>;

std::shared_ptr<ObjectStore> WithFaults(std::shared_ptr<ObjectStore> store, FaultHook hook);
std::shared_ptr<Ledger> WithFaults(std::shared_ptr<Ledger> ledger, FaultHook hook);
std::shared_ptr<Sink> WithFaults(std::shared_ptr<Sink> sink, FaultHook hook);

}  // namespace partingest::testing
