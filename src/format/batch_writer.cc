#include "format/batch_writer.h"

#include <algorithm>
#include <functional>

#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/typing/json_text.h"
#include "format/typing/rejects.h"
#include "model/shaping.h"

namespace partingest {
namespace {

// Whether `part` is a view into `whole` that begins and ends between characters, given valid UTF-8.
bool IsSliceOf(std::string_view part, std::string_view whole) {
  const std::less_equal<> ordered;
  const char* end = part.data() + part.size();
  const char* whole_end = whole.data() + whole.size();
  const auto at_boundary = [&](const char* at) { return at == whole_end || (*at & 0xC0) != 0x80; };
  return ordered(whole.data(), part.data()) && ordered(end, whole_end) &&
         at_boundary(part.data()) && at_boundary(end);
}

// A batch stays in the cache while it is built, but needs enough rows to pay for its columns.
size_t FullBatchBytes(size_t columns) {
  return std::clamp(columns << 10, size_t{256} << 10, size_t{1} << 20);
}

}  // namespace

BatchWriter::BatchWriter(const PipelineOptions& options, const TableRules& rules,
                         absl::TimeZone zone, SpareThreads spare)
    : options_(options),
      rules_(rules),
      zone_(zone),
      spare_(std::move(spare)),
      hides_values_(HidesValues(options.records)),
      fields_(HiddenPaths(options.records)),
      document_(HiddenPaths(options.records, /*of_document=*/true)),
      shaper_(options, fields_, document_),
      row_(options, rules, zone, fields_, shaper_),
      json_(options.limits, hides_values_),
      document_json_(options.limits, hides_values_),
      batch_(options.records.columns.size()),
      full_batch_(FullBatchBytes(options.records.columns.size())) {
  if (ReadsDocuments(options.records)) document_.AddPath(options.records.path);
  opener_.Watch(fields_);
  document_opener_.Watch(document_);
}

void BatchWriter::Start(std::span<const std::pair<std::string, std::string>> key_fields,
                        DecodeTarget& target) {
  flat_.SetNames({});
  fields_.TakeUndeclared();
  if (unfinished_) fields_.census().Take();
  unfinished_ = true;
  key_fields_ = key_fields;
  shaper_.SetKeyFields(key_fields);
  batch_.Clear();
  batch_bytes_ = 0;
  target_ = &target;
  counts_ = {};
  envelope_problem_.clear();
  first_names_.clear();
}

absl::StatusOr<DecodeCounts> BatchWriter::Finish() {
  // One reject would pass records.max_rejected, however many records it wraps.
  if (!envelope_problem_.empty() && counts_.rejects == counts_.records) {
    return absl::DataLossError(envelope_problem_);
  }
  PARTINGEST_RETURN_IF_ERROR(Flush());
  fields_.ForgetIfMany();
  unfinished_ = false;
  return TakeCounts();
}

DecodeCounts BatchWriter::TakeCounts() {
  flat_.HandOverCounts();
  counts_.undeclared_fields = fields_.TakeUndeclared();
  counts_.fields = fields_.census().Take();
  return std::exchange(counts_, {});
}

absl::StatusOr<bool> BatchWriter::TryAddJson(std::string_view text) {
  if (text.size() > options_.limits.record_size || !json_.ParseRecord(text, fields_)) return false;
  PARTINGEST_RETURN_IF_ERROR(AddParsedJson(text));
  return true;
}

absl::Status BatchWriter::AddJson(std::string_view record) {
  if (record.size() > options_.limits.record_size) {
    return Reject(RecordSizeReason(options_.limits.record_size), record);
  }
  if (!json_.ParseRecord(record, fields_)) return Reject(json_.problem(), record);
  return AddParsedJson(record);
}

void BatchWriter::CountFiltered() {
  ++counts_.records;
  ++counts_.filtered;
}

absl::Status BatchWriter::RejectEnvelope(std::string_view reason, std::string_view raw) {
  if (envelope_problem_.empty()) envelope_problem_ = reason;
  return Reject(reason, raw);
}

absl::Status BatchWriter::AddDocument(std::string_view document, RecordWriter& next) {
  const Cell& array = document_.AddPath(options_.records.path).cell;
  if (document.size() > options_.limits.record_size) {
    return RejectEnvelope(RecordSizeReason(options_.limits.record_size), document);
  }
  if (!document_json_.ParseRecord(document, document_)) {
    return RejectEnvelope(document_json_.problem(), document);
  }
  document_opener_.Open(*this);
  document_.census().KeepRecord();  // Or every document would look new to it.
  if (array.kind != Cell::kNested || !array.json.starts_with('[')) {
    return RejectEnvelope(
        fmt::format("the document has no array at records.path \"{}\"", options_.records.path),
        document);
  }
  const std::string_view records = array.json;
  shaper_.HideInDocument();
  return ForEachElement(records, [&](std::string_view record) { return next.AddJson(record); });
}

BatchWriter::Fate BatchWriter::Shape(const RowBuilder::Part& part) {
  opener_.Open(*this);
  if (!shaper_.Keeps()) {
    CountFiltered();
    return Fate::kFiltered;
  }
  fields_.census().KeepRecord();
  shaper_.Hide();
  if (!row_.Convert(part)) return Fate::kRejected;
  if (row_.IsErased()) {
    ++counts_.records;
    ++counts_.erased;
    return Fate::kErased;
  }
  counts_.rescued += static_cast<int64_t>(row_.rescued());
  return Fate::kRow;
}

absl::Status BatchWriter::AddParsedJson(std::string_view record) {
  const Fate fate = Shape(row_.whole());
  if (fate == Fate::kRejected) {
    const std::string advice = EnvelopeAdvice();
    return advice.empty() ? Reject(row_.problem(), record)
                          : RejectEnvelope(row_.problem() + advice, record);
  }
  if (fate != Fate::kRow) return absl::OkStatus();
  CollectRest();
  AppendRow(row_.whole());
  return FlushIfFull();
}

void BatchWriter::CollectRest() {
  rest_.clear();
  for (const JsonMember& member : json_.members()) {
    const Slot* slot = member.field->slot;
    if (slot != nullptr && !slot->in_rest()) continue;
    ++member.field->count;
    // The row is then the same before and after the field has become a column.
    if (options_.records.evolve && slot == nullptr && member.value == "null") continue;
    rest_.push_back(',');
    rest_.append(member.key);
    rest_.push_back(':');
    AppendCompactJson(slot != nullptr && slot->holds_omitted ? slot->cell.json : member.value,
                      rest_);
  }
}

absl::Status BatchWriter::AddColumns(const ColumnRecords& records) {
  if (records.columns.size() != typed_.chosen()) {
    return absl::InternalError("the decoder gave other columns than OfferFields chose");
  }
  if (records.columns.empty()) return RecordWriter::AddColumns(records);
  typed_.Convert(records);
  if (!typed_.has_others()) fields_.StartRecord();
  // The rows from here on still lack their columns, which are appended many at once.
  size_t begin = 0;
  for (size_t record = 0; record < records.size; ++record) {
    const Fate fate = AddOthers(records, record);
    if (fate == Fate::kRow && batch_bytes_ < full_batch_) continue;
    typed_.AppendTo(batch_, begin, fate == Fate::kRow ? record + 1 : record);
    begin = record + 1;
    if (fate == Fate::kErased) typed_.Note(record, record + 1);
    if (fate == Fate::kRejected) {
      PARTINGEST_RETURN_IF_ERROR(records.add_whole(record));
      fields_.StartRecord();
    }
    PARTINGEST_RETURN_IF_ERROR(FlushIfFull());
  }
  typed_.AppendTo(batch_, begin, records.size);
  return absl::OkStatus();
}

// kRejected has counted nothing: the whole record may yet be a row.
BatchWriter::Fate BatchWriter::AddOthers(const ColumnRecords& records, size_t record) {
  if (!typed_.Fits(record, 0)) return Fate::kRejected;
  if (typed_.has_others()) {
    const std::optional<std::string_view> others = records.others(record);
    if (!others || !typed_.Fits(record, others->size()) || !json_.ParseRecord(*others, fields_)) {
      return Fate::kRejected;
    }
  }
  const Fate fate = Shape(typed_.remainder());
  if (fate != Fate::kRow) return fate;
  typed_.has_others() ? CollectRest() : rest_.clear();
  AppendRow(typed_.remainder());
  batch_bytes_ += typed_.SizeOf(record);
  return fate;
}

// A record with none of the fields that the settings mention may be a wrapper around the real ones.
std::string BatchWriter::EnvelopeAdvice() const {
  const TopField* array = nullptr;
  for (const JsonMember& member : json_.members()) {
    if (member.field->slot != nullptr) return "";
    if (member.value.starts_with('[') && TrimStart(member.value.substr(1)).starts_with('{')) {
      array = member.field;
    }
  }
  if (array == nullptr || !options_.records.path.empty()) return "";
  return fmt::format("; if {} holds the records, set records.path", QuoteExcerpt(array->name));
}

absl::Status BatchWriter::SetFieldNames(std::span<const std::string> names) {
  if (names.size() > static_cast<size_t>(options_.limits.columns)) {
    return absl::DataLossError(fmt::format("the header has more fields than limits.columns ({})",
                                           options_.limits.columns));
  }
  for (const std::string& name : names) {
    if (!IsStorableText(name)) {
      return absl::DataLossError(
          "the header holds NUL or is not valid UTF-8; records.csv.encoding can declare another "
          "encoding");
    }
  }
  WarnOfOtherNames(names);
  flat_.SetNames(names);
  return absl::OkStatus();
}

void BatchWriter::WarnOfOtherNames(std::span<const std::string> names) {
  const std::vector<std::string>& members = options_.records.members;
  const auto is_name = [](const std::string& glob) { return glob.find('*') == std::string::npos; };
  if (!members.empty() && std::ranges::all_of(members, is_name)) return;
  std::vector<std::string> folded;
  for (const std::string& name : names) folded.push_back(FoldName(name));
  std::ranges::sort(folded);
  if (first_names_.empty()) {
    first_names_ = std::move(folded);
  } else if (!folded.empty() && folded != first_names_) {
    Warn(
        "its files or sheets have different headers, and all load into one table: set "
        "records.members to the names of those that are wanted");
  }
}

std::optional<std::string> BatchWriter::CheckFields(FlatFields::Record fields,
                                                    std::string_view raw) const {
  if (fields.size() > static_cast<size_t>(options_.limits.columns)) {
    return ColumnsReason(options_.limits);
  }
  // Most fields are views into `raw`, and one check of that is much faster than one of each.
  const bool raw_is_storable = IsStorableText(raw);
  size_t size = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!fields[i]) continue;
    size += fields[i]->size();
    if ((raw_is_storable && IsSliceOf(*fields[i], raw)) || IsStorableText(*fields[i])) continue;
    return fmt::format(
        "field {} holds NUL or is not valid UTF-8; records.csv.encoding can declare "
        "another encoding",
        flat_.Describe(i));
  }
  if (size > options_.limits.record_size) return RecordSizeReason(options_.limits.record_size);
  return std::nullopt;
}

