#include "group_reader.h"

#include <arrow/array.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "base/status.h"
#include "row_printer.h"
#include "typed_arrays.h"

namespace partingest::parquet_format {

GroupReader::GroupReader(const PipelineOptions& options, parquet::arrow::FileReader& file,
                         int group, RecordWriter& out)
    : options_(options),
      schema_(*file.parquet_reader()->metadata()->schema()),
      out_(out),
      text_(options.limits.record_size) {
  constexpr int kLanes = 16;
  const int count = schema_.num_columns();
  std::vector<int> first_leaves;
  std::vector<int> leaves;
  for (int leaf = 0; leaf < count; ++leaf) {
    if (leaf == 0 || schema_.GetColumnRoot(leaf) != schema_.GetColumnRoot(leaf - 1)) {
      first_leaves.push_back(leaf);
      if (std::ssize(leaves) * kLanes >= count) AddLane(file, group, std::exchange(leaves, {}));
    }
    leaves.push_back(leaf);
  }
  AddLane(file, group, leaves);

  std::vector<TypedField> offered;
  for (size_t i = 0; i < fields_.size(); ++i) {
    const parquet::ColumnDescriptor& leaf = *schema_.Column(first_leaves.at(i));
    offered.push_back({fields_[i]->name(), KindOfField(*fields_[i]->type(), leaf, options)});
    all_.push_back(i);
  }
  chosen_ = out.OfferFields(offered);
  std::ranges::set_difference(all_, chosen_, std::back_inserter(others_));
}

void GroupReader::AddLane(parquet::arrow::FileReader& file, int group,
                          const std::vector<int>& leaves) {
  Lane& lane = lanes_.emplace_back(Lane{.first_field = fields_.size()});
  PARQUET_ASSIGN_OR_THROW(lane.batches, file.GetRecordBatchReader({group}, leaves));
  const std::shared_ptr<arrow::Schema> schema = lane.batches->schema();
  fields_.insert(fields_.end(), schema->fields().begin(), schema->fields().end());
}

absl::Status GroupReader::Run(int64_t& written) {
  Slice ready{.arrays = arrow::ArrayVector(fields_.size()),
              .storage = std::vector<internal::FieldColumn>(fields_.size()),
              .views = std::vector<ColumnView>(fields_.size())};
  Slice next = ready;
  std::vector<std::exception_ptr> thrown(lanes_.size() + 1);
  for (int64_t first = 0;; std::swap(ready, next)) {
    const int64_t skipped = std::max<int64_t>(written - first, 0);
    absl::Status status;
    std::ranges::fill(next.arrays, nullptr);
    out_.RunSideBySide(thrown.size(), [&](size_t task) {
      try {
        if (task > 0) return Decode(lanes_[task - 1], skipped, next);
        status = Write(ready);
      } catch (...) {
        thrown[task] = std::current_exception();
      }
    });
    PARTINGEST_RETURN_IF_ERROR(status);
    written += static_cast<int64_t>(ready.size);
    for (const std::exception_ptr& exception : thrown) {
      if (exception) std::rethrow_exception(exception);
    }
    const int64_t rows = lanes_.front().rows;
    if (std::ranges::any_of(lanes_, [&](const Lane& lane) { return lane.rows != rows; })) {
      throw parquet::ParquetException("the columns of a row group differ in length");
    }
    if (rows == 0) return absl::OkStatus();
    next.size = static_cast<size_t>(std::max<int64_t>(rows - skipped, 0));
    first += rows;
  }
}

void GroupReader::Decode(Lane& lane, int64_t skipped, Slice& slice) const {
  PARQUET_ASSIGN_OR_THROW(auto batch, lane.batches->Next());
  lane.rows = batch ? batch->num_rows() : 0;
  if (lane.rows <= skipped) return;
  PARQUET_THROW_NOT_OK(batch->Validate());
  if (skipped > 0) batch = batch->Slice(skipped);
  for (int i = 0; i < batch->num_columns(); ++i) {
    const size_t field = lane.first_field + i;
    slice.arrays[field] = batch->column(i);
    if (!std::ranges::binary_search(chosen_, field)) continue;
    slice.views[field] = ViewOfArray(*slice.arrays[field], slice.storage[field]);
  }
}

absl::Status GroupReader::Write(const Slice& slice) {
  if (slice.size == 0) return absl::OkStatus();
  std::vector<Printer> members;
  // Most batches of a flat file need none.
  const auto make_printers = [&] {
    if (!members.empty()) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(members, NewMemberPrinters(fields_, slice.arrays, schema_,
                                                           options_.records.columns, text_));
    return absl::OkStatus();
  };
  const auto print = [&](const std::vector<size_t>& fields, size_t row) {
    text_.Clear();
    text_.Raw("{");
    for (const size_t field : fields) {
      if (field != fields.front()) text_.Raw(",");
      members[field](static_cast<int64_t>(row));
    }
    text_.Raw("}");
  };
  const auto others = [&](size_t row) {
    print(others_, row);
    return text_.text();
  };
  const auto add_whole = [&](size_t row) {
    PARTINGEST_RETURN_IF_ERROR(make_printers());
    print(all_, row);
    return text_.Finish(out_);
  };
  if (!others_.empty()) PARTINGEST_RETURN_IF_ERROR(make_printers());
  std::vector<ColumnView> columns;
  columns.reserve(chosen_.size());
  for (const size_t field : chosen_) columns.push_back(slice.views[field]);
  return out_.AddColumns({slice.size, columns, others, add_whole});
}

}  // namespace partingest::parquet_format
