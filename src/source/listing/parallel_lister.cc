#include "source/listing/parallel_lister.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <utility>

#include "base/status.h"
#include "source/listing/split_points.h"

namespace partingest {

// One call of List. Only the requests run on other threads.
class ParallelLister::Walk {
 public:
  Walk(ParallelLister& lister, std::span<const std::string> prefixes)
      : lister_(lister), splits_(lister.store_.ListsInOrder() && lister.store_.SeeksInListings()) {
    for (const std::string& prefix : prefixes) waiting_.push_back({.request = {.prefix = prefix}});
  }
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() {
    while (under_way_ > 0) NextAnswer();
  }

  absl::Status Run(Visitor visit) {
    StartRequests();
    while (under_way_ > 0 || !waiting_.empty()) {
      Answer answer = under_way_ > 0 ? NextAnswer() : Ask(TakeWaiting());
      PARTINGEST_RETURN_IF_ERROR(answer.page.status());
      GoOnFrom(std::move(answer.range), *answer.page);
      StartRequests();
      PARTINGEST_RETURN_IF_ERROR(visit(answer.page->objects));
    }
    return absl::OkStatus();
  }

 private:
  // What is left of the keys after request.start_after, through `until` if that is set.
  struct Range {
    ListRequest request;
    std::string until;
    int pages = 0;
  };
  struct Answer {
    Range range;
    absl::StatusOr<ListPage> page;
  };

  Range TakeWaiting() {
    Range range = std::move(waiting_.front());
    waiting_.pop_front();
    return range;
  }

  Answer Ask(Range range) const {
    absl::StatusOr<ListPage> page = lister_.store_.List(range.request);
    return {.range = std::move(range), .page = std::move(page)};
  }

  // A lone range is left to the caller's thread.
  void StartRequests() {
    while (!waiting_.empty() && under_way_ + waiting_.size() > 1) {
      if (lister_.spare_.fetch_sub(1) <= 0) {
        ++lister_.spare_;
        return;
      }
      ++under_way_;
      lister_.pool_.Post(0, [this, range = TakeWaiting()] {
        Answer answer = Ask(range);
        const std::scoped_lock lock(mutex_);
        answers_.push_back(std::move(answer));
        answered_.notify_one();
      });
    }
  }

  Answer NextAnswer() {
    std::unique_lock lock(mutex_);
    answered_.wait(lock, [this] { return !answers_.empty(); });
    Answer answer = std::move(answers_.front());
    answers_.pop_front();
    --under_way_;
    ++lister_.spare_;
    return answer;
  }

  // Cuts the page at its range's end, and queues what is left of the range.
  void GoOnFrom(Range range, ListPage& page) {
    bool ended = page.next_page.empty();
    if (!range.until.empty() && !page.objects.empty() && page.objects.back().key >= range.until) {
      std::erase_if(page.objects,
                    [&](const ObjectInfo& object) { return object.key > range.until; });
      ended = true;
    }
    if (ended) return;
    range.request.page = std::move(page.next_page);
    ++range.pages;
    // Each split may waste a request, and is paid for by a page that was of use to its end.
    ++earned_splits_;
    const int idle = lister_.spare_ - static_cast<int>(waiting_.size()) - 1;
    if (splits_ && range.pages >= kPagesBeforeSplitting && idle > 0) {
      std::vector<std::string> points =
          SplitPoints(page.objects, range.request.prefix, range.until,
                      static_cast<size_t>(std::min(idle, earned_splits_)));
      earned_splits_ -= static_cast<int>(points.size());
      std::ranges::reverse(points);
      for (const std::string& point : points) {
        waiting_.push_front({.request = {.prefix = range.request.prefix, .start_after = point},
                             .until = std::exchange(range.until, point),
                             .pages = range.pages});
      }
    }
    waiting_.push_front(std::move(range));
  }

  ParallelLister& lister_;
  const bool splits_;
  std::deque<Range> waiting_;
  size_t under_way_ = 0;
  int earned_splits_ = 0;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::deque<Answer> answers_;
};

absl::Status ParallelLister::List(std::span<const std::string> prefixes, Visitor visit) {
  return Walk(*this, prefixes).Run(visit);
}

absl::Status ParallelLister::Stat(std::span<const std::string> keys, Visitor visit) {
  constexpr size_t kKeysAtOnce = 256;
  using Lookup = std::packaged_task<absl::StatusOr<ObjectInfo>()>;
  for (size_t done = 0; done < keys.size(); done += kKeysAtOnce) {
    std::vector<std::future<absl::StatusOr<ObjectInfo>>> lookups;
    for (const std::string& key : keys.subspan(done, std::min(kKeysAtOnce, keys.size() - done))) {
      auto lookup = std::make_shared<Lookup>([this, &key] { return store_.Stat(key); });
      lookups.push_back(lookup->get_future());
      pool_.Post(0, [lookup] { (*lookup)(); });
    }
    std::vector<ObjectInfo> found;
    absl::Status error;
    for (auto& lookup : lookups) {
      absl::StatusOr<ObjectInfo> object = lookup.get();
      if (object.ok())
        found.push_back(*std::move(object));
      else if (!absl::IsNotFound(object.status()))
        error.Update(object.status());
    }
    PARTINGEST_RETURN_IF_ERROR(error);
    PARTINGEST_RETURN_IF_ERROR(visit(found));
  }
  return absl::OkStatus();
}

}  // namespace partingest
