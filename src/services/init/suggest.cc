#include "partingest/suggest.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/count_text.h"
#include "base/status.h"
#include "base/urls.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "model/column_namer.h"
#include "model/dialect.h"
#include "partingest/clock.h"
#include "partingest/layout.h"
#include "services/init/column_guess.h"
#include "services/init/dialect_guess.h"
#include "services/init/framing_guess.h"
#include "services/init/identity_guess.h"
#include "services/init/key_sample.h"
#include "services/init/kind_guess.h"
#include "services/init/member_guess.h"
#include "services/init/pace_guess.h"
#include "services/init/personal_guess.h"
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
  return ResolveOptions({.name = request.name, .records = {.csv = {.encoding = request.encoding}}})
      .status();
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
  PARTINGEST_RETURN_IF_ERROR(ResolveCsv(records.csv));
  std::vector<std::string> heads;
  for (SampledObject& object : objects) {
    PARTINGEST_ASSIGN_OR_RETURN(std::string head, ReadContentHead(object));
    if (!head.empty()) heads.push_back(std::move(head));
  }
  GuessFraming(heads, records, doubts);
  const auto take = [&](const RecordOptions& tried) {
    return SampleRecords(objects, tried, formats);
  };
  const auto may_escape = [](const std::string& head) {
    return !head.starts_with('{') && head.find('\\') != std::string::npos;
  };
  if (std::ranges::any_of(heads, may_escape)) {
    PARTINGEST_RETURN_IF_ERROR(GuessEscape(take, records, doubts));
  }
  PARTINGEST_ASSIGN_OR_RETURN(RecordSample sample, take(records));
  if (sample.failures.size() > sample.objects && !records.csv.header) {
    // The decoder refuses a header that looks like data, unless it is told that there is one.
    RecordOptions insisting = records;
    insisting.csv.header = true;
    PARTINGEST_ASSIGN_OR_RETURN(const RecordSample headed, take(insisting));
    if (GuessMissingHeader(headed, records.csv, doubts)) {
      PARTINGEST_ASSIGN_OR_RETURN(sample, take(records));
    }
  } else if (!SharesOneHeader(sample) && GuessMissingHeader(sample, records.csv, doubts)) {
    PARTINGEST_ASSIGN_OR_RETURN(sample, take(records));
  }
  PARTINGEST_RETURN_IF_ERROR(GuessDialect(take, sample, records, doubts));
  if (sample.formats.contains("csv") || sample.formats.contains("xlsx")) {
    if (GuessNullTokens(sample, records.csv, doubts)) {
      PARTINGEST_ASSIGN_OR_RETURN(sample, take(records));
    }
    GuessNumberSpelling(sample, records.csv);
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
  for (const std::string& warning : sample.warnings) doubts.push_back("records: " + warning + ".");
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

// The top-level fields of the sample's records from `begin` up to `end`.
FieldNames TopLevelFields(const RecordSample& sample, size_t begin, size_t end) {
  FieldNames names;
  for (const SampledField& field : sample.fields) {
    const auto first = std::ranges::lower_bound(field.values, begin, {}, &SampledValue::record);
    if (field.top_level && first != field.values.end() && first->record < end)
      names.insert(field.path);
  }
  return names;
}

absl::Status NoteMixedKinds(std::span<const ObjectInfo> sampled, const RecordSample& sample,
                            Doubts& doubts) {
  const auto fields_of = [&](const ObjectInfo& object) {
    const size_t i = &object - sampled.data();
    return TopLevelFields(sample, i == 0 ? 0 : sample.object_ends[i - 1], sample.object_ends[i]);
  };
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<FileKind> kinds, FindKinds(sampled, fields_of));
  if (std::ranges::all_of(kinds, [&](const FileKind& kind) {
        return AreAlike(kind.fields, kinds.front().fields);
      })) {
    return absl::OkStatus();
  }
  std::vector<std::string> globs;
  globs.reserve(kinds.size());
  for (const FileKind& kind : kinds) globs.push_back(kind.include.front());
  doubts.push_back(
      fmt::format("source.include: the files {} have different fields, and would share one table. "
                  "`init --output FOLDER` "
                  "writes a pipeline for each kind.",
                  QuotedList(globs)));
  return absl::OkStatus();
}

