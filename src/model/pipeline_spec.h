#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/layout/key_filter.h"
#include "model/layout/ranges.h"
#include "model/table_rules.h"
#include "partingest/host.h"
#include "partingest/layout.h"
#include "partingest/options.h"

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

// A pipeline's settings, and all that follows from them without I/O. Immutable.
struct PipelineSpec {
  // `resolved` has been through ResolveOptions.
  PipelineSpec(PipelineOptions resolved, Layout parsed, SourceBounds resolved_bounds,
               std::vector<Format> host_formats);

  // This one under a table's rules, with the columns that records.evolve has added.
  std::shared_ptr<const PipelineSpec> Under(TableRules table_rules) const;

  // Threads for a pool that would like `wanted`: none when a run is confined to its caller's.
  int Threads(int wanted) const { return options.limits.requests == 1 ? 0 : wanted; }

  PipelineOptions options;
  Layout layout;
  SourceBounds bounds;
  KeyFilter filter;
  std::vector<Format> formats;
  MemoryShares memory;
  TableSpec table;

  // Fingerprints of the settings that decide which keys a partition has and needs, and of those
  // that decide whether an object's content is bad.
  uint64_t scope;
  uint32_t settings;
  // Whether a part of the id comes from the object's key.
  bool id_from_key;
  // See TermsNote.
  uint64_t key_terms;
  uint64_t merge_terms;

  TableRules rules;
};

using SpecPtr = std::shared_ptr<const PipelineSpec>;

}  // namespace partingest
