#include "python/native/arrow_batch.h"

#include <array>
#include <cstring>
#include <deque>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "partingest/sink_rules.h"

namespace partingest::python {
namespace {

std::vector<Column> WithSystemColumns(std::span<const Column> declared) {
  std::vector<Column> all(declared.begin(), declared.end());
  for (const auto& [name, kind] : kSystemColumns) all.push_back({std::string(name), {kind}});
  return all;
}

std::string ArrowFormat(const ColumnType& type) {
  switch (type.kind) {
    case ColumnType::kString:
    case ColumnType::kJson:
      return "u";
    case ColumnType::kInt64:
      return "l";
    case ColumnType::kDouble:
      return "g";
    case ColumnType::kDecimal:
      return absl::StrCat("d:", type.precision, ",", type.scale);
    case ColumnType::kBool:
      return "b";
    case ColumnType::kTimestamp:
      return "tsu:UTC";
    case ColumnType::kDate:
      return "tdD";
  }
  return "";
}

// A decimal's text has exactly `scale` digits after the point, so its digits are Arrow's integer.
absl::int128 Unscaled(std::string_view decimal) {
  absl::int128 number = 0;
  for (const char c : decimal) {
    if (c >= '0' && c <= '9') number = number * 10 + (c - '0');
  }
  return decimal.starts_with('-') ? -number : number;
}

// The `release` of a struct whose `private_data` is a Holder.
template <typename Holder, typename Struct>
void ReleaseHolder(Struct* exported) {
  delete static_cast<Holder*>(exported->private_data);
  exported->release = nullptr;
}

template <typename Struct>
struct Children {
  Struct* Add() { return pointers.emplace_back(&owned.emplace_back().value); }

  std::deque<Owned<Struct>> owned;
  std::vector<Struct*> pointers;
};

struct SchemaHolder {
  std::string format;
  std::string name;
  Children<ArrowSchema> children;
};

void ExportField(std::unique_ptr<SchemaHolder> field, int64_t flags, ArrowSchema* out) {
  *out = {.format = field->format.c_str(),
          .name = field->name.c_str(),
          .flags = flags,
          .n_children = std::ssize(field->children.pointers),
          .children = field->children.pointers.data(),
          .release = ReleaseHolder<SchemaHolder>};
  out->private_data = field.release();
}

struct BatchHolder {
  const void* no_validity = nullptr;
  Children<ArrowArray> children;
};

}  // namespace

class ArrowColumn {
 public:
  explicit ArrowColumn(ColumnType::Kind kind) : kind_(kind) {
    // Some consumers refuse a null buffer, even an empty one.
    text_.reserve(1);
    if (is_text()) Fill<int32_t>(1, [](size_t) { return 0; });
  }

  void Add(const ColumnView& from, size_t rows) {
    if (std::memchr(from.valid, 0, rows) != nullptr) {
      validity_.resize((rows_ + rows + 7) / 8, 0xFF);
      for (size_t i = 0; i < rows; ++i) {
        if (!from.is_null(i)) continue;
        validity_[(rows_ + i) / 8] &= ~(1U << (rows_ + i) % 8);
        ++nulls_;
      }
    }
    if (is_text()) {
      Fill<int32_t>(rows, [&, base = text_.size()](size_t i) { return base + from.words[i]; });
      text_.insert(text_.end(), from.bytes, from.bytes + from.words[rows - 1]);
    } else if (kind_ == ColumnType::kDecimal) {
      Fill<absl::int128>(rows, [&](size_t i) { return Unscaled(from.text(i)); });
    } else if (kind_ == ColumnType::kDate) {
      Fill<int32_t>(rows, [&](size_t i) { return from.words[i]; });
    } else if (kind_ == ColumnType::kBool) {
      values_.resize((rows_ + rows + 7) / 8);
      for (size_t i = 0; i < rows; ++i) {
        if (from.words[i] != 0) values_[(rows_ + i) / 8] |= 1U << (rows_ + i) % 8;
      }
    } else {
      Fill<int64_t>(rows, [&](size_t i) { return from.words[i]; });
    }
    rows_ += rows;
  }

  void Add(const int64_t* numbers, size_t rows) {
    Fill<int64_t>(rows, [&](size_t i) { return numbers[i]; });
    rows_ += rows;
  }

  void Repeat(int64_t number, size_t rows) {
    Fill<int64_t>(rows, [&](size_t) { return number; });
    rows_ += rows;
  }

  void Repeat(std::string_view text, size_t rows) {
    Fill<int32_t>(rows, [&](size_t) {
      text_.insert(text_.end(), text.begin(), text.end());
      return text_.size();
    });
    rows_ += rows;
  }

  size_t bytes() const { return values_.size() + text_.size(); }
  bool overflowed() const { return text_.size() > std::numeric_limits<int32_t>::max(); }