// Fills `records`, and returns how the sample came out.
absl::StatusOr<std::string> GuessRecords(ObjectStore& store, SourceGuess source,
                                         std::span<const Format> formats, RecordOptions& records,
                                         Doubts& doubts) {
  std::erase_if(source.data, [](const ObjectInfo& object) { return object.size == 0; });
  uint64_t ranged_budget = kRangedReadBudget;
  std::vector<SampledObject> objects;
  const std::vector<ObjectInfo> sampled = Spread(std::move(source.data), kMostSampledObjects);
  objects.reserve(sampled.size());
  for (const ObjectInfo& object : sampled) objects.emplace_back(store, object, ranged_budget);
  PARTINGEST_ASSIGN_OR_RETURN(RecordSample sample,
                              SettleReading(objects, formats, records, doubts));
  PARTINGEST_RETURN_IF_ERROR(AddKeysToContent(source, objects, sample));
  NoteTroubles(sample, doubts);
  PARTINGEST_RETURN_IF_ERROR(NoteMixedKinds(sampled, sample, doubts));
  NotePersonalData(sample, doubts);
  records.columns = GuessColumns(sample, source.key_fields, records.csv, doubts);
  if (sample.records() > 0) {
    std::string id = source.restated ? "" : GuessId(sample, doubts);
    if (!id.empty()) records.id = {std::move(id)};
    records.time = GuessTime(sample, records.columns, doubts);
  }
  return fmt::format("{} of {}", FormatCount(static_cast<int64_t>(sample.records()), "record"),
                     FormatCount(static_cast<int64_t>(sample.objects), "file"));
}

// One look at a store: its keys are sampled once, and then each pipeline's records.
class StoreStudy {
 public:
  StoreStudy(ObjectStore& store, const SuggestRequest& request)
      : request_(request),
        store_(WithRetries(WithCounting({std::shared_ptr<void>(), &store}, counts_), {},
                           NewSystemClock())) {}

  absl::Status Start() {
    PARTINGEST_RETURN_IF_ERROR(CheckSuggestRequest(request_));
    PARTINGEST_ASSIGN_OR_RETURN(keys_, SampleKeys(*store_));
    key_count_ = std::ssize(keys_.objects);
    if (key_count_ == 0) {
      return absl::FailedPreconditionError(
          fmt::format("source.url: no file was found to study in {}; names that start with '_' or "
                      "'.' do not count",
                      WithoutCredentials(request_.url)));
    }
    sidecars_ = SetSidecarsAside(keys_.objects, source_doubts_);
    return absl::OkStatus();
  }

