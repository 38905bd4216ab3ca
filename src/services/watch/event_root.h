#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace partingest {

// A store's root, as events name it.
class EventRoot {
 public:
  // Such as "s3://bucket/folder/", with or without its last '/'.
  explicit EventRoot(std::string_view url);

  // The object's key in the store. None if it lies elsewhere, or if a store or a proxy could take
  // the key for a path that leads elsewhere. Listings still find such an object.
  std::optional<std::string> KeyOf(std::string_view object_url) const;

 private:
  std::string folder_;
};

}  // namespace partingest
