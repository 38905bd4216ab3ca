#pragma once

#include <map>
#include <mutex>
#include <string>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace partingest::azure {

// Each change of a message's visibility replaces its pop receipt, but a Queue's receipt must stay
// good. So that holds the message's id and first pop receipt, and this knows the newest.
// Thread-safe.
class PopReceipts {
 public:
  struct Delivery {
    std::string id;
    std::string pop_receipt;
  };

  static std::string ReceiptOf(const Delivery& first) { return first.id + ' ' + first.pop_receipt; }

  // Its `pop_receipt` is empty if `receipt` is not from ReceiptOf.
  Delivery Newest(const std::string& receipt) const {
    const size_t space = receipt.find(' ');
    if (space == receipt.npos) return {};
    const std::scoped_lock lock(mutex_);
    const auto found = replaced_.find(receipt);
    return {.id = receipt.substr(0, space),
            .pop_receipt =
                found == replaced_.end() ? receipt.substr(space + 1) : found->second.pop_receipt};
  }

  void Replace(const std::string& receipt, const std::string& pop_receipt,
               absl::Duration visibility) {
    const std::scoped_lock lock(mutex_);
    replaced_[receipt] = {.pop_receipt = pop_receipt, .visible_at = absl::Now() + visibility};
  }

  void Forget(const std::string& receipt) {
    const std::scoped_lock lock(mutex_);
    replaced_.erase(receipt);
  }

  // A receiver may leave a message to the queue without saying so. Its receipt then counts as
  // stale.
  void ForgetAbandoned() {
    const absl::Time long_ago = absl::Now() - absl::Minutes(10);
    const std::scoped_lock lock(mutex_);
    std::erase_if(replaced_, [&](const auto& entry) { return entry.second.visible_at < long_ago; });
  }

 private:
  struct Replacement {
    std::string pop_receipt;
    absl::Time visible_at;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Replacement> replaced_;
};

}  // namespace partingest::azure
