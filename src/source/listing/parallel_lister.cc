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
#include "source/wrappers/fault_judge.h"

namespace partingest {

// One call of List. Only the requests run on other threads.
class ParallelLister::Walk {
 public:
  Walk(ParallelLister& lister, std::span<const KeySpan> spans)
      : lister_(lister), splits_(lister.store_.ListsInOrder() && lister.store_.SeeksInListings()) {
    for (const KeySpan& span : spans) {
      waiting_.push_back({.request = {.prefix = span.prefix, .start_after = span.after},
                          .after = span.after,
                          .until = span.until,
                          .span = waiting_.size()});
    }
  }
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() {
    while (under_way_ > 0) NextAnswer();
  }

  absl::StatusOr<std::vector<ListingFault>> Run(
      absl::FunctionRef<absl::Status(size_t, std::vector<ObjectInfo>&)> visit) {
    StartRequests();
    while (under_way_ > 0 || !waiting_.empty()) {
      Answer answer = under_way_ > 0 ? NextAnswer() : Ask(TakeWaiting());
      if (IsLocalFault(answer.page.status())) {
        GoAround(std::move(answer.range), answer.page.status());
        StartRequests();
        continue;
      }
      PARTINGEST_RETURN_IF_ERROR(answer.page.status());
      const size_t span = answer.range.span;
      GoOnFrom(std::move(answer.range), *answer.page);
      StartRequests();
      PARTINGEST_RETURN_IF_ERROR(visit(span, answer.page->objects));
    }
    return std::move(faults_);
  }

 private:
  // What is left of a span: the keys after `after`, through `until` if that is set.
  struct Range {
    ListRequest request;
    std::string after;
    std::string until;
    size_t span = 0;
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

  // One unreadable folder can fail a listing of all its neighbours, so they are tried one by one.
  void GoAround(Range range, const absl::Status& error) {
    const bool can_resume = range.pages == 0 || lister_.store_.ListsInOrder();
    if (range.request.delimited || !can_resume) {
      faults_.push_back({.prefix = range.request.prefix, .error = error, .span = range.span});
      return;
    }
    range.request = {.prefix = range.request.prefix, .delimited = true};
    waiting_.push_front(std::move(range));
  }

  // Cuts the page at its range's ends, and queues what is left of the range.
  void GoOnFrom(Range range, ListPage& page) {
    const auto beyond = [&](const std::string& key) {
      return !range.until.empty() && key > range.until;
    };
    const bool ordered = lister_.store_.ListsInOrder();
    const bool ended =
        page.next_page.empty() || (ordered && !page.objects.empty() && !range.until.empty() &&
                                   page.objects.back().key >= range.until);
    std::erase_if(page.objects, [&](const ObjectInfo& object) {
      return object.key <= range.after || beyond(object.key);
    });
    for (const std::string& folder : page.prefixes) {
      const bool inside = range.after.starts_with(folder);
      if (beyond(folder) || (folder < range.after && !inside)) continue;
      waiting_.push_back({.request = {.prefix = folder, .start_after = inside ? range.after : ""},
                          .after = range.after,
                          .until = range.until,
                          .span = range.span});
    }
    if (ended) return;
    if (ordered && !range.request.delimited && !page.objects.empty())
      range.after = page.objects.back().key;
    range.request.page = std::move(page.next_page);
    ++range.pages;
    // Each split may waste a request, and is paid for by a page that was of use to its end.
    ++earned_splits_;
    const int idle = lister_.spare_ - static_cast<int>(waiting_.size()) - 1;
    if (splits_ && !range.request.delimited && range.pages >= kPagesBeforeSplitting && idle > 0) {
      std::vector<std::string> points =
          SplitPoints(page.objects, range.request.prefix, range.until,
                      static_cast<size_t>(std::min(idle, earned_splits_)));
      earned_splits_ -= static_cast<int>(points.size());
      std::ranges::reverse(points);
      for (const std::string& point : points) {
        waiting_.push_front({.request = {.prefix = range.request.prefix, .start_after = point},
                             .after = point,
                             .until = std::exchange(range.until, point),
                             .span = range.span,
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
  std::vector<ListingFault> faults_;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::deque<Answer> answers_;
};

absl::StatusOr<std::vector<ListingFault>> ParallelLister::List(
    std::span<const KeySpan> spans,
    absl::FunctionRef<absl::Status(size_t, std::vector<ObjectInfo>&)> visit) {
  return Walk(*this, spans).Run(visit);
}

absl::Status ParallelLister::List(std::span<const std::string> prefixes, Visitor visit) {
  std::vector<KeySpan> spans;
  spans.reserve(prefixes.size());
  for (const std::string& prefix : prefixes) spans.push_back({.prefix = prefix});
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<ListingFault> faults,
                              List(spans, [&](size_t, auto& objects) { return visit(objects); }));
  return faults.empty() ? absl::OkStatus() : faults.front().error;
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
