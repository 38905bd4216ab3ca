#include "remote_tree.h"

#include <charconv>
#include <thread>

#include "base/status.h"
#include "base/urls.h"
#include "fmt/format.h"

namespace partingest::sftp {
namespace {

// Ends the version of a file that may still change unseen. No read accepts such a version.
constexpr std::string_view kUnsettled = "-changing";
// The facts of a folder that may be a link. Those of a file are its version.
constexpr std::string_view kMaybeLink = "link";

// Ledgers hold these: a change here makes every pipeline read all its files again.
std::string VersionOf(const Attributes& file) {
  return fmt::format("{}-{}", file.size, file.modified);
}

ObjectInfo ObjectOfVersion(std::string key, std::string_view version) {
  ObjectInfo object{.key = std::move(key), .version = std::string(version)};
  const char* const end = object.version.data() + object.version.size();
  const char* const dash = std::from_chars(object.version.data(), end, object.size).ptr;
  int64_t modified = 0;
  std::from_chars(dash + 1, end, modified);
  object.modified = absl::FromUnixSeconds(modified);
  return object;
}

}  // namespace

absl::Status RemoteTree::Scan(const std::string& folder, std::string_view prefix, AddEntry add) {
  const absl::Status status = pool_.With([&](Connection& connection) {
    const Settling::Time asked = Settling::Now();
    return connection.ReadFolder(PathOf(folder), [&](const std::string& name, Attributes entry) {
      if (!name.starts_with(prefix) || !internal::IsPlainPath(name) ||
          name.find('/') != name.npos) {
        return absl::OkStatus();
      }
      const bool unsure = entry.type == Attributes::kUnsure;
      if (unsure) {
        const absl::StatusOr<Attributes> target = connection.Stat(PathOf(folder + name));
        if (absl::IsNotFound(target.status())) return absl::OkStatus();
        if (!target.ok() && !absl::IsPermissionDenied(target.status())) return target.status();
        // A link that may not be followed is listed, so that it fails alone when it is read.
        entry = target.value_or(Attributes{.type = Attributes::kFile, .size = 1});
      }
      if (entry.type == Attributes::kFolder) add(name + '/', unsure ? kMaybeLink : "");
      if (entry.type == Attributes::kFile) add(name, ObjectOf("", entry, asked).version);
      return absl::OkStatus();
    });
  });
  return absl::IsNotFound(status) ? absl::OkStatus() : Named(status, "list", folder);
}

RemoteTree::DescribeFile RemoteTree::Describer() {
  return [this](std::string key, std::string_view facts) {
    return Settle(ObjectOfVersion(std::move(key), facts));
  };
}

absl::StatusOr<std::string> RemoteTree::IdentifyRoot() {
  const absl::StatusOr<Attributes> root = StatPath("");
  if (!root.ok()) return Named(root.status(), "list", "");
  if (root->type != Attributes::kFolder) return Named(absl::NotFoundError("no folder"), "list", "");
  const std::scoped_lock lock(mutex_);
  if (real_root_.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(real_root_, Identify("", kMaybeLink, ""));
  }
  return real_root_;
}

absl::StatusOr<std::string> RemoteTree::Identify(const std::string& folder, std::string_view facts,
                                                 const std::string& parent) {
  if (facts != kMaybeLink) return parent + folder.substr(folder.rfind('/', folder.size() - 2) + 1);
  absl::StatusOr<std::string> real =
      pool_.With([&](Connection& connection) { return connection.RealPath(PathOf(folder)); });
  if (!real.ok()) return Named(real.status(), "list", folder);
  return AsFolder(*std::move(real));
}

absl::StatusOr<ObjectInfo> RemoteTree::Stat(std::string key) {
  PARTINGEST_ASSIGN_OR_RETURN(ObjectInfo object, Look(std::move(key)));
  return Settle(std::move(object));
}

absl::StatusOr<size_t> RemoteTree::Read(const ObjectInfo& object, uint64_t offset,
                                        std::span<char> out) {
  const auto fail = [&](const absl::Status& error) { return Named(error, "read", object.key); };
  if (!internal::IsPlainPath(object.key)) return fail(absl::NotFoundError("not below the root"));
  if (object.version.ends_with(kUnsettled)) {
    return fail(absl::AbortedError("the file is still being written"));
  }
  size_t done = 0;
  bool answered = false;
  absl::StatusOr<Attributes> after = pool_.With([&](Connection& connection) {
    absl::StatusOr<Attributes> file = connection.ReadFile(PathOf(object.key), offset, out, done);
    answered = !connection.broken();
    return file;
  });
  const absl::Status error = after.status();
  // What came before a failure is good if the file is the same. If it is not, that is the reason.
  if (!error.ok() && (done > 0 || answered)) after = StatPath(object.key);
  if (!after.ok()) return fail(after.status());
  // A version never comes back, so a file that has it now has had it since it was listed.
  if (after->type != Attributes::kFile || VersionOf(*after) != object.version) {
    return fail(absl::AbortedError("the file has changed since it was listed"));
  }
  if (done > 0) return done;
  if (!error.ok()) return fail(error);
  return fail(absl::DataLossError(fmt::format("no bytes at offset {}", offset)));
}

std::string RemoteTree::PathOf(std::string_view key) const {
  std::string path = settings_.root + std::string(key);
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

absl::StatusOr<Attributes> RemoteTree::StatPath(std::string_view key) {
  return pool_.With([&](Connection& connection) { return connection.Stat(PathOf(key)); });
}

absl::StatusOr<ObjectInfo> RemoteTree::Look(std::string key) {
  if (!internal::IsPlainPath(key)) {
    return Named(absl::NotFoundError("not below the root"), "stat", key);
  }
  const Settling::Time asked = Settling::Now();
  const absl::StatusOr<Attributes> file = StatPath(key);
  if (!file.ok()) return Named(file.status(), "stat", key);
  if (file->type != Attributes::kFile) return Named(absl::NotFoundError("no file"), "stat", key);
  return ObjectOf(std::move(key), *file, asked);
}

ObjectInfo RemoteTree::ObjectOf(std::string key, const Attributes& file, Settling::Time asked) {
  std::string version = VersionOf(file);
  if (asked < settling_.SettledAt(file.modified)) version += kUnsettled;
  return {std::move(key), std::move(version), file.size, absl::FromUnixSeconds(file.modified)};
}

absl::StatusOr<ObjectInfo> RemoteTree::Settle(ObjectInfo object) {
  if (!object.version.ends_with(kUnsettled)) return object;
  const Settling::Time settled = settling_.SettledAt(absl::ToUnixSeconds(object.modified));
  if (settled > Settling::Now()) std::this_thread::sleep_until(settled);
  return Look(std::move(object.key));
}

absl::Status RemoteTree::Named(const absl::Status& error, std::string_view operation,
                               std::string_view key) const {
  if (error.ok()) return error;
  return internal::Annotate(error, fmt::format("{} {}{}", operation, settings_.url, key));
}

}  // namespace partingest::sftp
