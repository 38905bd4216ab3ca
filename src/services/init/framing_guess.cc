#include "services/init/framing_guess.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/compression/text_stream.h"
#include "format/csv/misreadings.h"
#include "format/typing/json_parser.h"
#include "format/typing/numbers.h"
#include "format/typing/time_parser.h"
#include "services/init/json_walker.h"
#include "services/init/log_guess.h"

namespace partingest {
namespace {

// The array that holds the records, if the content is an envelope around one and not a record that
// has a list, such as an order with its items.
std::string EnvelopePath(std::string_view head) {
  std::vector<JsonNode> nodes;
  const bool one_document = WalkJson(head, nodes) != JsonEnd::kMoreFollows;
  const auto array = std::ranges::max_element(nodes, {}, &JsonNode::objects);
  if (array == nodes.end() || array->objects == 0) return "";
  const std::string name = JoinedWordsOf(array->path.substr(array->path.rfind('.') + 1));
  if (nodes.size() == array->depth || name == "logevents") return array->path;
  const bool has_own_id = std::ranges::any_of(nodes, [](const JsonNode& node) {
    return node.depth == 1 && HasWordIn("id uuid", node.path) &&
           !HasWordIn("request batch export job next", node.path);
  });
  const bool wraps = IsIn("records events results rows", name) || !has_own_id;
  return one_document && wraps ? array->path : "";
}

void GuessPath(std::span<const std::string> heads, RecordOptions& records, Doubts& doubts) {
  std::map<std::string, size_t> votes;
  for (const std::string& head : heads) {
    // An envelope with an empty array abstains.
    if (head.find_first_of("0123456789,") != std::string::npos) ++votes[EnvelopePath(head)];
  }
  const auto best =
      std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
  if (best == votes.end() || best->first.empty()) return;
  records.path = best->first;
  if (records.path != "Records") {
    doubts.push_back(fmt::format(
        "records.path: the records seem to be the elements of \"{}\"; what surrounds that array is "
        "not loaded. Remove the setting if each document is one record.",
        records.path));
  }
}

// Whether the first lines have spaces, equally many, and no usual delimiter outside quotes.
bool IsSpaceSeparated(std::string_view head) {
  constexpr size_t kLines = 20;
  std::vector<int> spaces = {0};
  bool quoted = false;
  for (const char c : TrimEnd(head)) {
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (std::string_view(",;|\t{\0", 6).find(c) != std::string_view::npos) return false;
    if (c == ' ') ++spaces.back();
    if (c == '\n' && spaces.size() == kLines) break;
    if (c == '\n') spaces.push_back(0);
  }
  return spaces[0] >= 2 && std::ranges::count(spaces, spaces[0]) == std::ssize(spaces);
}

// How many runs of bytes beyond ASCII are UTF-8, and how many not. The last may have been cut, and
// does not count.
std::pair<size_t, size_t> CountUtf8Runs(std::string_view head) {
  size_t valid = 0;
  size_t invalid = 0;
  size_t start = 0;
  for (size_t at = 0; at < head.size(); ++at) {
    if (!absl::ascii_isascii(head[at])) continue;
    if (at > start) ++(IsStorableText(head.substr(start, at - start)) ? valid : invalid);
    start = at + 1;
  }
  return {valid, invalid};
}

bool IsLegacyEncoded(const std::string& head) {
  const auto [valid, invalid] = CountUtf8Runs(head);
  return valid < invalid && head.find('\0') == std::string::npos && !head.starts_with('{') &&
         !head.starts_with('[');
}

std::string GuessLongDelimiter(const std::string& head, CsvOptions csv) {
  if (head.starts_with('{') || head.starts_with('[')) return "";
  const std::string text = HeadAsUtf8(head, csv.encoding);
  for (const bool header : {true, false}) {
    csv.header = header ? std::nullopt : std::optional(false);
    const absl::StatusOr<CsvDialect> dialect =
        DetectCsvDialect(text, false, {.records = {.csv = csv}});
    if (dialect.ok()) return std::string(LongDelimiterOf(*dialect));
  }
  return "";
}

bool IsNumberIn(std::string_view text, std::string_view thousands, char decimal_mark) {
  std::string respelled;
  return Ungroup(text, thousands, decimal_mark, respelled) && IsJsonNumber(respelled);
}

bool IsNumberOrTime(std::string_view text) {
  std::string respelled;
  return ParseScaled(text, 0) ||
         (Ungroup(text, ".", ',', respelled) && ParseScaled(respelled, 0)) ||
         TimeParser(absl::UTCTimeZone(), "").Timestamp(text);
}

// Whether the names over numbers and times are numbers and times themselves.
bool HeaderLooksLikeData(const RecordSample& sample) {
  // A file of one row has no values to compare with.
  if (sample.records() == 0) {
    return std::ranges::any_of(sample.fields, IsNumberOrTime, &SampledField::path);
  }
  // No header holds a time of day.
  if (std::ranges::any_of(sample.headers.front(), [](const std::string& name) {
        return name.find(':') != std::string::npos && IsNumberOrTime(name);
      })) {
    return true;
  }
  int evidence = 0;
  for (const SampledField& field : sample.fields) {
    if (!field.values.empty() && IsNumberOrTime(field.values.front().text)) {
      evidence += IsNumberOrTime(field.path) ? 1 : -1;
    }
  }
  return evidence > 0;
}

bool IsNullToken(std::string_view text) { return IsIn("\\N NULL null NA N/A #N/A None -", text); }

}  // namespace

void GuessFraming(std::span<const std::string> heads, RecordOptions& records, Doubts& doubts) {
  if (heads.empty()) return;
  GuessPath(heads, records, doubts);
  CsvOptions& csv = records.csv;
  if (TakeAsKnownLog(heads[0], csv, doubts)) return;
  if (std::ranges::count_if(heads, IsSpaceSeparated) * 2 > std::ssize(heads)) {
    csv.delimiter = ' ';
    // Every kind of log that is written this way marks a missing value so.
    csv.null = {"-"};
  }
  if (!csv.delimiter) csv.long_delimiter = GuessLongDelimiter(heads[0], csv);
  if (!csv.long_delimiter.empty()) {
    doubts.emplace_back("records.csv.delimiter: it is taken from the first row of one file.");
  }
  // Any bytes are valid in most of these encodings, so a guess could not be checked.
  if (csv.encoding.empty() && std::ranges::any_of(heads, IsLegacyEncoded)) {
    doubts.emplace_back(
        "records.csv.encoding: the text is not UTF-8, so rows with letters beyond ASCII are "
        "rejects. "
        "Ask the producer which encoding it writes, and run init again with it, as in "
        "--encoding windows-1252 or --encoding shift_jis.");
  }
}

bool GuessMissingHeader(const RecordSample& sample, CsvOptions& csv, Doubts& doubts) {
  if (csv.header.has_value() || sample.headers.empty() || !HeaderLooksLikeData(sample)) {
    return false;
  }
  csv.header = false;
  doubts.emplace_back(
      "records.csv.header: the first row looks like data, so fields go by position. Rename the "
      "columns, or remove the setting if that row does hold names.");
  return true;
}

// A token counts only if it stands among numbers or times, and never among other text: there "NA"
// may be Namibia, and the setting applies to every field.
bool GuessNullTokens(const RecordSample& sample, CsvOptions& csv, Doubts& doubts) {
  std::set<std::string> among_typed;
  std::set<std::string> among_text;
  for (const SampledField& field : sample.fields) {
    std::set<std::string> tokens;
    bool typed = false;
    bool text = false;
    for (const SampledValue& value : field.values) {
      if (IsNullToken(value.text)) {
        tokens.insert(value.text);
      } else if (!text && !value.text.empty()) {
        (IsNumberOrTime(value.text) ? typed : text) = true;
      }
    }
    if (text || typed) (text ? among_text : among_typed).merge(tokens);
  }
  std::vector<std::string> found;
  for (const std::string& token : among_typed) {
    const bool unmistakable = token == "\\N" || token == "NULL";
    if ((unmistakable || !among_text.contains(token)) &&
        std::ranges::find(csv.null, token) == csv.null.end()) {
      found.push_back(token);
    }
  }
  if (found.empty()) return false;
  csv.null.insert(csv.null.end(), found.begin(), found.end());
  doubts.push_back(fmt::format(
      "records.csv.null: {} stands among numbers or times and is taken for null, in every field.",
      QuotedList(found)));
  return true;
}

// "1,234" alone could be either, and "1.5" anywhere says that points mark decimals.
void GuessNumberSpelling(const RecordSample& sample, CsvOptions& csv) {
  bool points = false;
  bool decimal_commas = false;
  bool grouping_commas = false;
  for (const SampledField& field : sample.fields) {
    bool as_decimals = true;
    bool as_groups = true;
    bool has_comma = false;
    for (const SampledValue& value : field.values) {
      const std::string_view text = TrimSpace(value.text);
      if (text.empty()) continue;
      const bool decimal = IsNumberIn(text, ".", ',');
      const bool grouped = IsNumberIn(text, ",", '.');
      points = points || (!decimal && IsJsonNumber(text));
      as_decimals = as_decimals && decimal;
      as_groups = as_groups && grouped;
      has_comma = has_comma || text.find(',') != std::string_view::npos;
    }
    decimal_commas = decimal_commas || (has_comma && as_decimals && !as_groups);
    grouping_commas = grouping_commas || (has_comma && as_groups);
    points = points || (has_comma && as_groups && !as_decimals);
  }
  csv.decimal_comma = decimal_commas && !points;
  if (grouping_commas && points) csv.thousands = ",";
}

}  // namespace partingest
