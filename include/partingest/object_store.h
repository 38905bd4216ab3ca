#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace partingest {

// One version of one object.
struct ObjectInfo {
  // The object's path below the store's root, with '/' between names. It is never percent-encoded.
  std::string key;
  // Opaque and not empty. It changes whenever the content does; compare it for equality only.
  std::string version;
  uint64_t size = 0;
  // The modified time that the store reports. It is used to rank duplicates, and never to decide
  // what is new.
  absl::Time modified = absl::UnixEpoch();

  friend bool operator==(const ObjectInfo&, const ObjectInfo&) = default;
};

struct ListRequest {
  // Only keys that start with this text, which may end anywhere in a name.
  std::string prefix;
  // If set, keys that have a '/' after the prefix are not returned. Their folders are, in
  // ListPage::prefixes.
  bool delimited = false;
  // Only keys bytewise greater than this. Every store must honour it, by filtering if it has to.
  std::string start_after;
  // The previous page's `next_page`, with every other field unchanged.
  std::string page;
  // At most this many objects and prefixes together. A store may return fewer.
  int max_entries = 1000;
};

struct ListPage {
  std::vector<ObjectInfo> objects;
  // Each ends in '/' and includes the request's prefix.
  std::vector<std::string> prefixes;
  // A token for the next page. It is empty on the last page, and only there. A page with no entries
  // may still be followed by more.
  std::string next_page;
};

// A bucket, container or folder, seen from one root.
//
// Every method is thread-safe and makes one attempt: the pipeline adds retries, rate limits and
// counting. Constructing a store does no I/O. See errors.h for the codes that any call may return.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  // Returns one page of a listing. A listing need not be a snapshot, but each key that exists
  // throughout it must be returned exactly once. A prefix with no keys gives an empty page. A
  // missing root is kNotFound.
  virtual absl::StatusOr<ListPage> List(const ListRequest& request) = 0;

  // Whether the pages of a listing come in bytewise key order.
  virtual bool ListsInOrder() const { return true; }

  // Whether a listing can jump to `start_after`, at no more cost than starting from the beginning.
  // If so, and if the store lists in order, the pipeline lists a large prefix as many ranges at
  // once.
  virtual bool SeeksInListings() const { return false; }

  // The key's current version, as List would give it, or kNotFound.
  virtual absl::StatusOr<ObjectInfo> Stat(std::string_view key) = 0;

  // Reads the stored bytes of exactly `object.version`, from `offset`, into `out`. The caller makes
  // sure that `out` is not empty and does not reach beyond `object.size`. Returns how many bytes it
  // read, which is at least one. If a transfer breaks off, return the bytes that arrived, and the
  // caller resumes there.
  //
  // Returns kAborted if another version has replaced this one, kNotFound if the object is gone, and
  // kFailedPrecondition if it is archived. It never mixes the bytes of two versions.
  virtual absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                                      std::span<char> out) = 0;

  // Creates `key`, whole or not at all and durably, unless it exists (kAlreadyExists). After any
  // other failure it may or may not exist. A store that is only a source need not implement this.
  virtual absl::Status PutIfAbsent(std::string_view /*key*/, std::string_view /*data*/) {
    return absl::UnimplementedError("this store is read-only");
  }

  // Removes `key`, and succeeds if it is already gone. Only a sink that keeps its table in the
  // store calls it, and only on that table's files.
  virtual absl::Status Delete(std::string_view /*key*/) {
    return absl::UnimplementedError("this store cannot delete");
  }

  // For a service that sends some objects only decompressed, so that their length is not the listed
  // size. Read returns kUnimplemented for such an object, and the pipeline then calls this.
  //
  // Passes all that the service sends for exactly `object.version` to `take`, piece by piece. An
  // error from `take` ends the call and is returned. A transfer that breaks off is kUnavailable.
  virtual absl::Status ReadDecompressed(
      const ObjectInfo& /*object*/, absl::FunctionRef<absl::Status(std::string_view)> /*take*/) {
    return absl::UnimplementedError("this store reads only stored bytes");
  }
};

}  // namespace partingest
