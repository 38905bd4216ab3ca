#include "engine/guard/key_guard.h"

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/event_day.h"
#include "base/packing.h"
#include "engine/commit/binding.h"
#include "engine/load/candidate.h"
#include "fmt/format.h"
#include "model/layout/ignored_keys.h"
#include "source/reading/content_digest.h"
#include "source/reading/ranged_bytes.h"

namespace partingest {
namespace {

// In this order within a group.
enum FileSide { kHeldFile, kListedFile };

// A file that the table has rows of, or that the store lists.
struct GuardedFile {
  std::string key;
  std::string partition;
  std::string version;
  // These two are unknown of a file that only the table names.
  int64_t size = -1;
  uint64_t digest = 0;
  // The rank of its rows, or the one that they would get.
  absl::Time rank_time;

  std::string Pack() const {
    std::string packed;
    for (const std::string& text : {key, partition, version}) PackText(text, packed);
    for (const int64_t number :
         {size, static_cast<int64_t>(digest), absl::ToUnixMicros(rank_time)}) {
      PackInteger(number, packed);
    }
    return packed;
  }

  static GuardedFile Unpack(std::string_view packed) {
    return {.key = std::string(UnpackText(packed)),
            .partition = std::string(UnpackText(packed)),
            .version = std::string(UnpackText(packed)),
            .size = UnpackInteger(packed),
            .digest = static_cast<uint64_t>(UnpackInteger(packed)),
            .rank_time = absl::FromUnixMicros(UnpackInteger(packed))};
  }
};

// A sink that cannot be read has nothing to hold against a setting.
absl::Status ReadIfPossible(const SinkCalls& sink, const RowQuery& query,
                            absl::FunctionRef<absl::Status(const Row&)> visit) {
  const absl::Status read = sink.Read(query, visit);
  return absl::IsUnimplemented(read) ? absl::OkStatus() : read;
}

// Pairs the held files that the source no longer lists with the listed ones that are not held.
class KeyGuard {
 public:
  KeyGuard(RunContext& context, const SinkCalls& sink)
      : context_(context),
        spec_(context.spec()),
        sink_(sink),
        by_key_(context.NewSorter(spec_.memory.spool / 2)),
        by_likeness_(context.NewSorter(spec_.memory.spool / 2)) {}

  absl::StatusOr<bool> Run(bool ask_table) {
    PARTINGEST_RETURN_IF_ERROR(HoldFromLedger());
    if (ask_table || !unsettled_.empty()) PARTINGEST_RETURN_IF_ERROR(HoldFromTable());
    if (!holds_any_) return true;
    const absl::Status listed = ListSource();
    if (!IsLocalFault(listed)) PARTINGEST_RETURN_IF_ERROR(listed);
    PARTINGEST_RETURN_IF_ERROR(FindUnpaired());
    PARTINGEST_RETURN_IF_ERROR(FindTwins());
    return listed.ok();
  }

 private:
  absl::Status HoldFromLedger() {
    const LedgerView view = context_.view();
    return view.ForEachPartition({}, [&](const PartitionFacts& facts) {
      const std::string& label = facts.record.label;
      if (facts.record.pending_commit != 0) unsettled_.insert(label);
      if (!facts.summary.had_rows) return absl::OkStatus();
      return view.ForEachObject(label, ObjectQuery::kAll, [&](const ObjectRecord& record) {
        const GuardedFile file{record.key,  label,         record.version,
                               record.size, record.digest, record.rank_time};
        if (Candidate{.known = record}.may_have_rows()) return Hold(file, /*in_ledger=*/true);
        // A merge keeps the rows of its earlier versions. It is not held, as empty files are all
        // alike.
        return spec_.table.mode == Mode::kMerge ? CheckPartitionStays(file, /*in_ledger=*/true)
                                                : absl::OkStatus();
      });
    });
  }

  absl::Status HoldFromTable() {
    std::string last_key;
    return ReadIfPossible(sink_, {.source = spec_.options.name}, [&](const Row& row) {
      if (row.key == last_key) return absl::OkStatus();
      last_key = row.key;
      return Hold({.key = last_key,
                   .partition = std::string(row.partition),
                   .version = std::string(row.version),
                   .rank_time = row.rank_time},
                  /*in_ledger=*/unsettled_.contains(row.partition));
    });
  }

  absl::Status Hold(const GuardedFile& held, bool in_ledger) {
    holds_any_ = true;
    PARTINGEST_RETURN_IF_ERROR(CheckPartitionStays(held, in_ledger));
    return by_key_.Add(held.key, kHeldFile, held.Pack());
  }

