#pragma once

#include <algorithm>
#include <memory>
#include <mutex>

#include "base/group_sorter.h"
#include "base/status.h"
#include "engine/run/run_control.h"
#include "model/pipeline_spec.h"
#include "model/run_log.h"
#include "source/source_access.h"
#include "state/ledger_view.h"

namespace partingest {

// Which objects are read again although the ledger has their version.
enum class Reprocess { kNone, kWithRejects, kAll };

// The parts of one call of a pipeline, and its times. Only the engine sees it: a lower layer is
// given the part that it uses. Thread-safe.
class RunContext {
 public:
  // The references outlive it. `scope` is what `run.reprocess` covers.
  RunContext(const PipelineSpec& spec, const HostCalls& host, std::shared_ptr<ObjectStore> store,
             Ledger& ledger, RunOptions run, Reprocess scope = Reprocess::kAll);

  const PipelineSpec& spec() const { return spec_; }
  // The same under the table's rules, as far as they have been read. It is what records are read
  // by.
  SpecPtr ruled_spec() const;
  // Unless it knows more notes already.
  void SetRuledSpec(SpecPtr spec) const;
  const PipelineOptions& options() const { return spec_.options; }
  const RunOptions& run() const { return run_; }
  Reprocess reprocess() const { return run_.reprocess ? scope_ : Reprocess::kNone; }

  SourceAccess& source() const { return source_; }
  RunControl& control() const { return control_; }
  RunLog& log() const { return log_; }
  Ledger& ledger() const { return ledger_; }
  LedgerView view() const { return {ledger_, options().name}; }

  Clock& clock() const { return clock_; }
  // The instant that the run acts as at.
  absl::Time now() const { return run_.now.value_or(started_); }
  // The earlier of that and the real start, so no later than any request of the run.
  absl::Time began() const { return std::min(now(), started_); }
  // Whether the producer's retention has passed for a partition.
  bool Expired(const Partition& partition) const;

  // One that spills where the pipeline may, and stops with the run.
  GroupSorter NewSorter(size_t memory) const {
    return {memory, options().limits.temp_dir, control_.stop()};
  }

  Report report() const;

 private:
  const PipelineSpec& spec_;
  Ledger& ledger_;
  Clock& clock_;
  const RunOptions run_;
  const Reprocess scope_;
  const absl::Time started_;
  mutable std::mutex ruled_mutex_;
  mutable SpecPtr ruled_spec_{SpecPtr(), &spec_};
  mutable RunControl control_;
  mutable RunLog log_;
  mutable SourceAccess source_;
};

}  // namespace partingest
