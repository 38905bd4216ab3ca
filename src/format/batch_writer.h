#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "format/object_decoder.h"
#include "format/typing/field_map.h"
#include "format/typing/flat_fields.h"
#include "format/typing/json_parser.h"
#include "format/typing/path_opener.h"
#include "format/typing/row_builder.h"
#include "format/typing/trying_writer.h"
#include "format/typing/typed_fields.h"
#include "model/batch_builder.h"

namespace partingest {

// The RecordWriter of a pipeline: makes typed batches and rejects of one object after another.
class BatchWriter final : public TryingWriter {
 public:
  // `options` and `rules` outlive it.
  BatchWriter(const PipelineOptions& options, const TableRules& rules, absl::TimeZone zone,
              SpareThreads spare);

  // Drops whatever an unfinished object left. The arguments last until Finish.
  void Start(std::span<const std::pair<std::string, std::string>> key_fields, DecodeTarget& target);
  absl::StatusOr<DecodeCounts> Finish();

  absl::StatusOr<bool> TryAddJson(std::string_view text) override;
  bool TryFilter(FlatFields::Record fields) override;
  absl::Status AddJson(std::string_view record) override;
  absl::Status SetFieldNames(std::span<const std::string> names) override;
  absl::Status AddFields(FlatFields::Record fields, std::string_view raw) override;
  absl::Status Reject(std::string_view reason, std::string_view raw) override;
  std::vector<size_t> OfferFields(std::span<const TypedField> fields) override {
    return typed_.Choose(fields);
  }
  absl::Status AddColumns(const ColumnRecords& records) override;
  void RunSideBySide(size_t count, absl::FunctionRef<void(size_t)> run) override {
    spare_.RunSideBySide(count, run);
  }
  void Warn(std::string_view message) override;
  const SpareThreads& spare_threads() const override { return spare_; }
  std::unique_ptr<TwinWriter> NewTwin() override;

  // A record that gives no row, and is no reject.
  void CountFiltered();
  // Passes each record in the array at records.path to `next`, with the rest of `document` around
  // it.
  absl::Status AddDocument(std::string_view document, RecordWriter& next);
  // A reject that may hold many records. The object fails if it has only rejects.
  absl::Status RejectEnvelope(std::string_view reason, std::string_view raw);

 private:
  class Twin;
  enum class Fate { kRow, kFiltered, kErased, kRejected };

  // Of the record in the slots.
  Fate Shape(const RowBuilder::Part& part);
  // Of a record that comes as columns. If it is a row, it appends all but those.
  Fate AddOthers(const ColumnRecords& records, size_t record);
  void CollectRest();
  absl::Status AddParsedJson(std::string_view record);
  std::string EnvelopeAdvice() const;
  void WarnOfOtherNames(std::span<const std::string> names);
  std::optional<std::string> CheckFields(FlatFields::Record fields, std::string_view raw) const;
  void AppendRow(const RowBuilder::Part& part);
  absl::Status FlushIfFull() { return batch_bytes_ < full_batch_ ? absl::OkStatus() : Flush(); }
  absl::Status Flush();
  DecodeCounts TakeCounts();

  const PipelineOptions& options_;
  const TableRules& rules_;
  const absl::TimeZone zone_;
  const SpareThreads spare_;
  const bool hides_values_;
  FieldMap fields_;
  FieldMap document_;
  Shaper shaper_;
  RowBuilder row_;
  JsonParser json_;
  JsonParser document_json_;
  PathOpener opener_{options_};
  PathOpener document_opener_{options_};
  FlatFields flat_{fields_};
  TypedFields typed_{options_.limits, fields_, shaper_, row_};
  // The members of the current record's `_rest`, each after a comma.
  std::string rest_;

  BatchBuilder batch_;
  size_t batch_bytes_ = 0;
  size_t full_batch_;
  std::span<const std::pair<std::string, std::string>> key_fields_;
  DecodeTarget* target_ = nullptr;
  DecodeCounts counts_;
  bool unfinished_ = false;
  // The reason of the first reject that seems to wrap the real records.
  std::string envelope_problem_;
  // The object's first, folded and sorted.
  std::vector<std::string> first_names_;
};

}  // namespace partingest
