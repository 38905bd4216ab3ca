#include "partingest/suggest.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "base/count_text.h"
#include "base/status.h"
#include "base/urls.h"
#include "fmt/format.h"
#include "partingest/clock.h"
#include "partingest/layout.h"
#include "services/init/column_guess.h"
#include "services/init/framing_guess.h"
#include "services/init/identity_guess.h"
#include "services/init/key_sample.h"
#include "services/init/pace_guess.h"
#include "services/init/record_sample.h"
#include "services/init/render.h"
#include "services/init/source_guess.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {
namespace {

constexpr size_t kMostSampledObjects = 24;
constexpr uint64_t kRangedReadBudget = uint64_t{64} << 20;

absl::Status CheckSuggestRequest(const SuggestRequest& request) {
  if (request.url.empty()) return absl::InvalidArgumentError("source.url: is required");
  if (request.sink_url.empty()) return absl::InvalidArgumentError("sink.url: is required");
  return ResolveOptions({.name = request.name}).status();
}

// A row that starts several files is their header, even if it holds a year.
bool SharesOneHeader(const RecordSample& sample) {
  return sample.headers.size() > 1 &&
         std::ranges::count(sample.headers, sample.headers[0]) == std::ssize(sample.headers);
}

// Equal records are different rows if their keys give a column different values.
absl::Status AddKeysToContent(const SourceGuess& source, std::span<const SampledObject> objects,
                              RecordSample& sample) {
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, Layout::Parse(source.layout));
  size_t record = 0;
  for (size_t i = 0; i < objects.size(); ++i) {
    std::string fields;
    for (const auto& [name, text] : layout.Fields(objects[i].key())) {
      if (std::ranges::count(source.key_fields, name) > 0)
        fields += fmt::format("{}={}/", name, text);
    }
    const size_t hash = std::hash<std::string>()(fields);
    for (; record < sample.object_ends[i]; ++record) sample.content_hashes[record] ^= hash;
  }
  return absl::OkStatus();
}

// Takes the sample, again whenever it shows a setting that changes how content is read.
absl::StatusOr<RecordSample> SettleReading(std::span<SampledObject> objects,
                                           std::span<const Format> formats, RecordOptions& records,
                                           Doubts& doubts) {
  std::vector<std::string> heads;
  for (SampledObject& object : objects) {
    PARTINGEST_ASSIGN_OR_RETURN(std::string head, ReadContentHead(object));
    if (!head.empty()) heads.push_back(std::move(head));
  }
  GuessFraming(heads, records, doubts);
  PARTINGEST_ASSIGN_OR_RETURN(RecordSample sample, SampleRecords(objects, records, formats));
  if (sample.failures.size() > sample.objects && !records.csv.header) {
    // The decoder refuses a header that looks like data, unless it is told that there is one.
    RecordOptions insisting = records;
    insisting.csv.header = true;
    PARTINGEST_ASSIGN_OR_RETURN(const RecordSample headed,
                                SampleRecords(objects, insisting, formats));
    if (GuessMissingHeader(headed, records.csv, doubts)) {
      PARTINGEST_ASSIGN_OR_RETURN(sample, SampleRecords(objects, records, formats));
    }
  } else if (!SharesOneHeader(sample) && GuessMissingHeader(sample, records.csv, doubts)) {
    PARTINGEST_ASSIGN_OR_RETURN(sample, SampleRecords(objects, records, formats));
  }
  if (sample.formats.contains("csv")) {
    if (GuessNullTokens(sample, records.csv, doubts)) {
      PARTINGEST_ASSIGN_OR_RETURN(sample, SampleRecords(objects, records, formats));
    }
    records.csv.decimal_comma = HasDecimalCommas(sample);
  }
  if (sample.formats.size() == 1) records.format = *sample.formats.begin();
  return sample;
}

void NoteTroubles(const RecordSample& sample, Doubts& doubts) {
  if (!sample.failures.empty()) {
    const auto& [key, reason] = *sample.failures.begin();
    doubts.push_back(fmt::format("records: {} of the sampled files could not be read. \"{}\": {}.",
                                 sample.failures.size(), key, reason));
  }
  if (sample.rejects > 0) {
    doubts.push_back(fmt::format("records: {} of the sampled records would be rejects: {}.",
                                 sample.rejects, sample.first_reject));
  }
  if (sample.formats.size() > 1) {
    doubts.push_back(fmt::format(
        "records.format: the files are of several formats ({}). If they are different exports, "
        "narrow source.layout or source.include.",
        QuotedList({sample.formats.begin(), sample.formats.end()})));
  }
  if (sample.records() == 0) {
    doubts.emplace_back(
        "records: the sample holds no record, so there is no id, time or column, and every field "
        "goes to _rest.");
  }
}

