#pragma once

#include <memory>
#include <utility>

#include "partingest/object_store.h"

namespace partingest {

// What the wrappers share: they own the store inside and keep its order.
class StoreWrapper : public ObjectStore {
 public:
  bool ListsInOrder() const final { return inner_->ListsInOrder(); }
  bool SeeksInListings() const final { return inner_->SeeksInListings(); }

 protected:
  explicit StoreWrapper(std::shared_ptr<ObjectStore> inner) : inner_(std::move(inner)) {}

  ObjectStore& inner() { return *inner_; }

 private:
  std::shared_ptr<ObjectStore> inner_;
};

}  // namespace partingest
