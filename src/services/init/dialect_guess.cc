#include "services/init/dialect_guess.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "model/layout/key_filter.h"
#include "services/init/kind_guess.h"

namespace partingest {
namespace {

// Less is better. Without a header, a value that is split in two makes a further field.
auto TroubleOf(const RecordSample& sample) {
  return std::tuple(sample.failures.size(), sample.rejects, sample.fields.size());
}

// With a '*' for the folders and for each number, which change from day to day.
std::string MemberGlob(std::string_view path) {
  std::string glob;
  for (const char c : path.substr(path.rfind('/') + 1)) {
    if (!IsDecimalDigit(c)) {
      glob.append(c == '*' || c == '?' || c == '[' || c == '\\' ? "\\" : "").push_back(c);
    } else if (!glob.ends_with('*')) {
      glob.push_back('*');
    }
  }
  return glob;
}

// Chooses the members that are like the largest, if there are others.
bool GuessMembers(const RecordSample& sample, RecordOptions& records, Doubts& doubts) {
  const auto largest = std::ranges::max_element(
      sample.members, {}, [](const auto& member) { return member.second.records; });
  const auto is_like = [&](const RecordSample::Member& member) {
    const std::vector<std::string>& main = largest->second.header;
    return AreAlike({member.header.begin(), member.header.end()}, {main.begin(), main.end()});
  };
  std::set<std::string> globs;
  for (const auto& [path, member] : sample.members) {
    if (is_like(member)) globs.insert(MemberGlob(path));
  }
  std::vector<std::string> others;
  for (const auto& [path, member] : sample.members) {
    if (!is_like(member) && !MatchesAnyGlob({globs.begin(), globs.end()}, path)) {
      others.push_back(path);
    }
  }
  if (others.empty()) return false;
  records.members.assign(globs.begin(), globs.end());
  doubts.push_back(fmt::format(
      "records.members: it leaves out {}, whose fields differ. For those, copy this file and "
      "change its name, members and columns.",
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
