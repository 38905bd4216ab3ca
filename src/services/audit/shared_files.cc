#include "services/audit/shared_files.h"

#include <filesystem>
#include <system_error>

#include "base/file_url.h"
#include "base/urls.h"
#include "fmt/format.h"

namespace partingest {
namespace {

// In one spelling, so that two can be compared.
std::string RootOf(const Inspection& source) {
  std::string url = WithoutCredentials(source.spec().options.source.url);
  if (const std::string scheme = SchemeOf(url);
      !url.empty() && (scheme.empty() || scheme == "file")) {
    std::error_code unused;
    url = std::filesystem::weakly_canonical(internal::PathOfUrl(url, "").value_or(url), unused);
  }
  return AsFolder(url);
}

// What every key of the layout matches.
std::string GlobOf(const SourceOptions& source) {
  if (source.layout_policy) return "*/*";
  std::string glob;
  bool in_field = false;
  for (const char c : source.layout + "{}") {
    if (c == '{' && !glob.ends_with('*')) glob += '*';
    if (!in_field && c != '{') glob += c;
    in_field = c == '{' || (in_field && c != '}');
  }
  return glob;
}

}  // namespace

SharedFiles::SharedFiles(const Inspection& old_source, const Inspection& new_source)
    : old_(old_source), new_(new_source), old_root_(RootOf(old_)), new_root_(RootOf(new_)) {}

absl::Status SharedFiles::See(const ObjectInfo& object) {
  // Two stores can have one URL, through their options, or none. A few lookups tell.
  constexpr int kMostLookups = 8;
  const std::string url = old_root_ + object.key;
  if (!old_key_.empty() || !url.starts_with(new_root_) || lookups_ == kMostLookups) {
    return absl::OkStatus();
  }
  const std::string key = url.substr(new_root_.size());
  if (new_.spec().filter.Classify(key).kind != KeyKind::kData) return absl::OkStatus();
  ++lookups_;
  const absl::StatusOr<ObjectInfo> twin = new_.source().store().Stat(key);
  if (!twin.ok()) return absl::IsNotFound(twin.status()) ? absl::OkStatus() : twin.status();
  if (twin->version == object.version) {
    old_key_ = object.key;
    new_key_ = key;
  }
  return absl::OkStatus();
}

void SharedFiles::Judge(CutoverResult& result) const {
  if (old_key_.empty()) return;
  const size_t old_length = old_root_.size() + old_.spec().layout.Match(old_key_)->length;
  const size_t new_length = new_root_.size() + new_.spec().layout.Match(new_key_)->length;
  if (old_length == new_length) {
    result.warnings.push_back(fmt::format(
        "both pipelines read the same files, such as {}, so only their settings are compared",
        old_key_));
    return;
  }
  // The file belongs to the pipeline that spells out more of its key.
  const bool old_is_wider = old_length < new_length;
  const Inspection& owner = old_is_wider ? new_ : old_;
  const std::string& wide_key = old_is_wider ? old_key_ : new_key_;
  const std::string& own_key = old_is_wider ? new_key_ : old_key_;
  const std::string glob = GlobOf(owner.spec().options.source);
  const size_t above = wide_key.size() > own_key.size() ? wide_key.size() - own_key.size() : 0;
  std::string reason = fmt::format(
      R"(both pipelines read {}, so it was compared with itself. Add "{}{}" to source.exclude in )"
      "the {} pipeline",
      old_key_, wide_key.substr(0, above), glob, old_is_wider ? "old" : "new");
  if (above == 0) {
    reason += ", and to source.include in the other, whose `reconcile` then finds no strays";
  }
  result.reasons.push_back(reason);
}

}  // namespace partingest
