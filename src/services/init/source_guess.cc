#include "services/init/source_guess.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "fmt/format.h"
#include "format/typing/json_parser.h"
#include "model/layout/ignored_keys.h"
#include "model/layout/key_filter.h"
#include "partingest/layout.h"
#include "services/init/layout_guess.h"

namespace partingest {
namespace {

// What producers leave beside their data.
constexpr std::array kSidecarGlobs = {"*[Mm]anifest.json",
                                      "manifest",
                                      "*.manifest",
                                      "*manifest",
                                      "*[Mm]anifest[-_.]*.json",
                                      "*.sql",
                                      "*.yml",
                                      "*.checksum",
                                      "*.md5",
                                      "*.sha256",
                                      "*.crc",
                                      "*.tmp",
                                      "*.part",
                                      "*.done",
                                      "README*",
                                      "schema.json",
                                      "dummy-object.txt",
                                      "*LogTestFile",
                                      "ownership-challenge*"};

// Removes the objects whose keys `unwanted` picks, unless that is all of them, and returns the
// keys.
std::vector<std::string> SetAside(std::vector<ObjectInfo>& objects,
                                  absl::FunctionRef<bool(const std::string&)> unwanted) {
  std::vector<std::string> keys;
  for (const ObjectInfo& object : objects) {
    if (unwanted(object.key)) keys.push_back(object.key);
  }
  if (keys.size() == objects.size()) return {};
  std::erase_if(objects, [&](const ObjectInfo& object) { return unwanted(object.key); });
  return keys;
}

// Spells out the folders at `depths`, so that a run lists no other kind's.
std::string WithLiteralFolders(const std::string& layout, std::span<const size_t> depths,
                               std::span<const ObjectInfo> objects) {
  std::vector<std::string> segments = absl::StrSplit(layout, '/');
  for (const size_t depth : depths) {
    if (depth + 1 >= segments.size() || !segments[depth].ends_with("={*}")) continue;
    std::set<std::string> spellings;
    for (const ObjectInfo& object : objects) {
      const std::vector<std::string> folders = absl::StrSplit(object.key, '/');
      spellings.insert(depth < folders.size() ? folders[depth] : "");
    }
    if (spellings.size() == 1 && spellings.begin()->find_first_of("{}*%") == std::string::npos)
      segments[depth] = *spellings.begin();
  }
  return absl::StrJoin(segments, "/");
}

std::vector<std::string> KeyFieldNames(const Layout& layout, const SourceGuess& guess) {
  std::vector<std::string> names;
  for (const ObjectInfo& object : guess.data) {
    for (auto& [name, value] : layout.Fields(object.key)) {
      const size_t at = ("/" + guess.layout).find("/" + name + "=");
      const bool is_date =
          at != std::string::npos && guess.layout.compare(at + name.size() + 1, 3, "{*}") != 0;
      if (!is_date && IsStorableText(name) && std::ranges::find(names, name) == names.end()) {
        names.push_back(std::move(name));
      }
    }
  }
  return names;
}

void NoteFullScan(const Layout& layout, Doubts& doubts) {
  if (layout.period() == Period::kAll) {
    doubts.emplace_back(
        "source.layout: no date was found in most keys, so every run lists the whole source. If "
        "the keys do hold one, write it into the layout.");
  } else if (layout.NeedsFullScan()) {
    doubts.emplace_back(
        "source.layout: text that varies comes before the date, so every run lists the whole "
        "source. One pipeline for each spelling of that text would avoid it.");
  }
}

// A cost report's month is delivered whole several times a day, with new ids each time.
void GuessRestating(SourceGuess& guess, Doubts& doubts) {
  guess.restated = guess.layout.ends_with("{MM}01-{*}/") ||
                   absl::EndsWithIgnoreCase(guess.layout, "billing_period={YYYY}-{MM}/");
  if (!guess.restated) return;
  for (const ObjectInfo& object : guess.data) {
    const std::string_view name = FileNameOf(object.key);
    if (std::ranges::count(object.key, '/') > std::ranges::count(guess.layout, '/')) {
      guess.latest = Latest::kFolder;
      break;
    }
    // A GUID.
    if (fnmatch(R"(*????????-????-????-????-????????????*)", std::string(name).c_str(), 0) == 0) {
      guess.latest = Latest::kFile;
    }
  }
  doubts.emplace_back(
      "sink.mode: the folders are billing months, which are delivered again as they fill, so each "
      "delivery replaces its month and there is no id.");
}

uint64_t BytesOf(const FileKind& kind) {
  uint64_t bytes = 0;
  for (const ObjectInfo& object : kind.objects) bytes += object.size;
  return bytes;
}

// Such as ".gz".
std::string_view EndingOf(const FileKind& kind) {
  const std::string_view name = FileNameOf(kind.objects.front().key);
  const size_t last = name.rfind('.');
  return last == std::string_view::npos ? "" : name.substr(last);
}

bool IsOddKind(const FileKind& kind, const FileKind& main) {
  const auto shared = static_cast<size_t>(std::ranges::count_if(
      kind.fields, [&](const std::string& name) { return main.fields.contains(name); }));
  const bool selects_main = std::ranges::any_of(main.objects, [&](const ObjectInfo& object) {
    return MatchesAnyGlob(kind.include, object.key);
  });
  if (main.fields.empty() || shared * 4 > kind.fields.size() || selects_main) return false;
  return EndingOf(kind) != EndingOf(main) ||
         (!kind.fields.empty() && BytesOf(kind) * 20 <= BytesOf(main));
}

}  // namespace

std::vector<std::string> SetOddKindsAside(std::span<const FileKind> kinds,
                                          std::vector<ObjectInfo>& objects, Doubts& doubts) {
  const FileKind& main = *std::ranges::max_element(kinds, {}, BytesOf);
  std::vector<std::string> globs;
  for (const FileKind& kind : kinds) {
    if (&kind == &main || !IsOddKind(kind, main)) continue;
    SetAside(objects, [&](const std::string& key) { return MatchesAnyGlob(kind.include, key); });
    globs.insert(globs.end(), kind.include.begin(), kind.include.end());
    doubts.push_back(fmt::format(
        "source.exclude: {} leaves out files that are unlike the rest, such as \"{}\". If they are "
        "data, `init --output FOLDER` writes a pipeline for each kind.",
        QuotedList(kind.include), kind.objects.front().key));
  }
  return globs;
}

std::vector<std::string> SetSidecarsAside(std::vector<ObjectInfo>& objects, Doubts& doubts) {
  std::vector<std::string> globs;
  for (const char* glob : kSidecarGlobs) {
    const std::vector<std::string> keys = SetAside(objects, [&](const std::string& key) {
      return fnmatch(glob, std::string(FileNameOf(key)).c_str(), 0) == 0;
    });
    if (keys.empty()) continue;
    globs.emplace_back(glob);
    doubts.push_back(fmt::format(
        "source.exclude: \"{}\" leaves out files that do not look like data, such as \"{}\".", glob,
        keys.front()));
  }
  return globs;
}

absl::StatusOr<SourceGuess> GuessSource(KeySample sample, std::span<const size_t> literal_folders,
                                        Doubts& doubts) {
  SourceGuess guess{.data = std::move(sample.objects)};
  // CloudTrail's digests and insights have the keys of its logs, and other content.
  std::vector<ObjectInfo> voters = guess.data;
  SetAside(voters, [](const std::string& key) {
    return key.starts_with("CloudTrail-") || key.find("/CloudTrail-") != std::string::npos;
  });
  guess.layout = WithLiteralFolders(GuessLayout(voters, doubts), literal_folders, voters);
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, Layout::Parse(guess.layout));
  NoteFullScan(layout, doubts);

  const size_t total = guess.data.size();
  const std::vector<std::string> strays =
      SetAside(guess.data, [&](const std::string& key) { return !layout.Match(key); });
  if (!strays.empty()) {
    doubts.push_back(fmt::format(
        "source.layout: {} of {} sampled keys do not follow it and will not be loaded: {}.",
        strays.size(), total, QuotedList(strays)));
  }
  if (sample.has_delta_log) {
    doubts.emplace_back(
        "source.url: it holds a Delta table, whose log is not read. Files that the table has "
        "removed but not yet vacuumed would be loaded too.");
  }
  GuessRestating(guess, doubts);
  guess.key_fields = KeyFieldNames(layout, guess);
  return guess;
}

}  // namespace partingest
