#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "connection.h"

namespace partingest::postgres {

// Where a server is and how to log in. No message holds any part of its password.
class Address {
 public:
  static absl::StatusOr<Address> Parse(std::string url);

  // The very server that `connection` reached, of the several that a URL or a name can stand for.
  Address Pinned(const Connection& connection) const;

  // Of those servers, only one that takes writes.
  Address OfWriter() const;

  // A refused login or certificate is kUnauthenticated.
  absl::StatusOr<Connection::Handle> Connect() const;

 private:
  // libpq's keywords. Of two settings of one keyword, the later holds.
  std::vector<std::pair<std::string, std::string>> settings_;
};

}  // namespace partingest::postgres
