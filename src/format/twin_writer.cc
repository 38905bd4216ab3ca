#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "format/batch_writer.h"

namespace partingest {

// Its own writer never flushes, so the rows of all runs stay in that one's batch.
class BatchWriter::Twin final : public TwinWriter, private DecodeTarget {
 public:
  explicit Twin(BatchWriter& first)
      : first_(first), writer_(first.options_, first.rules_, first.zone_, {}) {
    writer_.full_batch_ = SIZE_MAX;
    writer_.Start(first.key_fields_, *this);
  }

  TryingWriter& writer() override { return writer_; }
  size_t held_bytes() const override { return writer_.batch_bytes_ + reject_bytes_; }

  void EndRun() override {
    runs_.push_back({.end_row = writer_.batch_.numbers.size(),
                     .rejects = std::exchange(rejects_, {}),
                     .counts = writer_.TakeCounts(),
                     .envelope_problem = std::exchange(writer_.envelope_problem_, {})});
  }

  absl::Status HandOver(size_t index) override {
    const Run& run = runs_[index];
    const int64_t before = first_.counts_.records;
    for (const Rejected& reject : run.rejects) {
      PARTINGEST_RETURN_IF_ERROR(
          first_.target_->Reject(before + reject.row, reject.reason, reject.raw));
    }
    AddCounts(run.counts);
    if (first_.envelope_problem_.empty()) first_.envelope_problem_ = run.envelope_problem;
    AddRows(index == 0 ? 0 : runs_[index - 1].end_row, run.end_row, before);
    return first_.FlushIfFull();
  }

  void Clear() override {
    runs_.clear();
    writer_.batch_.Clear();
    writer_.batch_bytes_ = 0;
    reject_bytes_ = 0;
  }

 private:
  struct Rejected {
    int64_t row = 0;
    std::string reason;
    std::string raw;
  };

  // Its records are numbered from 1.
  struct Run {
    size_t end_row = 0;
    std::vector<Rejected> rejects;
    DecodeCounts counts;
    std::string envelope_problem;
  };

  absl::Status Add(const Batch& /*batch*/) override {
    return absl::InternalError("a twin writer flushed its batch");
  }

  absl::Status Reject(int64_t row, std::string_view reason, std::string_view raw) override {
    rejects_.push_back({.row = row, .reason = std::string(reason), .raw = std::string(raw)});
    reject_bytes_ += sizeof(Rejected) + reason.size() + raw.size();
    return absl::OkStatus();
  }

  void AddCounts(const DecodeCounts& counts) {
    DecodeCounts& sum = first_.counts_;
    sum.records += counts.records;
    sum.rejects += counts.rejects;
    sum.filtered += counts.filtered;
    sum.erased += counts.erased;
    sum.rescued += counts.rescued;
    for (const auto& [name, records] : counts.undeclared_fields) {
      first_.fields_.CountUndeclared(name, records);
    }
    for (const std::string& warning : counts.warnings) first_.Warn(warning);
    first_.fields_.census().Merge(*counts.fields);
  }

  void AddRows(size_t begin, size_t end, int64_t before) {
    const Batch from = writer_.batch_.View();
    BatchBuilder& to = first_.batch_;
    for (size_t row = begin; row < end; ++row) to.numbers.push_back(before + from.numbers[row]);
    const auto add = [&](ColumnBuilder& column, const ColumnView& view, bool text) {
      const size_t held = column.text_size();
      column.AddRows(view, begin, end, text);
      first_.batch_bytes_ += column.text_size() - held + ((end - begin) * RowBuilder::kCellSize);
    };
    add(to.id, from.id, true);
    add(to.time, from.time, false);
    add(to.rest, from.rest, true);
    for (size_t i = 0; i < to.columns.size(); ++i) {
      add(to.columns[i], from.columns[i], HoldsText(first_.options_.records.columns[i].type));
    }
  }

  BatchWriter& first_;
  BatchWriter writer_;
  std::vector<Run> runs_;
  // Since the last run.
  std::vector<Rejected> rejects_;
  size_t reject_bytes_ = 0;
};

std::unique_ptr<TwinWriter> BatchWriter::NewTwin() { return std::make_unique<Twin>(*this); }

}  // namespace partingest
