#include "engine/load/manifest_step.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/fingerprint.h"
#include "engine/load/manifest_comparison.h"
#include "fmt/format.h"
#include "model/layout/ignored_keys.h"

namespace partingest {
namespace {

struct FoundManifests {
  std::vector<ObjectInfo> manifests;
  // A folder lacks one: a folder with data, or one whose producer may not have begun.
  bool lacking_beside_data = false;
  bool lacking = false;
};

// The folders in which the layout ends. Only wildcards that no prefix expands cost a request.
absl::StatusOr<std::set<std::string>> LayoutFolders(RunContext& context,
                                                    const Partition& partition) {
  PARTINGEST_ASSIGN_OR_RETURN(Prefixes found, context.source().prefixes().PrefixesOf(partition));
  PARTINGEST_RETURN_IF_ERROR(found.fault);
  std::vector<std::string>& prefixes = found.list;
  const PipelineSpec& spec = context.spec();
  std::set<std::string> folders;
  while (!prefixes.empty()) {
    ListRequest request{.prefix = std::move(prefixes.back()), .delimited = true};
    prefixes.pop_back();
    if (HasHiddenSegment(spec.layout.policy(), request.prefix)) continue;
    if (spec.layout.Match(request.prefix + spec.options.source.manifest)) {
      folders.insert(request.prefix);
      continue;
    }
    do {
      PARTINGEST_ASSIGN_OR_RETURN(ListPage page, context.source().store().List(request));
      prefixes.insert(prefixes.end(), page.prefixes.begin(), page.prefixes.end());
      request.page = std::move(page.next_page);
    } while (!request.page.empty());
  }
  return folders;
}

// A name that starts with '*' takes a listing, and may find several.
absl::StatusOr<std::vector<ObjectInfo>> ManifestsIn(RunContext& context,
                                                    const std::string& folder) {
  const std::string& name = context.options().source.manifest;
  std::vector<ObjectInfo> manifests;
  if (!name.starts_with('*')) {
    absl::StatusOr<ObjectInfo> manifest = context.source().store().Stat(folder + name);
    if (absl::IsNotFound(manifest.status())) return manifests;
    PARTINGEST_ASSIGN_OR_RETURN(manifests.emplace_back(), std::move(manifest));
    return manifests;
  }
  ListRequest request{.prefix = folder, .delimited = true};
  do {
    PARTINGEST_ASSIGN_OR_RETURN(ListPage page, context.source().store().List(request));
    for (ObjectInfo& object : page.objects) {
      if (context.spec().filter.Classify(object.key).manifest)
        manifests.push_back(std::move(object));
    }
    request.page = std::move(page.next_page);
  } while (!request.page.empty());
  return manifests;
}

absl::StatusOr<FoundManifests> FindManifests(RunContext& context, const PartitionTask& task,
                                             const Pass::Ending& ending) {
  // A listing counts a manifest as ignored, so this one met none.
  if (ending.listed.whole && ending.listed.ignored == 0) return FoundManifests();
  const PipelineSpec& spec = context.spec();
  const std::string& name = spec.options.source.manifest;
  FoundManifests found;
  std::set<std::string> folders;
  if (task.manifests && spec.layout.NeedsFullScan()) {
    for (const ObjectInfo& manifest : *task.manifests) {
      folders.insert(manifest.key.substr(0, manifest.key.rfind('/') + 1));
    }
    // A scan expands no wildcard, and so knows only the folders that have keys.
    found.lacking = true;
  } else {
    PARTINGEST_ASSIGN_OR_RETURN(folders, LayoutFolders(context, task.partition));
  }
  folders.insert(ending.folders.begin(), ending.folders.end());
  for (const std::string& folder : folders) {
    const KeyClass key = spec.filter.Classify(folder + name);
    if (!key.manifest || key.match->partition != task.partition) continue;
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> here, ManifestsIn(context, folder));
    found.manifests.insert(found.manifests.end(), here.begin(), here.end());
    if (here.empty()) {
      found.lacking = true;
      found.lacking_beside_data = found.lacking_beside_data || ending.folders.contains(folder);
    }
  }
  return found;
}

// Changes with anything that a comparison depends on, dismissals aside.
absl::StatusOr<uint64_t> InputsOfComparison(const RunContext& context, const PartitionFacts& facts,
                                            uint64_t versions) {
  const PartitionSummary& summary = facts.summary;
  // Raised when the rules change, so that a mismatch under the old ones is looked at again.
  constexpr std::string_view kRules = "2";
  Fingerprint print;
  print.Add(kRules);
  print.Add(fmt::format("{} {} {} {}", versions, summary.scope, summary.refused_set,
                        summary.refusal.empty()));
  PARTINGEST_RETURN_IF_ERROR(context.view().ForEachObject(
      facts.record.label, ObjectQuery::kAll, [&](const ObjectRecord& record) {
        print.Add(record.key).Add(record.version);
        print.Add(fmt::format("{} {}", static_cast<int>(record.state), record.records));
        return context.control().CheckStop();
      }));
  return print.value() | 1;
}

absl::StatusOr<ManifestState> CurrentManifestState(Session& session, const PartitionFacts& facts,
                                                   const Partition& partition,
                                                   std::span<const ObjectInfo> manifests,
                                                   bool overdue) {
  const ManifestState& before = facts.summary.manifest;
  const uint64_t versions = VersionsOfManifests(manifests);
  PARTINGEST_ASSIGN_OR_RETURN(const uint64_t inputs,
                              InputsOfComparison(session.context, facts, versions));
  const bool time_ran_out = before.waiting && overdue && !before.overdue;
  if (inputs == before.inputs && !time_ran_out) return before;
  PARTINGEST_ASSIGN_OR_RETURN(
      ManifestState after,
      CompareWithManifests(session, partition, manifests, facts.summary, overdue, inputs));
  after.versions = versions;
  after.seen_at = versions == before.versions ? before.seen_at : session.context.clock().Now();
  after.overdue = overdue;
  for (const ManifestMismatch& mismatch : after.mismatches) {
    session.context.log().Write(LogEvent::kWarning, "manifest_mismatch",
                                {{"key", mismatch.key}, {"reason", mismatch.reason}});
  }
  return after;
}

}  // namespace

