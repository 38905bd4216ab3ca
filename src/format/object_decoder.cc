#include "format/object_decoder.h"

#include "absl/time/time.h"
#include "base/status.h"
#include "fmt/format.h"
#include "format/batch_writer.h"
#include "format/record_reader.h"
#include "format/reshaping.h"

namespace partingest {
namespace {

class TypedDecoder final : public ObjectDecoder, private DecodeTarget {
 public:
  TypedDecoder(RecordReader reader, const PipelineOptions& options, const TableRules& rules,
               absl::TimeZone zone, SpareThreads spare)
      : reader_(std::move(reader)),
        writer_(options, rules, zone, std::move(spare)),
        reshaper_(NewReshaper(options, writer_)) {}

  absl::StatusOr<DecodeCounts> Decode(
      StoredBytes& bytes, std::span<const std::pair<std::string, std::string>> key_fields,
      DecodeTarget& target) override {
    target_ = &target;
    writer_.Start(key_fields, *this);
    PARTINGEST_RETURN_IF_ERROR(reader_.Read(bytes, reshaper_ != nullptr ? *reshaper_ : writer_));
    return writer_.Finish();
  }

 private:
  absl::Status Add(const Batch& batch) override { return target_->Add(batch); }

  absl::Status Reject(int64_t row, std::string_view reason, std::string_view raw) override {
    const std::string member = reader_.members().label();
    if (member.empty()) return target_->Reject(row, reason, raw);
    return target_->Reject(row, fmt::format("{}: {}", member, reason), raw);
  }

  DecodeTarget* target_ = nullptr;
  RecordReader reader_;
  BatchWriter writer_;
  const std::unique_ptr<RecordWriter> reshaper_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ObjectDecoder>> ObjectDecoder::Create(
    const PipelineOptions& options, std::span<const Format> formats, const TableRules* rules,
    SpareThreads spare) {
  RecordReader reader(options, formats);
  PARTINGEST_RETURN_IF_ERROR(reader.CheckFormat());
  absl::TimeZone zone;
  if (!absl::LoadTimeZone(options.source.timezone, &zone)) {
    return absl::InvalidArgumentError(
        fmt::format("source.timezone \"{}\" is unknown", options.source.timezone));
  }
  static const TableRules kNone;
  return std::make_unique<TypedDecoder>(std::move(reader), options,
                                        rules != nullptr ? *rules : kNone, zone, std::move(spare));
}

}  // namespace partingest
