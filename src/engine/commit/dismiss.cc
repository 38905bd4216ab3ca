#include "engine/commit/dismiss.h"

#include <array>
#include <optional>
#include <string_view>

#include "engine/commit/binding.h"
#include "engine/commit/partition_writer.h"
#include "fmt/format.h"

namespace partingest {
namespace {

absl::StatusOr<std::optional<ObjectRecord>> FindFailed(const RunContext& context,
                                                       const std::string& partition,
                                                       std::string_view key) {
  PARTINGEST_ASSIGN_OR_RETURN(
      auto found, context.ledger().FindObjects(context.options().name, partition, std::array{key}));
  if (found.front() && !IsFailure(found.front()->state)) found.front().reset();
  return std::move(found.front());
}

// By the ledger and not the layout, which may have changed since the object failed.
absl::StatusOr<std::string> PartitionOfFailure(const RunContext& context, const std::string& key) {
  PARTINGEST_ASSIGN_OR_RETURN(const auto unfinished,
                              context.view().Partitions({.unfinished = true}));
  for (const PartitionFacts& facts : unfinished) {
    const std::string& label = facts.record.label;
    if (label == key && (!facts.summary.refusal.empty() || facts.summary.falls_short()))
      return label;
    ManifestState manifest = facts.summary.manifest;
    if (label == key ? manifest.DismissAll() : manifest.Dismiss(key)) return label;
    if (facts.summary.failed == 0) continue;
    PARTINGEST_ASSIGN_OR_RETURN(const auto failed, FindFailed(context, label, key));
    if (failed) return label;
  }
  return absl::InvalidArgumentError(fmt::format(
      R"("{}" is neither a failed object's key nor a refused partition; `partingest rejects` )"
      "lists those",
      key));
}

}  // namespace

absl::Status DismissFailure(RunContext& context, const SinkCalls& sink, const std::string& key) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::string partition, PartitionOfFailure(context, key));
  PARTINGEST_ASSIGN_OR_RETURN(const bool marks, BindTable(context, sink));
  Session session(context, sink, marks);
  PARTINGEST_ASSIGN_OR_RETURN(const auto writer, PartitionWriter::Open(session, partition));

  PartitionSummary summary = writer->facts().summary;
  // The next run lists it again, and under `replace` builds what the failure held back.
  summary.closed = false;
  std::vector<ObjectRecord> dismissed;
  PARTINGEST_ASSIGN_OR_RETURN(std::optional<ObjectRecord> failed,
                              FindFailed(context, partition, key));
  if (failed) {
    summary.Count(*failed, -1);
    failed->state = ObjectState::kDismissed;
    summary.Count(*failed, 1);
    dismissed.push_back(*std::move(failed));
  } else if (key == partition) {
    summary.shortfall_dismissed |= writer->facts().summary.falls_short();
    summary.refusal.clear();
    summary.manifest.DismissAll();
  }
  summary.manifest.Dismiss(key);
  PARTINGEST_RETURN_IF_ERROR(writer->Record(std::move(dismissed), summary));
  context.log().Write(LogEvent::kInfo, "dismissed", {{"partition", partition}, {"key", key}});
  return absl::OkStatus();
}

}  // namespace partingest