  absl::Status CheckPartitionStays(const GuardedFile& held, bool in_ledger) const {
    const KeyClass now = spec_.filter.Classify(held.key);
    if (now.kind == KeyKind::kData && now.match->partition.label != held.partition) {
      const GuardedFile moved{.key = held.key, .partition = now.match->partition.label};
      if (Doubles(held, moved)) return Refusal(held, moved);
      // The rows would stay single, but the ledger would have the file in two places.
      if (in_ledger) {
        return absl::FailedPreconditionError(fmt::format(
            "{} was loaded into the partition {}, and source.layout or source.timezone now puts it "
            "in {}. Change that back; or {}",
            held.key, held.partition, moved.partition, kResetAdvice));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ListSource() {
    return context_.source().ListEverything([&](std::vector<ObjectInfo>& page) {
      for (const ObjectInfo& object : page) {
        const KeyClass found = spec_.filter.Classify(object.key);
        if (found.kind != KeyKind::kData) continue;
        const GuardedFile listed{.key = object.key,
                                 .partition = found.match->partition.label,
                                 .version = object.version,
                                 .size = static_cast<int64_t>(object.size),
                                 .rank_time = object.modified};
        PARTINGEST_RETURN_IF_ERROR(by_key_.Add(object.key, kListedFile, listed.Pack()));
      }
      return absl::OkStatus();
    });
  }

  absl::Status FindUnpaired() {
    std::array<std::optional<GuardedFile>, 2> sides;
    const auto gather = [&](int64_t side, std::string_view packed) {
      GuardedFile file = GuardedFile::Unpack(packed);
      if (!sides[side] || file.size > sides[side]->size) sides[side] = std::move(file);
      return absl::OkStatus();
    };
    return by_key_.Drain(gather, [&] {
      const auto [held, listed] = std::exchange(sides, {});
      if (held && listed) return absl::OkStatus();
      return held ? AddLikenesses(kHeldFile, *held) : AddLikenesses(kListedFile, *listed);
    });
  }

  // Two files are alike if the root has moved up or down between them, so that one key ends in the
  // other; or if they have one name and one version or size. A group's first letter says which.
  absl::Status AddLikenesses(FileSide side, const GuardedFile& file) {
    const std::string_view name = FileNameOf(file.key);
    std::vector<std::string> groups = {(side == kHeldFile ? "u" : "d") + file.key,
                                       fmt::format("v{}/{}", name, file.version),
                                       fmt::format("s{}/{}", name, file.size)};
    for (size_t at = file.key.find('/'); at != std::string::npos; at = file.key.find('/', at + 1)) {
      groups.push_back((side == kHeldFile ? "d" : "u") + file.key.substr(at + 1));
    }
    const std::string packed = file.Pack();
    for (const std::string& group : groups) {
      PARTINGEST_RETURN_IF_ERROR(by_likeness_.Add(group, side, group.front() + packed));
    }
    return absl::OkStatus();
  }

  absl::Status FindTwins() {
    // One pair is enough to refuse, so a huge group need not be held whole.
    constexpr size_t kMostHeld = 1000;
    std::vector<GuardedFile> held;
    const auto compare = [&](int64_t side, std::string_view packed) {
      GuardedFile file = GuardedFile::Unpack(packed.substr(1));
      if (side == kListedFile) return CheckAgainst(held, file, /*by_size=*/packed.front() == 's');
      if (held.size() < kMostHeld) held.push_back(std::move(file));
      return absl::OkStatus();
    };
    return by_likeness_.Drain(compare, [&] {
      held.clear();
      return absl::OkStatus();
    });
  }

  absl::Status CheckAgainst(const std::vector<GuardedFile>& alike, const GuardedFile& listed,
                            bool by_size) {
    std::optional<uint64_t> digest;
    for (const GuardedFile& held : alike) {
      const bool doubles = Doubles(held, listed);
      if (!doubles && !Reranks(held, listed)) continue;
      // A name and a size can agree by chance.
      if (by_size && held.digest != 0 && !digest) digest = DigestOf(listed);
      if (by_size &&
          (held.digest != 0 ? digest != held.digest : held.partition != listed.partition)) {
        continue;
      }
      if (doubles) return Refusal(held, listed);
      return absl::FailedPreconditionError(fmt::format(
          "{} was loaded as {}, and as a new key with another modified time it could undo later "
          "corrections. Change source.url and source.layout so that the keys stay the same; or, to "
          "rank the files by their present times, run with --force",
          listed.key, held.key));
    }
    return absl::OkStatus();
  }

  // Zero if it cannot be read.
  uint64_t DigestOf(const GuardedFile& file) const {
    const auto size = static_cast<uint64_t>(file.size);
    RangedBytes bytes(context_.source().store(), {file.key, file.version, size}, spec_.memory.read,
                      spec_.options.limits);
    ContentDigest digest;
    for (uint64_t at = 0; at < bytes.size();) {
      const absl::StatusOr<std::string_view> piece = bytes.Next();
      if (!piece.ok()) return 0;
      digest.Add(at, *piece);
      at += piece->size();
    }
    return digest.value();
  }

  // Whether loading `now` would leave the rows of `held`, the same file, beside its own.
  bool Doubles(const GuardedFile& held, const GuardedFile& now) const {
    if (spec_.table.mode == Mode::kAppend) return held.key != now.key;
    if (spec_.table.mode == Mode::kReplace) return held.partition != now.partition;
    const SinkTraits& traits = sink_.traits();
    const bool dated_by_partition =
        traits.merges_by_day && (traits.days_by_arrival || spec_.options.records.time.empty());
    return (spec_.id_from_key && held.key != now.key) ||
           (dated_by_partition &&
            internal::DayOfLabel(held.partition) != internal::DayOfLabel(now.partition));
  }

  bool Reranks(const GuardedFile& held, const GuardedFile& now) const {
    return spec_.table.has_id && spec_.table.mode != Mode::kAppend && !context_.run().force &&
           absl::ToUnixMicros(held.rank_time) != absl::ToUnixMicros(now.rank_time);
  }

  absl::Status Refusal(const GuardedFile& held, const GuardedFile& now) const {
    return absl::FailedPreconditionError(fmt::format(
        R"(the table "{}" has the rows of {} in the partition {}. Under the present source.url, )"
        "source.layout and source.timezone that file is {} in {}, so its records would get a "
        "second row. Change them back; or {} {}",
        spec_.table.name, held.key, held.partition, now.key, now.partition, kNewTableAdvice,
        kResetAdvice));
  }

  RunContext& context_;
  const PipelineSpec& spec_;
  const SinkCalls& sink_;
  GroupSorter by_key_;
  GroupSorter by_likeness_;
  // Partitions with a commit of which only the table knows whether it landed.
  std::set<std::string, std::less<>> unsettled_;
  bool holds_any_ = false;
};

}  // namespace

absl::StatusOr<bool> CheckKeysStay(RunContext& context, const SinkCalls& sink, bool ask_table) {
  return KeyGuard(context, sink).Run(ask_table);
}

absl::StatusOr<bool> CheckTableIsOurs(RunContext& context, const SinkCalls& sink) {
  // Of each other pipeline. The newest, since the producer is likeliest to have them still.
  constexpr size_t kFilesTried = 16;
  const PipelineSpec& spec = context.spec();
  const bool others_matter = spec.table.mode != Mode::kMerge && !context.run().force;
  bool has_own_rows = false;
  std::map<std::string, std::set<std::tuple<std::string, std::string, std::string>>> others;
  std::string last_key;
  const absl::Status read =
      ReadIfPossible(sink, {.source = others_matter ? "" : spec.options.name}, [&](const Row& row) {
        if (row.source == spec.options.name) {
          has_own_rows = true;
          return absl::CancelledError();
        }
        if (row.key == last_key) return absl::OkStatus();
        last_key = row.key;
        const KeyClass found = spec.filter.Classify(row.key);
        if (found.kind == KeyKind::kData && spec.bounds.Holds(found.match->partition)) {
          auto& files = others[std::string(row.source)];
          files.emplace(row.partition, row.key, row.version);
          if (files.size() > kFilesTried) files.erase(files.begin());
        }
        return context.control().CheckStop();
      });
  if (has_own_rows) return true;
  PARTINGEST_RETURN_IF_ERROR(read);
  for (const auto& [source, files] : others) {
    for (const auto& [partition, key, version] : files) {
      const absl::StatusOr<ObjectInfo> object = context.source().store().Stat(key);
      if (!absl::IsNotFound(object.status())) PARTINGEST_RETURN_IF_ERROR(object.status());
      if (!object.ok() || object->version != version) continue;
      return absl::FailedPreconditionError(fmt::format(
          R"(the table "{}" has the rows of {} from the pipeline "{}", so under the name "{}" its )"
          R"(records would get a second row. Set name back to "{}"; or name a new table in )"
          "sink.table (or sink.url); or, if both are meant to load it, run with --force",
          spec.table.name, key, source, spec.options.name, source));
    }
  }
  return false;
}

}  // namespace partingest
