#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "partingest/layout.h"
#include "partingest/options.h"

namespace partingest {

enum class KeyKind {
  kData,
  kMarker,
  // A directory placeholder, a writer's leftover, or a name that `include` and `exclude` leave out.
  kIgnored,
  // Would be data, but does not follow the layout.
  kStray,
};

struct KeyClass {
  KeyKind kind = KeyKind::kStray;
  // Set whenever the key follows the layout, so always for kData.
  std::optional<KeyMatch> match;
  // It is source.manifest, in a folder where the layout ends. Such a key is never data.
  bool manifest = false;
};

// A glob with a '/' is matched against the whole key, and any other against the file's name.
bool MatchesAnyGlob(const std::vector<std::string>& globs, std::string_view key);

// The one place that says which keys are data. Immutable.
class KeyFilter {
 public:
  KeyFilter(Layout layout, const SourceOptions& source);

  KeyClass Classify(std::string_view key) const;

  // Whether a key of kData has an UploadEnding that `include` does not name. It is then data only
  // if the ledger has it already.
  bool IsUnfinishedUpload(std::string_view key) const;
  // ".part" or ".tmp", which some producers give to finished files, unless `include` names it.
  std::string_view DoubtfulEnding(std::string_view key) const;

 private:
  bool IsManifestName(std::string_view name) const;
  bool Included(std::string_view ending) const;

  Layout layout_;
  std::string marker_;
  std::string manifest_;
  std::vector<std::string> include_;
  std::vector<std::string> exclude_;
};

}  // namespace partingest
