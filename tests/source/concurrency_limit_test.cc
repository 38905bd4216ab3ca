#include "source/wrappers/concurrency_limit.h"

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_store.h"

namespace partingest {
namespace {

TEST(ConcurrencyLimit, BacksOffWhileThrottledAndThenRecovers) {
  std::atomic<int> capacity = 2;
  std::atomic<int> in_flight = 0;
  std::atomic<int> peak = 0;
  std::atomic<int> refused = 0;
  const auto service = [&](const testing::Call& call) {
    if (call.moment == testing::Call::kAfter) return absl::OkStatus();
    const int now = ++in_flight;
    if (now > peak) peak = now;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --in_flight;
    if (now <= capacity) return absl::OkStatus();
    ++refused;
    return absl::ResourceExhaustedError("slow down");
  };
  const auto store =
      WithConcurrencyLimit(WithFaults(std::make_shared<testing::MemoryStore>(), service), 16);
  const auto call_from_many_threads = [&] {
    std::vector<std::jthread> callers(32);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int i = 0; i < 20; ++i) store->List({}).IgnoreError();
      });
    }
  };

  // Held at 16, seven of every eight calls or more would be refused.
  call_from_many_threads();
  EXPECT_LT(refused, 32 * 20 * 6 / 10);

  capacity = 1000;
  peak = 0;
  call_from_many_threads();
  EXPECT_GT(peak, 4);
  EXPECT_LE(peak, 16);
}

}  // namespace
}  // namespace partingest
