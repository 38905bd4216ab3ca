#pragma once

#include <memory>
#include <utility>

#include "partingest/object_store.h"

namespace partingest {

// What the wrappers share: they own the store inside and keep its order.
class StoreWrapper : public ObjectStore {
 public:
  bool ListsInOrder() const final { return in_order_; }
  bool SeeksInListings() const final { return seeks_; }

 protected:
  explicit StoreWrapper(std::shared_ptr<ObjectStore> inner)
      : inner_(std::move(inner)),
        in_order_(inner_->ListsInOrder()),
        seeks_(inner_->SeeksInListings()) {}

  ObjectStore& inner() { return *inner_; }

 private:
  std::shared_ptr<ObjectStore> inner_;
  const bool in_order_;
  const bool seeks_;
};

}  // namespace partingest
