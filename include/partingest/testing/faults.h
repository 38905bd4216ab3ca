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

// A hook runs before each call and again after it. If it returns an error, that becomes the call's
// result. An error before the call means that the call is not made, and the hook does not run
// again. An error after it simulates a lost answer: the call has had its effect.
//
// The hook runs on the caller's thread with no lock held, so it may call anything, even another
// pipeline. It must be thread-safe if calls come from several threads.
using FaultHook = std::function<absl::Status(const Call&)>;

std::shared_ptr<ObjectStore> WithFaults(std::shared_ptr<ObjectStore> store, FaultHook hook);
std::shared_ptr<Ledger> WithFaults(std::shared_ptr<Ledger> ledger, FaultHook hook);
std::shared_ptr<Sink> WithFaults(std::shared_ptr<Sink> sink, FaultHook hook);

}  // namespace partingest::testing