uint64_t VersionsOfManifests(std::span<const ObjectInfo> manifests) {
  uint64_t versions = 0;
  for (const ObjectInfo& manifest : manifests) versions = AddToSet(versions, manifest);
  return versions;
}

absl::StatusOr<bool> CheckManifests(Session& session, PartitionWriter& writer,
                                    const PartitionTask& task, const Pass::Ending& ending) {
  RunContext& context = session.context;
  const SourceOptions& source = context.options().source;
  const bool overdue = context.began() >= task.partition.end + source.lateness;
  PARTINGEST_ASSIGN_OR_RETURN(const FoundManifests found, FindManifests(context, task, ending));

  PartitionSummary summary = writer.facts().summary;
  bool closes = false;
  bool list_again = false;
  if (found.manifests.empty()) {
    // A failure stands even after its manifest is gone, until a person accepts that.
    const bool dismissed = !summary.manifest.dismissed.empty();
    const bool has_data = summary.all_objects() > 0;
    closes = overdue && (dismissed || !has_data) && summary.manifest.mismatches.empty();
  } else {
    PARTINGEST_ASSIGN_OR_RETURN(
        summary.manifest,
        CurrentManifestState(session, writer.facts(), task.partition, found.manifests, overdue));
    const bool agrees = !summary.manifest.waiting && summary.manifest.mismatches.empty();
    if (!agrees) summary.closed = false;
    // A period that is restated gets a manifest each time, so only the clock says which is the
    // last.
    const bool early = !found.lacking && source.latest == Latest::kAll;
    closes = agrees && !found.lacking_beside_data && (overdue || early);
    // An object can be overwritten behind a listing, just before its manifest is written.
    const bool first_seen = summary.manifest.versions != writer.facts().summary.manifest.versions;
    list_again = closes && first_seen && ending.may_close && !summary.closed;
    closes = closes && !first_seen && summary.manifest.seen_at <= ending.listed.began;
  }
  if (closes && ending.may_close) summary.closed = summary.had_closed = true;
  summary.had_completed = summary.had_completed || summary.state() == PartitionState::kComplete;
  PARTINGEST_RETURN_IF_ERROR(writer.Record({}, summary));
  return list_again;
}

}  // namespace partingest
