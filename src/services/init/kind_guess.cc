#include "services/init/kind_guess.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "model/layout/key_filter.h"
#include "services/init/words.h"

namespace partingest {
namespace {

// The place of a file's name among a key's parts. Folders have their depths.
constexpr size_t kNamePlace = 1000;
constexpr size_t kMostProbedKinds = 100;

// A folder or a file's name, less what varies within a kind: dates, numbers and endings.
struct KeyPart {
  std::string words;
  std::string glob;
};
using KeyParts = std::map<size_t, KeyPart>;

bool IsTokenCharacter(char c) { return absl::ascii_isalnum(c) || !absl::ascii_isascii(c); }

bool Varies(std::string_view token, bool after_number) {
  constexpr std::string_view kEndings =
      "json jsonl ndjson csv tsv txt log gz gzip zst zstd zip snappy parquet avro";
  // A UUID can have a group of letters alone.
  const bool hexadecimal =
      after_number && token.size() == 4 && std::ranges::all_of(token, absl::ascii_isxdigit);
  return hexadecimal || std::ranges::any_of(token, IsDecimalDigit) ||
         IsIn(kEndings, absl::AsciiStrToLower(std::string(token)));
}

KeyPart PartOf(std::string_view text) {
  KeyPart part;
  std::string gap;
  while (!text.empty()) {
    const size_t size = std::ranges::find_if_not(text, IsTokenCharacter) - text.begin();
    std::string_view token = text.substr(0, std::max<size_t>(size, 1));
    // "opens20260803" is a word and a number.
    const size_t letters = std::ranges::find_if(token, IsDecimalDigit) - token.begin();
    if (letters >= 3 && token.size() >= letters + 6 &&
        std::ranges::all_of(token.substr(letters), IsDecimalDigit)) {
      token = token.substr(0, letters);
    }
    text.remove_prefix(token.size());
    if (size == 0) {
      gap.append(token.find_first_of("*?[\\") == 0 ? "\\" : "").append(token);
    } else if (!Varies(token, part.glob.ends_with('*'))) {
      part.glob.append(std::exchange(gap, "")).append(token);
      // The name in name=value is the same for all.
      if (text.find('=') == std::string_view::npos)
        part.words.append(part.words.empty() ? "" : "_").append(token);
    } else if (part.glob.ends_with('*')) {
      gap.clear();
    } else {
      part.glob.append(std::exchange(gap, "")).append("*");
    }
  }
  part.glob += gap;
  return part;
}

KeyParts PartsOf(const std::string& key) {
  const std::vector<std::string> segments = absl::StrSplit(key, '/');
  KeyParts parts;
  for (size_t i = 0; i < segments.size(); ++i)
    parts[i + 1 == segments.size() ? kNamePlace : i] = PartOf(segments[i]);
  return parts;
}

std::string WordsAt(const KeyParts& parts, std::span<const size_t> places) {
  std::vector<std::string> words;
  for (const size_t place : places) {
    const auto part = parts.find(place);
    if (part != parts.end() && !part->second.words.empty()) words.push_back(part->second.words);
  }
  return absl::StrJoin(words, "_");
}

// The places whose words differ between keys, those least likely to name a kind first.
std::vector<size_t> VaryingPlaces(std::span<const KeyParts> keys) {
  constexpr std::string_view kOwners =
      "account region tenant org customer client project workspace app host country shard us eu ap";
  constexpr std::string_view kKinds =
      "type event events kind table channel stream topic email sms push";
  std::map<size_t, std::set<std::string>> globs;
  for (const KeyParts& parts : keys) {
    for (const auto& [place, part] : parts) globs[place].insert(part.glob);
  }
  std::vector<std::pair<bool, size_t>> ranked;
  for (const auto& [at, spellings] : globs) {
    const size_t place = at;
    std::set<std::string> words;
    for (const KeyParts& parts : keys) words.insert(WordsAt(parts, {&place, 1}));
    const bool random = words.size() > 8 && words.size() * 2 > keys.size();
    const bool owners = std::ranges::all_of(spellings, [&](const std::string& glob) {
      const std::vector<std::string> all = WordsOf(glob);
      return place != kNamePlace && !all.empty() && IsIn(kOwners, all.front());
    });
    if (words.size() < 2 || random || owners) continue;
    ranked.emplace_back(
        std::ranges::any_of(spellings,
                            [&](const std::string& glob) { return HasWordIn(kKinds, glob); }),
        place);
  }
  // Among equals an outer folder is the better name, as it also narrows the listing.
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return std::pair(a.first, b.second) < std::pair(b.first, a.second);
  });
  std::vector<size_t> places;
  places.reserve(ranked.size());
  for (const auto& [telling, place] : ranked) places.push_back(place);
  return places;
}