  // For one pipeline.
  absl::StatusOr<FileKind> AllButOddKinds() {
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<FileKind> kinds, Kinds());
    FileKind all{.objects = keys_.objects};
    all.exclude = SetOddKindsAside(kinds, all.objects, source_doubts_);
    return all;
  }

  absl::StatusOr<std::vector<FileKind>> Kinds() const {
    return FindKinds(keys_.objects, [&](const ObjectInfo& info) -> absl::StatusOr<FieldNames> {
      uint64_t ranged_budget = kRangedReadBudget;
      SampledObject object(*store_, info, ranged_budget);
      RecordOptions records = Shared().records;
      Doubts unused;
      PARTINGEST_ASSIGN_OR_RETURN(const RecordSample sample,
                                  SettleReading({&object, 1}, request_.formats, records, unused));
      return TopLevelFields(sample, 0, sample.records());
    });
  }

  // One with no name or glob, unless the files are archives or workbooks whose members differ.
  absl::StatusOr<std::vector<MemberKind>> MemberKinds(const FileKind& kind) const {
    constexpr size_t kArchivesSampled = 4;
    uint64_t ranged_budget = kRangedReadBudget;
    std::vector<SampledObject> objects;
    for (const ObjectInfo& object : Spread(kind.objects, kArchivesSampled)) {
      objects.emplace_back(*store_, object, ranged_budget);
    }
    RecordOptions records = Shared().records;
    Doubts unused;
    PARTINGEST_RETURN_IF_ERROR(SettleReading(objects, request_.formats, records, unused).status());
    if (std::exchange(records.members, {}).empty()) return std::vector<MemberKind>(1);
    PARTINGEST_ASSIGN_OR_RETURN(const RecordSample sample,
                                SampleRecords(objects, records, request_.formats));
    return FindMemberKinds(sample);
  }

  absl::StatusOr<Suggestion> Suggest(const std::string& name, const FileKind& kind, FilePart part,
                                     const MemberKind& members = {}) const {
    Doubts doubts = source_doubts_;
    PARTINGEST_ASSIGN_OR_RETURN(
        SourceGuess source, GuessSource({kind.objects, keys_.has_delta_log}, kind.folders, doubts));
    PipelineOptions options = Shared();
    options.name = name;
    options.records.members = members.globs;
    if (part == FilePart::kExtending) {
      options.sink.url =
          SharesSink()
              ? ""
              : absl::StrReplaceAll(request_.sink_url, {{"${name}", "${name}"}, {"{name}", name}});
    }
    options.source.layout = source.layout;
    options.source.latest = source.latest;
    if (source.restated) options.sink.mode = Mode::kReplace;
    options.source.include = kind.include;
    options.source.exclude = sidecars_;
    options.source.exclude.insert(options.source.exclude.end(), kind.exclude.begin(),
                                  kind.exclude.end());
    PARTINGEST_RETURN_IF_ERROR(GuessPace(*store_, source.data, options.source, doubts));
    PARTINGEST_ASSIGN_OR_RETURN(
        const std::string records_seen,
        GuessRecords(*store_, std::move(source), request_.formats, options.records, doubts));
    if (part == FilePart::kWhole) NoteSecrets(request_, doubts);
    PARTINGEST_RETURN_IF_ERROR(ResolveOptions(options).status());
    const std::string summary = fmt::format(
        "Written by partingest init from a sample: {} and {}, for {} and {} of {} bytes in all.",
        FormatCount(key_count_, "key"), records_seen, FormatCount(counts_->lists, "list request"),
        FormatCount(counts_->reads, "read request"), counts_->bytes_read.load());
    return Render(options, part, summary, std::move(doubts));
  }

  Suggestion Base() const {
    Doubts doubts = {
        "source.include: files of a kind that the sample did not show are loaded by none of these "
        "pipelines."};
    NoteSecrets(request_, doubts);
    PipelineOptions options = Shared();
    if (!SharesSink()) options.sink.url.clear();
    return Render(options, FilePart::kBase,
                  "Written by partingest init: the settings that the pipelines beside it share.",
                  std::move(doubts));
  }

 private:
  bool SharesSink() const {
    return absl::StrReplaceAll(request_.sink_url, {{"${name}", ""}}).find("{name}") ==
           std::string::npos;
  }

  PipelineOptions Shared() const {
    return {.source = {.url = request_.url, .options = request_.options},
            .records = {.csv = {.encoding = request_.encoding}},
            .sink = {.url = request_.sink_url}};
  }

  Suggestion Render(const PipelineOptions& options, FilePart part, std::string_view summary,
                    Doubts doubts) const {
    return {.text = RenderCommented(options, part, summary, doubts),
            .json = RenderJson(options, part),
            .doubts = std::move(doubts),
            .list_requests = counts_->lists,
            .read_requests = counts_->reads,
            .bytes_read = counts_->bytes_read};
  }

  const SuggestRequest& request_;
  const std::shared_ptr<RequestCounts> counts_ = std::make_shared<RequestCounts>();
  const std::shared_ptr<ObjectStore> store_;
  KeySample keys_;
  int64_t key_count_ = 0;
  std::vector<std::string> sidecars_;
  Doubts source_doubts_;
};

}  // namespace

absl::StatusOr<Suggestion> SuggestPipeline(ObjectStore& store, const SuggestRequest& request) {
  StoreStudy study(store, request);
  PARTINGEST_RETURN_IF_ERROR(study.Start());
  PARTINGEST_ASSIGN_OR_RETURN(const FileKind all, study.AllButOddKinds());
  return study.Suggest(request.name, all, FilePart::kWhole);
}

absl::StatusOr<SuggestedFiles> SuggestPipelines(ObjectStore& store, const SuggestRequest& request) {
  StoreStudy study(store, request);
  PARTINGEST_RETURN_IF_ERROR(study.Start());
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<FileKind> kinds, study.Kinds());
  SuggestedFiles files;
  ColumnNamer namer;
  for (const FileKind& kind : kinds) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<MemberKind> parts, study.MemberKinds(kind));
    for (const MemberKind& members : parts) {
      const std::vector<std::string> words = WordsOf(kind.name + "_" + members.name);
      const std::string name =
          namer.Name(words.empty() ? request.name : fmt::format("{}", fmt::join(words, "_")));
      PARTINGEST_ASSIGN_OR_RETURN(files.pipelines[name + ".json"],
                                  study.Suggest(name, kind, FilePart::kExtending, members));
    }
  }
  files.base = study.Base();
  return files;
}

}  // namespace partingest
