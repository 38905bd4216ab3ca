#include "format/reshaping.h"

#include <string>
#include <utility>
#include <vector>

#include "base/guarded.h"
#include "base/status.h"
#include "base/text.h"
#include "model/shaping.h"

namespace partingest {
namespace {

class Transformer final : public RecordWriter {
 public:
  Transformer(const PipelineOptions& options, BatchWriter& writer)
      : options_(options), writer_(writer), json_(options.limits) {}

  absl::Status AddJson(std::string_view record) override {
    // The writer says what is wrong with it.
    if (record.size() > options_.limits.record_size || !record.starts_with('{') ||
        !json_.IsValid(record)) {
      return writer_.AddJson(record);
    }
    std::vector<std::string> emitted;
    absl::Status applied;
    PARTINGEST_RETURN_IF_ERROR(GuardedVoid("the transform", [&] {
      applied = options_.records.transform->Apply(
          record, [&](std::string_view text) { emitted.emplace_back(TrimSpace(text)); });
    }));
    if (!applied.ok()) {
      return writer_.Reject(
          HidesValues(options_.records)
              ? "the transform refused it: " + absl::StatusCodeToString(applied.code())
              : "the transform refused it: " + std::string(internal::Message(applied)),
          record);
    }
    if (emitted.empty()) writer_.CountFiltered();
    for (const std::string& text : emitted) PARTINGEST_RETURN_IF_ERROR(writer_.AddJson(text));
    return absl::OkStatus();
  }

  absl::Status SetFieldNames(std::span<const std::string> names) override {
    flat_.SetNames(names);
    return absl::OkStatus();
  }

  absl::Status AddFields(FlatFields::Record fields, std::string_view /*raw*/) override {
    flat_.FillSlots(fields);
    std::string record;
    flat_.AppendRest(fields, /*with_nulls=*/true, record);
    return AddJson(record.replace(0, 1, "{") + '}');
  }

  absl::Status Reject(std::string_view reason, std::string_view raw) override {
    return writer_.Reject(reason, raw);
  }
  void Warn(std::string_view message) override { writer_.Warn(message); }

 private:
  const PipelineOptions& options_;
  BatchWriter& writer_;
  JsonParser json_;
  // With no slot, so that every field is of the rest.
  FieldMap no_slots_;
  FlatFields flat_{no_slots_};
};

class Unnester final : public RecordWriter {
 public:
  // `transformer` may be null.
  Unnester(BatchWriter& writer, std::unique_ptr<RecordWriter> transformer)
      : writer_(writer), transformer_(std::move(transformer)) {}

  absl::Status AddJson(std::string_view document) override {
    return writer_.AddDocument(document, transformer_ != nullptr ? *transformer_ : writer_);
  }
  absl::Status SetFieldNames(std::span<const std::string> /*names*/) override {
    return absl::DataLossError("from_document needs nested records, and these are flat");
  }
  absl::Status AddFields(FlatFields::Record /*fields*/, std::string_view /*raw*/) override {
    return SetFieldNames({});
  }
  absl::Status Reject(std::string_view reason, std::string_view raw) override {
    return writer_.RejectEnvelope(reason, raw);
  }
  void Warn(std::string_view message) override { writer_.Warn(message); }

 private:
  BatchWriter& writer_;
  const std::unique_ptr<RecordWriter> transformer_;
};

}  // namespace

std::unique_ptr<RecordWriter> NewReshaper(const PipelineOptions& options, BatchWriter& writer) {
  std::unique_ptr<RecordWriter> first;
  if (options.records.transform) first = std::make_unique<Transformer>(options, writer);
  if (ReadsDocuments(options.records)) first = std::make_unique<Unnester>(writer, std::move(first));
  return first;
}

}  // namespace partingest