  // The same kind, empty, and with room for a little more than this holds.
  std::unique_ptr<ArrowColumn> Successor() const {
    auto next = std::make_unique<ArrowColumn>(kind_);
    next->values_.reserve(values_.size() + values_.size() / 8);
    next->text_.reserve(text_.size() + text_.size() / 8);
    return next;
  }

  static void Export(std::unique_ptr<ArrowColumn> column, ArrowArray* out) {
    const bool has_nulls = column->nulls_ > 0;
    if (has_nulls) column->validity_.resize((column->rows_ + 7) / 8, 0xFF);
    column->buffers_ = {has_nulls ? column->validity_.data() : nullptr, column->values_.data(),
                        column->text_.data()};
    *out = {.length = static_cast<int64_t>(column->rows_),
            .null_count = column->nulls_,
            .n_buffers = column->is_text() ? 3 : 2,
            .buffers = column->buffers_.data(),
            .release = ReleaseHolder<ArrowColumn>};
    out->private_data = column.release();
  }

 private:
  bool is_text() const { return kind_ == ColumnType::kString || kind_ == ColumnType::kJson; }

  template <typename T, typename ValueOf>
  void Fill(size_t rows, ValueOf value_of) {
    values_.resize(values_.size() + rows * sizeof(T));
    uint8_t* const to = values_.data() + values_.size() - rows * sizeof(T);
    for (size_t i = 0; i < rows; ++i) {
      const auto value = static_cast<T>(value_of(i));
      std::memcpy(to + i * sizeof(T), &value, sizeof(T));
    }
  }

  const ColumnType::Kind kind_;
  size_t rows_ = 0;
  int64_t nulls_ = 0;
  // It stops after the last batch that had a null.
  std::vector<uint8_t> validity_;
  // For text, the offsets into `text_`.
  std::vector<uint8_t> values_;
  std::vector<char> text_;
  std::array<const void*, 3> buffers_ = {};
};

void ExportSchema(std::span<const Column> declared, ArrowSchema* out) {
  auto schema = std::make_unique<SchemaHolder>("+s");
  for (const Column& column : WithSystemColumns(declared)) {
    ExportField(std::make_unique<SchemaHolder>(ArrowFormat(column.type), column.name),
                kArrowNullable, schema->children.Add());
  }
  ExportField(std::move(schema), 0, out);
}

ArrowBatchBuilder::ArrowBatchBuilder(const Change& change) : change_(change) {
  for (const Column& column : WithSystemColumns(change.table.columns)) {
    columns_.push_back(std::make_unique<ArrowColumn>(column.type.kind));
  }
}

ArrowBatchBuilder::~ArrowBatchBuilder() = default;

absl::Status ArrowBatchBuilder::Add(const Batch& batch) {
  const size_t rows = batch.size;
  if (rows == 0) return absl::OkStatus();
  const ChangedObject& object = change_.objects[batch.object];
  auto column = columns_.begin();
  const auto next = [&]() -> ArrowColumn& { return **column++; };
  for (const ColumnView& declared : batch.columns) next().Add(declared, rows);
  static_assert(kSystemColumns.size() == 10, "each has a line here, in their order");
  next().Add(batch.id, rows);
  next().Add(batch.time, rows);
  next().Repeat(change_.source, rows);
  next().Repeat(change_.partition, rows);
  next().Repeat(object.key, rows);
  next().Repeat(object.version, rows);
  next().Add(batch.numbers, rows);
  next().Add(batch.rest, rows);
  next().Repeat(absl::ToUnixMicros(object.rank_time), rows);
  next().Repeat(change_.commit, rows);
  rows_ += rows;
  for (const auto& filled : columns_) {
    if (!filled->overflowed()) continue;
    return absl::OutOfRangeError(object.key + ": a record is too large for an Arrow string");
  }
  return absl::OkStatus();
}

size_t ArrowBatchBuilder::bytes() const {
  size_t total = 0;
  for (const auto& column : columns_) total += column->bytes();
  return total;
}

void ArrowBatchBuilder::Export(ArrowArray* out) {
  auto batch = std::make_unique<BatchHolder>();
  for (std::unique_ptr<ArrowColumn>& column : columns_) {
    ArrowArray* const child = batch->children.Add();
    ArrowColumn::Export(std::exchange(column, column->Successor()), child);
  }
  *out = {.length = static_cast<int64_t>(std::exchange(rows_, 0)),
          .n_buffers = 1,
          .n_children = std::ssize(batch->children.pointers),
          .buffers = &batch->no_validity,
          .children = batch->children.pointers.data(),
          .release = ReleaseHolder<BatchHolder>};
  out->private_data = batch.release();
}

}  // namespace partingest::python
