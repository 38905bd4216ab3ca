#include "source/wrappers/fault_judge.h"

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/cord.h"
#include "base/fingerprint.h"
#include "partingest/errors.h"
#include "source/wrappers/store_wrapper.h"

namespace partingest {
namespace {

constexpr const char* kLocalTag = "partingest/local-fault";
constexpr const char* kOutageTag = "partingest/outage";

// The store is tested at the first fault of a series, and again after this many more.
constexpr int kFaultsBetweenTests = 16;
// Listed objects that are kept to test with, and how many must fail to prove an outage.
constexpr size_t kWitnessesKept = 12;
constexpr int kFewestWitnesses = 4;
// Tests that time out are not worth many.
constexpr absl::Duration kLongestTest = absl::Seconds(10);

absl::Status Tagged(absl::Status error, const char* tag) {
  error.SetPayload(tag, absl::Cord());
  return error;
}

// Any other error is an answer: the object is gone, replaced or archived.
bool IsRefusal(const absl::Status& status) {
  return IsTransient(status) || absl::IsPermissionDenied(status) ||
         absl::IsUnauthenticated(status) || absl::IsUnknown(status) ||
         absl::IsDeadlineExceeded(status);
}

// Whether requests of one kind work.
class Health {
 public:
  bool down() const { return down_; }

  void NoteSuccess() {
    faults_ = 0;
    down_ = false;
  }

  // Returns whether it is an outage. Faults beside this one wait for the verdict.
  bool NoteFault(absl::FunctionRef<bool()> others_fail_too) {
    const std::scoped_lock lock(testing_);
    if (!down_ && faults_++ % kFaultsBetweenTests == 0) down_ = others_fail_too();
    return down_;
  }

 private:
  std::mutex testing_;
  std::atomic<int> faults_ = 0;
  std::atomic<bool> down_ = false;
};

class FaultJudge final : public StoreWrapper {
 public:
  FaultJudge(std::shared_ptr<ObjectStore> patient, std::shared_ptr<ObjectStore> once,
             std::shared_ptr<Clock> clock, KnownObjects known)
      : StoreWrapper(std::move(patient)),
        once_(std::move(once)),
        clock_(std::move(clock)),
        known_(std::move(known)) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    absl::StatusOr<ListPage> page = (lists_.down() ? *once_ : inner()).List(request);
    if (page.ok()) {
      lists_.NoteSuccess();
      Remember(request, *page);
    }
    if (!IsRefusal(page.status())) return page;
    // Throttling, or a lack of descriptors, is no prefix's fault.
    const bool outage = absl::IsResourceExhausted(page.status()) ||
                        lists_.NoteFault([this] { return OtherListingsFail(); });
    return Tagged(page.status(), outage ? kOutageTag : kLocalTag);
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override { return inner().Stat(key); }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    // Only the store with retries fills a read, so during an outage one byte goes first.
    absl::StatusOr<size_t> read = reads_.down() ? once_->Read(object, offset, out.first(1)) : 0;
    if (read.ok()) read = inner().Read(object, offset, out);
    if (read.ok()) {
      reads_.NoteSuccess();
      const std::scoped_lock lock(mutex_);
      if (!good_object_) good_object_ = object;
    }
    const bool outage =
        IsRefusal(read.status()) && reads_.NoteFault([&] { return OtherReadsFail(object.key); });
    return outage ? Tagged(read.status(), kOutageTag) : read;
  }

  // It follows a Read that the store answered, so a fault is this object's own.
  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    return inner().ReadDecompressed(object, take);
  }

 private:
  void Remember(const ListRequest& request, const ListPage& page) {
    const std::scoped_lock lock(mutex_);
    good_listing_ = {.prefix = request.prefix, .delimited = request.delimited, .max_entries = 1};
    if (page.objects.empty()) return;
    for (const size_t place : {size_t{0}, page.objects.size() / 3, page.objects.size() / 2,
                               page.objects.size() * 2 / 3, page.objects.size() - 1}) {
      const ObjectInfo& object = page.objects[place];
      // By hash, so that they come from all over the run's listings.
      if (object.size > 0) witnesses_.emplace(Fingerprint().Add(object.key).value(), object);
      if (witnesses_.size() > kWitnessesKept) witnesses_.erase(witnesses_.begin());
    }
  }

  bool OtherListingsFail() {
    std::unique_lock lock(mutex_);
    const ListRequest request = good_listing_;
    lock.unlock();
    return !once_->List(request).ok();
  }

  bool OtherReadsFail(const std::string& key) {
    std::vector<ObjectInfo> others = known_();
    std::unique_lock lock(mutex_);
    if (good_object_) others.insert(others.begin(), *good_object_);
    // Fewer are needed if some used to work.
    const bool used_to_work = !others.empty();
    for (const auto& [hash, object] : witnesses_) others.push_back(object);
    lock.unlock();

    const absl::Time deadline = clock_->Now() + kLongestTest;
    int refused = 0;
    for (const ObjectInfo& object : others) {
      if (object.key == key) continue;
      char byte = 0;
      const absl::Status read = once_->Read(object, 0, {&byte, 1}).status();
      if (read.ok()) return false;
      refused += IsRefusal(read) ? 1 : 0;
      if (refused > 0 && clock_->Now() > deadline) return true;
    }
    return refused >= (used_to_work ? 2 : kFewestWitnesses);
  }

  const std::shared_ptr<ObjectStore> once_;
  const std::shared_ptr<Clock> clock_;
  const KnownObjects known_;
  Health lists_;
  Health reads_;

  std::mutex mutex_;
  // Until one has worked, the root's.
  ListRequest good_listing_ = {.delimited = true, .max_entries = 1};
  std::optional<ObjectInfo> good_object_;
  std::map<uint64_t, ObjectInfo> witnesses_;
};

}  // namespace

std::shared_ptr<ObjectStore> WithFaultJudge(std::shared_ptr<ObjectStore> patient,
                                            std::shared_ptr<ObjectStore> once,
                                            std::shared_ptr<Clock> clock, KnownObjects known) {
  return std::make_shared<FaultJudge>(std::move(patient), std::move(once), std::move(clock),
                                      std::move(known));
}

bool IsLocalFault(const absl::Status& error) { return error.GetPayload(kLocalTag).has_value(); }

bool IsOutage(const absl::Status& error) { return error.GetPayload(kOutageTag).has_value(); }

}  // namespace partingest
