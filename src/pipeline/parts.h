#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "ledger/ledger_view.h"
#include "listing/key_filter.h"
#include "partingest/layout.h"
#include "partingest/pipeline.h"

namespace partingest {

// How limits.memory is shared out, in bytes.
struct MemoryShares {
  explicit MemoryShares(const Limits& limits);

  size_t spool;     // Decoded records that wait for a commit.
  size_t commit;    // A commit is cut at this much of the spool.
  size_t reload;    // Spilled records, read back for a commit.
  size_t prefetch;  // The heads of objects that wait for a decoder.
  size_t read;      // One request for stored bytes. Each decoder holds two.
  size_t listing;   // A listing that is kept for later.
};

// What a Pipeline is made of. Immutable but for the mutex.
struct PipelineParts {
  // `resolved` has been through ResolveOptions, and `given` has a clock.
  PipelineParts(PipelineOptions resolved, Layout parsed, Host given);

  static const PipelineParts& Of(const Pipeline& pipeline) { return *pipeline.parts_; }

  LedgerView view() const { return {*ledger, options.name}; }

  PipelineOptions options;
  Layout layout;
  KeyFilter filter;
  Host host;
  MemoryShares memory;
  TableSpec table;

  // Fingerprints of the settings that decide which keys a partition has, and of those that decide
  // whether an object's content is bad.
  uint64_t scope;
  uint32_t settings;

  std::shared_ptr<ObjectStore> store;
  std::shared_ptr<Ledger> ledger;
  std::shared_ptr<Sink> sink;
  // Held around every call of the sink.
  mutable std::mutex sink_mutex;
};

}  // namespace partingest