// The file must run as it is, so it holds what it was given; the doubt does not repeat it.
void NoteSecrets(const SuggestRequest& request, Doubts& doubts) {
  const auto note = [&](std::string_view setting) {
    doubts.push_back(fmt::format(
        "{}: it seems to hold a secret. Write ${{NAME}} to take that from the environment.",
        setting));
  };
  const std::string_view url = request.sink_url;
  const size_t at = url.rfind('@');
  const bool has_password =
      (at != std::string_view::npos && std::ranges::count(url.substr(0, at), ':') > 1) ||
      url.find("password=") != std::string_view::npos;
  if (has_password && url.find("${") == std::string_view::npos) note("sink.url");
  for (const auto& [name, value] : request.options) {
    if (HasWordIn("secret password token key sas connection", name)) note("source.options." + name);
  }
}

// Fills `records`, and returns how the sample came out.
absl::StatusOr<std::string> GuessRecords(ObjectStore& store, SourceGuess source,
                                         std::span<const Format> formats, RecordOptions& records,
                                         Doubts& doubts) {
  std::erase_if(source.data, [](const ObjectInfo& object) { return object.size == 0; });
  uint64_t ranged_budget = kRangedReadBudget;
  std::vector<SampledObject> objects;
  for (ObjectInfo& object : Spread(std::move(source.data), kMostSampledObjects)) {
    objects.emplace_back(store, std::move(object), ranged_budget);
  }
  PARTINGEST_ASSIGN_OR_RETURN(RecordSample sample,
                              SettleReading(objects, formats, records, doubts));
  PARTINGEST_RETURN_IF_ERROR(AddKeysToContent(source, objects, sample));
  NoteTroubles(sample, doubts);
  records.columns = GuessColumns(sample, source.key_fields, records.csv.decimal_comma, doubts);
  if (sample.records() > 0) {
    if (std::string id = GuessId(sample, doubts); !id.empty()) records.id = {std::move(id)};
    records.time = GuessTime(sample, records.columns, doubts);
  }
  return fmt::format("{} of {}", FormatCount(static_cast<int64_t>(sample.records()), "record"),
                     FormatCount(static_cast<int64_t>(sample.objects), "file"));
}

}  // namespace

absl::StatusOr<Suggestion> SuggestPipeline(ObjectStore& store, const SuggestRequest& request) {
  PARTINGEST_RETURN_IF_ERROR(CheckSuggestRequest(request));
  const auto counts = std::make_shared<RequestCounts>();
  const std::shared_ptr<ObjectStore> borrowed(std::shared_ptr<void>(), &store);
  const std::shared_ptr<ObjectStore> wrapped =
      WithRetries(WithCounting(borrowed, counts), {}, NewSystemClock());

  PARTINGEST_ASSIGN_OR_RETURN(KeySample keys, SampleKeys(*wrapped));
  const int64_t key_count = std::ssize(keys.objects);
  if (key_count == 0) {
    return absl::FailedPreconditionError(
        fmt::format("source.url: no file was found to study in {}; names that start with '_' or "
                    "'.' do not count",
                    WithoutCredentials(request.url)));
  }
  Suggestion suggestion;
  Doubts& doubts = suggestion.doubts;
  PARTINGEST_ASSIGN_OR_RETURN(SourceGuess source, GuessSource(std::move(keys), doubts));
  PipelineOptions options{.name = request.name,
                          .source = {.url = request.url,
                                     .options = request.options,
                                     .layout = source.layout,
                                     .exclude = source.exclude},
                          .sink = {.url = request.sink_url}};
  PARTINGEST_RETURN_IF_ERROR(GuessPace(*wrapped, source.data, options.source, doubts));
  PARTINGEST_ASSIGN_OR_RETURN(
      const std::string records_seen,
      GuessRecords(*wrapped, std::move(source), request.formats, options.records, doubts));
  NoteSecrets(request, doubts);
  PARTINGEST_RETURN_IF_ERROR(ResolveOptions(options).status());

  suggestion.list_requests = counts->lists;
  suggestion.read_requests = counts->reads;
  suggestion.bytes_read = counts->bytes_read;
  const std::string summary = fmt::format(
      "Written by partingest init from a sample: {} and {}, for {} and {} of {} bytes in all.",
      FormatCount(key_count, "key"), records_seen,
      FormatCount(suggestion.list_requests, "list request"),
      FormatCount(suggestion.read_requests, "read request"), suggestion.bytes_read);
  suggestion.text = RenderCommented(options, summary, doubts);
  suggestion.json = RenderJson(options);
  return suggestion;
}

}  // namespace partingest
