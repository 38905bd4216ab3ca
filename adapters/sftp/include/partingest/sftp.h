#pragma once

// A folder on an SFTP server as a read-only ObjectStore. A version is a file's size and modified
// time. That time has whole seconds, so List and Stat wait `settle_time` on a file that has only
// just changed.

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "partingest/object_store.h"
#include "partingest/options.h"

namespace partingest {

class Registry;

// Makes a store from "sftp://user@host:port/folder" and the options that docs/stores.md lists. A
// bad setting is kInvalidArgument, and the message names it. This does no I/O, so a refused login
// or host key shows only later, as kUnauthenticated.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewSftpStore(std::string_view url,
                                                          const AdapterOptions& options);

// Adds the scheme "sftp".
void RegisterSftp(Registry& registry);

}  // namespace partingest
