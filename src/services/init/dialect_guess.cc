#include "services/init/dialect_guess.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "services/init/member_guess.h"

namespace partingest {
namespace {

// Less is better. Without a header, a value that is split in two makes a further field.
auto TroubleOf(const RecordSample& sample) {
  return std::tuple(sample.failures.size(), sample.rejects, sample.fields.size());
}

// Chooses the members that are like the largest, if there are others.
bool GuessMembers(const RecordSample& sample, RecordOptions& records, Doubts& doubts) {
  const std::vector<MemberKind> kinds = FindMemberKinds(sample);
  if (kinds.size() < 2) return false;
  records.members = kinds.front().globs;
  std::vector<std::string> others;
  for (const MemberKind& kind : std::span(kinds).subspan(1)) {
    others.insert(others.end(), kind.paths.begin(), kind.paths.end());
  }
  std::ranges::sort(others);
  doubts.push_back(fmt::format(
      "records.members: it leaves out {}, whose fields differ. `init --output FOLDER` writes a "
      "pipeline for each kind.",
      QuotedList(others)));
  return true;
}

// One file's last row may just be cut, and dropping it would drop a record of every later file.
bool GuessFooter(const RecordSample& sample, CsvOptions& csv, Doubts& doubts) {
  constexpr size_t kLongestFooter = 10;
  const std::vector<size_t>& rows = sample.odd_last_rows;
  if (rows.size() < (sample.has_totals ? 1 : 2) || rows[0] == 0 || rows[0] > kLongestFooter ||
      std::ranges::count(rows, rows[0]) != std::ssize(rows)) {
    return false;
  }
  csv.skip_footer = static_cast<int>(rows[0]);
  doubts.emplace_back(
      "records.csv.skip_footer: the sampled files end in totals or a trailer. That many rows are "
      "dropped from every file, whatever they hold.");
  return true;
}

}  // namespace

absl::Status GuessEscape(Sampler take, RecordOptions& records, Doubts& doubts) {
  RecordOptions tried = records;
  tried.csv.header = false;
  PARTINGEST_ASSIGN_OR_RETURN(const RecordSample without, take(tried));
  if (without.rejects == 0 && without.warnings.empty()) return absl::OkStatus();
  tried.csv.escape = '\\';
  PARTINGEST_ASSIGN_OR_RETURN(const RecordSample with, take(tried));
  if (TroubleOf(with) >= TroubleOf(without)) return absl::OkStatus();
  records.csv.escape = '\\';
  doubts.emplace_back(
      "records.csv.escape: backslashes seem to escape delimiters, quotes or line ends.");
  return absl::OkStatus();
}

absl::Status GuessDialect(Sampler take, RecordSample& sample, RecordOptions& records,
                          Doubts& doubts) {
  // `least`: by how many the rejects must fall.
  const auto attempt = [&](const auto& change, size_t least,
                           std::string_view doubt) -> absl::Status {
    RecordOptions changed = records;
    change(changed);
    PARTINGEST_ASSIGN_OR_RETURN(RecordSample trial, take(changed));
    if (TroubleOf(trial) >= TroubleOf(sample) || trial.rejects + least > sample.rejects) {
      return absl::OkStatus();
    }
    records = std::move(changed);
    sample = std::move(trial);
    doubts.emplace_back(doubt);
    return absl::OkStatus();
  };
  if (GuessMembers(sample, records, doubts)) {
    PARTINGEST_ASSIGN_OR_RETURN(sample, take(records));
  }
  if (sample.rejects > 0 && !sample.formats.contains("csv")) {
    PARTINGEST_RETURN_IF_ERROR(attempt(
        [](RecordOptions& changed) { changed.json.lenient = true; }, 1,
        "records.json.lenient: some records hold a bare NaN or Infinity, or half of an emoji."));
  }
  if (sample.formats.contains("json")) return absl::OkStatus();
  if (GuessFooter(sample, records.csv, doubts)) {
    PARTINGEST_ASSIGN_OR_RETURN(sample, take(records));
  }
  if (sample.rejects == 0) return absl::OkStatus();
  // A few short rows are damage.
  return attempt([](RecordOptions& changed) { changed.csv.short_rows = ShortRows::kNull; },
                 std::max<size_t>(sample.objects + 1, sample.records() / 20),
                 "records.csv.short_rows: many rows lack their last fields, which are taken for "
                 "null. So are those of a row that is cut.");
}

}  // namespace partingest
