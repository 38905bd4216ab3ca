#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/time/time.h"
#include "format/json/json_decoder.h"
#include "format/object_decoder.h"
#include "format/typing/field_map.h"
#include "format/typing/flat_fields.h"
#include "format/typing/json_parser.h"
#include "format/typing/row_builder.h"
#include "model/batch_builder.h"

namespace partingest {

// The RecordWriter of a pipeline: makes typed batches and rejects of one object after another.
class BatchWriter final : public TryingWriter {
 public:
  BatchWriter(const PipelineOptions& options, absl::TimeZone zone);

  // Drops whatever an unfinished object left. The arguments last until Finish.
  void Start(std::span<const std::pair<std::string, std::string>> key_fields, DecodeTarget& target);
  absl::StatusOr<DecodeCounts> Finish();

  absl::StatusOr<bool> TryAddJson(std::string_view text) override;
  absl::Status AddJson(std::string_view record) override;
  absl::Status SetFieldNames(std::span<const std::string> names) override;
  absl::Status AddFields(FlatFields::Record fields, std::string_view raw) override;
  absl::Status Reject(std::string_view reason, std::string_view raw) override;

 private:
  absl::Status AddParsedJson(std::string_view record);
  std::string EnvelopeAdvice() const;
  std::optional<std::string> CheckFields(FlatFields::Record fields, std::string_view raw) const;
  absl::Status AddRow();
  absl::Status Flush();

  const PipelineOptions& options_;
  FieldMap fields_;
  RowBuilder row_;
  JsonParser json_;
  FlatFields flat_{fields_};
  // The members of the current record's `_rest`, each after a comma.
  std::string rest_;

  BatchBuilder batch_;
  size_t batch_bytes_ = 0;
  DecodeTarget* target_ = nullptr;
  DecodeCounts counts_;
  // The reason of the first reject that seems to wrap the real records.
  std::string envelope_problem_;
};

}  // namespace partingest
