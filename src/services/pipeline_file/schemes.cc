#include "services/pipeline_file/schemes.h"

#include <algorithm>

#include "base/percent_decode.h"
#include "base/urls.h"
#include "fmt/format.h"

namespace partingest {
namespace {

// LoadPipelineFile takes no registry, and programs rely on what it makes of these schemes. The list
// is closed: any other scheme has only the rules that its adapter registers.
SchemeRules RulesWithoutRegistry(std::string_view scheme) {
  if (scheme == "sqlite") return {.target = SchemeRules::kPath, .holds_ledger = true};
  if (scheme == "delta") return {.target = SchemeRules::kPathOrUrl};
  return {.holds_ledger = scheme == "postgresql" || scheme == "postgres"};
}

std::string DefaultLedgerUrl(std::string name) {
  // Two names that end up alike merely share the file: entries are scoped by the real name.
  std::ranges::replace(name, '/', '_');
  return fmt::format("sqlite:{}.ledger.db", name);
}

}  // namespace

SchemeRules Schemes::RulesOf(const std::string& scheme) const {
  const auto found = rules_.find(scheme);
  return found != rules_.end() ? found->second : RulesWithoutRegistry(scheme);
}

std::string Schemes::Anchor(std::string_view url, std::string_view folder) const {
  const std::string scheme = SchemeOf(url);
  if (scheme.empty()) return AnchorPath(url, folder);
  const SchemeRules::Target target = RulesOf(scheme).target;
  std::string_view path = url.substr(scheme.size() + 1);
  if (target == SchemeRules::kPathOrUrl && !SchemeOf(path).empty()) {
    return fmt::format("{}:{}", scheme, Anchor(path, folder));
  }
  if (path.starts_with("//")) path.remove_prefix(2);
  if (path.empty() || path.starts_with('/')) return std::string(url);
  if (scheme == "file" && !url.substr(scheme.size()).starts_with("://localhost/")) {
    // A plain path, since the folder's name may hold a '%'.
    return AnchorPath(internal::PercentDecode(path), folder.empty() ? "." : folder);
  }
  // Whoever writes ":memory:" means no file of that name. The adapter says what it makes of it.
  if (target == SchemeRules::kOpaque || path == ":memory:") return std::string(url);
  return fmt::format("{}:{}", scheme, AnchorPath(path, folder));
}

bool Schemes::HoldsLedger(std::string_view sink_url) const {
  return RulesOf(SchemeOf(sink_url)).holds_ledger;
}

std::string Schemes::LedgerUrl(const PipelineOptions& options) const {
  if (!options.ledger.url.empty()) return options.ledger.url;
  return HoldsLedger(options.sink.url) ? options.sink.url : DefaultLedgerUrl(options.name);
}

}  // namespace partingest
