#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <span>
#include <string_view>

namespace partingest {

// Decides which calls may be in a sink at the same time. Thread-safe.
class SinkGate {
 public:
  // One commit can encode its rows while the other waits for the store.
  static constexpr int kCommitsAtOnce = 2;

  // What a call needs. The default is the sink to itself.
  struct Claim {
    // If there are any, it may run beside calls that name other partitions.
    std::span<const std::string_view> partitions;
    bool commits = false;
  };

  // Waits until the claim can be met, and holds it until it is destroyed.
  class Entry {
   public:
    Entry(SinkGate& gate, Claim claim);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    SinkGate& gate_;
    const Claim claim_;
  };

 private:
  bool Admits(const Claim& claim) const;

  std::mutex mutex_;
  std::condition_variable left_;
  // A call has the sink to itself; and how many wait for that. They go first, so that a stream of
  // commits cannot keep them out.
  bool alone_ = false;
  int waiting_to_be_alone_ = 0;
  std::set<std::string_view> partitions_;
  int commits_ = 0;
};

}  // namespace partingest