absl::Status BatchWriter::AddFields(FlatFields::Record fields, std::string_view raw) {
  if (const std::optional<std::string> problem = CheckFields(fields, raw)) {
    return Reject(*problem, raw);
  }
  flat_.FillSlots(fields);
  if (const Fate fate = Shape(row_.whole()); fate != Fate::kRow) {
    return fate == Fate::kRejected ? Reject(row_.problem(), raw) : absl::OkStatus();
  }
  rest_.clear();
  flat_.AppendRest(fields, /*with_nulls=*/!options_.records.evolve, rest_);
  AppendRow(row_.whole());
  return FlushIfFull();
}

bool BatchWriter::TryFilter(FlatFields::Record fields) {
  if (options_.records.keep_if.empty() && options_.records.drop_if.empty()) return false;
  flat_.FillSlots(fields);
  opener_.Open(*this);
  // A row that was cut short must not pass for one that is not wanted.
  if (shaper_.Keeps() || !shaper_.HasFilteredFields()) return false;
  CountFiltered();
  return true;
}

absl::Status BatchWriter::Reject(std::string_view reason, std::string_view raw) {
  ++counts_.rejects;
  ++counts_.records;
  if (hides_values_) raw = "";
  if (raw.size() <= kLongestRaw) return target_->Reject(counts_.records, reason, raw);
  return target_->Reject(counts_.records, fmt::format("{} (raw text cut at 1 MiB)", reason),
                         Utf8Prefix(raw, kLongestRaw));
}

void BatchWriter::Warn(std::string_view message) {
  constexpr size_t kMostWarnings = 16;
  if (counts_.warnings.size() < kMostWarnings && !counts_.warnings.contains(message)) {
    counts_.warnings.emplace(message);
  }
}

void BatchWriter::AppendRow(const RowBuilder::Part& part) {
  if (!options_.records.rest) rest_.clear();
  if (!rest_.empty()) {
    rest_.front() = '{';
    rest_.push_back('}');
  }
  batch_bytes_ += row_.AppendTo(batch_, part, ++counts_.records, rest_);
}

absl::Status BatchWriter::Flush() {
  if (batch_.numbers.empty()) return absl::OkStatus();
  PARTINGEST_RETURN_IF_ERROR(target_->Add(batch_.View()));
  batch_.Clear();
  batch_bytes_ = 0;
  return absl::OkStatus();
}

}  // namespace partingest
