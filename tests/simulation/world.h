#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "conformance/stored_change.h"
#include "partingest/pipeline.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_queue.h"
#include "partingest/testing/memory_store.h"
#include "simulation/model.h"

namespace partingest::simulation {

inline constexpr const char* kFirstDay = "2026-08-01";
inline constexpr const char* kLastDay = "2026-08-02";

// What outlasts a worker.
struct Storage {
  // Gives each worker its own handle.
  std::function<std::shared_ptr<Ledger>()> connect_ledger;
  std::shared_ptr<Sink> sink;
  // Its merge keeps an id once in each day. The events have no time, so that is their partition.
  bool merges_by_day = false;
};

Storage InMemory();

enum class Marks {
  kKept,
  // The sink has Commit alone.
  kNone,
  // The sink keeps marks but applies a commit whatever they say: a bug for the checks to find.
  kIgnored,
};

// What tells the pipeline that a partition has had all its deliveries.
enum class Closing { kByClock, kByMarker, kByManifestOfNames, kByManifestOfSizes };

enum class Fault {
  kNone,
  // This call fails: with no effect before it, as a lost acknowledgement after it.
  kError,
  // This call and all later ones fail, and the worker's ledger handle goes.
  kCrash,
  // Before a commit: it times out, and lands when World::LandInFlight is called. Else nothing.
  kInFlight,
};

// Decides the fate of each call of one worker. It may use the world, and so pause the worker.
using Script = std::function<Fault(const testing::Call&)>;

// One store, queue, ledger, table and clock, any number of workers running the real pipeline on
// them, and the model that judges the outcome. All on one thread.
class World {
 public:
  World(Shape shape, Storage storage, Marks marks = Marks::kKept,
        Closing closing = Closing::kByClock, bool store_seeks = true);

  // The producer writes an object, and the queue gets its event. Its clock is off by `skew`.
  void Put(const std::string& key, const Content& content, absl::Duration skew = {});

  // The producer deletes an object, if it is there. No event tells of it.
  void Delete(const std::string& key);

  // The object, if it is there, gets a new version and time but keeps its bytes.
  void Touch(const std::string& key);

  // The store refuses to read this day, or to list any prefix but the root that has a part of it.
  // An empty `day` ends that, and the time for which a fault is left alone.
  void Deny(const std::string& day);

  // Makes an undisturbed run while a day is denied, after which the other day must be up to date.
  absl::Status CatchUpBesideDenial();

  // Later workers have other settings, which give every key the partition and rows that it had.
  void ChangeSettings(int which);

  // A worker whose layout swaps month and day must be refused, if the table has rows.
  absl::Status TryHarmfulSettings();

  // A new worker makes a routine run, or ingests `keys` if there are any.
  absl::StatusOr<Report> Run(const Script& script = nullptr,
                             const std::vector<std::string>& keys = {});

  // A new worker watches: it makes a routine run, then takes events until the queue is dry.
  absl::Status Watch(const Script& script = nullptr);

  // A new worker erases an id, or a payload where rows have no id. From the first try on its rows
  // may be missing, and after one that succeeds they must be.
  absl::Status Erase(const std::string& value, const Script& script = nullptr);

  // After Finish. `disturb` gets a function that makes one try, to call under any script. Then the
  // key's version must be out and stay out, and all other rows must stay.
  absl::Status Retract(
      const std::string& key,
      absl::FunctionRef<void(const std::function<absl::Status(const Script&)>&)> disturb);

  void ExpireLeases();

  // Forward or back, for every worker and the producer.
  void MoveClock(absl::Duration jump) { clock_->Advance(jump); }

  // The producer writes its markers or manifests, or its time runs out. Whatever it writes after
  // this is late, and comes with a new manifest.
  void Close();

  // The list pages that later runs spend on closed partitions. At first there are none.
  void SetSweep(int pages) { options_.source.sweep = pages; }

  // From now on the sink says that it shares commits, and takes them concurrently.
  void ShareCommits() { traits_ = {.commits_concurrently = true, .shares_commits = true}; }

  // Delivers the commits that are in flight, the newest first.
  void LandInFlight();

  // Holds at any time: the table is what the versions that landed make it, and the queue still
  // has an event for each version that should land and has not.
  absl::Status CheckTable() const;

  // Makes an undisturbed run, after which table and ledger must agree with the store and stay so.
  absl::Status CatchUp();

  // Catches up once the partitions have closed. They must be complete, and cost no more reads.
  absl::Status Finish();

  // Makes undisturbed runs, for two cycles of the sweep at most, until nothing late is missing.
  absl::Status SweepUp();

  // Makes an undisturbed watch, after which no event is left and nothing late is missing.
  absl::Status DrainQueue();

  // The producer's retention takes some objects of complete partitions. No row may go.
  absl::Status Expire(const std::vector<std::string>& keys);

  const Model& model() const { return model_; }
  std::vector<std::string> Rows() const;

 private:
  class WorkerSink;
  class Worker;

  absl::Status OnNewWorker(const Script& script,
                           absl::FunctionRef<absl::Status(const Pipeline&)> call);
  absl::Status SetErasedAside(std::vector<std::string>& rows,
                              std::vector<std::string>& expected) const;
  absl::Status Land(const Change& change);
  absl::Status LandTogether(std::span<const Change> changes);
  void Announce(const std::string& key);
  void WriteManifests();
  absl::StatusOr<Report> RunAndResend();
  absl::Status CheckQueue() const;
  absl::Status CheckLedger() const;

  const Storage storage_;
  const Marks marks_;
  const Closing closing_;
  SinkTraits traits_;
  PipelineOptions options_;
  const TableSpec table_;
  const std::shared_ptr<testing::MemoryStore> store_;
  const std::shared_ptr<testing::FakeClock> clock_;
  testing::MemoryQueue queue_;
  Model model_;
  std::vector<testing::StoredChange> in_flight_;
  // Whether an erasure of each has succeeded.
  std::map<std::string, bool> erased_;
  bool erasure_missed_ = false;
  std::string denied_;
  bool closed_ = false;
  bool finished_ = false;
};

}  // namespace partingest::simulation