// A key, and the fields of its records.
using KindProbe = std::pair<const KeyParts*, FieldNames>;

bool GroupsOnlyLikeFiles(std::span<const KindProbe> probes, std::span<const size_t> places) {
  std::map<std::string, const FieldNames*> first;
  return std::ranges::all_of(probes, [&](const KindProbe& probe) {
    return probe.second.empty() ||
           AreAlike(*first.try_emplace(WordsAt(*probe.first, places), &probe.second).first->second,
                    probe.second);
  });
}

std::string GlobOf(const KeyParts& parts, std::span<const size_t> places) {
  if (places.front() == kNamePlace) return parts.at(kNamePlace).glob;
  std::string glob;
  for (const auto& [place, part] : parts) {
    if (std::ranges::count(places, place) > 0) {
      glob += part.glob;
    } else if (place > places.back()) {
      return glob + "*";
    } else {
      glob += "*";
    }
    if (place != kNamePlace) glob += "/";
  }
  return glob;
}

// "email_*" also selects email_opens_1.csv.
void ExcludeOtherKinds(std::vector<FileKind>& kinds) {
  const auto selects = [](const std::vector<std::string>& globs, const FileKind& kind) {
    return std::ranges::any_of(
        kind.objects, [&](const ObjectInfo& object) { return MatchesAnyGlob(globs, object.key); });
  };
  for (FileKind& kind : kinds) {
    for (const FileKind& other : kinds) {
      if (&other == &kind || !selects(kind.include, other)) continue;
      std::ranges::copy_if(other.include, std::back_inserter(kind.exclude),
                           [&](const std::string& glob) { return !selects({glob}, kind); });
    }
  }
}

}  // namespace

bool AreAlike(const FieldNames& a, const FieldNames& b) {
  const auto shared = static_cast<size_t>(
      std::ranges::count_if(a, [&](const std::string& name) { return b.contains(name); }));
  return a.empty() || b.empty() || shared * 10 >= (a.size() + b.size() - shared) * 9;
}

absl::StatusOr<std::vector<FileKind>> FindKinds(
    std::span<const ObjectInfo> objects,
    absl::FunctionRef<absl::StatusOr<FieldNames>(const ObjectInfo&)> fields_of) {
  std::vector<KeyParts> keys;
  for (const ObjectInfo& object : objects) keys.push_back(PartsOf(object.key));
  std::vector<size_t> places = VaryingPlaces(keys);
  if (places.empty()) return std::vector{FileKind{.objects = {objects.begin(), objects.end()}}};

  std::vector<KindProbe> probes;
  std::set<std::string> probed;
  for (size_t i = 0; i < keys.size() && probes.size() < kMostProbedKinds; ++i) {
    if (objects[i].size == 0 || !probed.insert(WordsAt(keys[i], places)).second) continue;
    PARTINGEST_ASSIGN_OR_RETURN(FieldNames fields, fields_of(objects[i]));
    probes.emplace_back(&keys[i], std::move(fields));
  }
  for (const size_t place : std::vector(places)) {
    std::vector<size_t> others = places;
    std::erase(others, place);
    if (!others.empty() && GroupsOnlyLikeFiles(probes, others)) places = std::move(others);
  }
  std::ranges::sort(places);

  std::map<std::string, FileKind> by_name;
  for (size_t i = 0; i < keys.size(); ++i) {
    FileKind& kind = by_name[WordsAt(keys[i], places)];
    kind.objects.push_back(objects[i]);
    std::string glob = GlobOf(keys[i], places);
    if (std::ranges::count(kind.include, glob) == 0) kind.include.push_back(std::move(glob));
  }
  for (const auto& [parts, fields] : probes)
    by_name[WordsAt(*parts, places)].fields.insert(fields.begin(), fields.end());
  std::erase(places, kNamePlace);
  std::vector<FileKind> kinds;
  for (auto& [name, kind] : by_name) {
    kind.name = name;
    kind.folders = places;
    kinds.push_back(std::move(kind));
  }
  ExcludeOtherKinds(kinds);
  return kinds;
}

}  // namespace partingest
