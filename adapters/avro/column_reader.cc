#include "column_reader.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "value_reader.h"

namespace partingest::avro {
namespace {

ColumnType::Kind KindOfLong(const Type& type, const PipelineOptions& options) {
  if (type.logical == Type::kDate) return ColumnType::kDate;
  if (type.logical == Type::kTimestamp || type.logical == Type::kLocalTimestamp) {
    return internal::CountsInUtc(type.logical == Type::kTimestamp, options) ? ColumnType::kTimestamp
                                                                            : ColumnType::kJson;
  }
  return type.logical == Type::kTime ? ColumnType::kJson : ColumnType::kInt64;
}

ColumnType::Kind KindOfType(const Type& type, const PipelineOptions& options) {
  switch (type.kind) {
    case Type::kBoolean:
      return ColumnType::kBool;
    case Type::kLong:
      return KindOfLong(type, options);
    case Type::kFloat:
    case Type::kDouble:
      return ColumnType::kDouble;
    case Type::kString:
      return ColumnType::kString;
    case Type::kEnum:
      // One byte stands for a symbol, so only RecordText's limit bounds what long ones take.
      return std::ranges::all_of(type.names,
                                 [](const std::string& name) { return name.size() <= 256; })
                 ? ColumnType::kString
                 : ColumnType::kJson;
    case Type::kBytes:
    case Type::kFixed:
      if (type.logical == Type::kUuid) return ColumnType::kString;
      return type.logical == Type::kDecimal ? ColumnType::kDecimal : ColumnType::kJson;
    default:
      return ColumnType::kJson;
  }
}

// A union counts if it only makes one type optional.
ColumnType::Kind KindOfField(const Type& field, const PipelineOptions& options) {
  if (field.kind != Type::kUnion) return KindOfType(field, options);
  const auto is_value = [](const Type* branch) { return branch->kind != Type::kNull; };
  if (std::ranges::count_if(field.children, is_value) != 1) return ColumnType::kJson;
  return KindOfType(**std::ranges::find_if(field.children, is_value), options);
}

}  // namespace

ColumnReader::ColumnReader(const PipelineOptions& options, const Type& root, RecordWriter& out)
    : root_(root), out_(out), text_(options.limits.record_size), cell_(options.limits.record_size) {
  if (root.kind != Type::kRecord) return;
  std::vector<TypedField> offered;
  offered.reserve(root.children.size());
  for (size_t i = 0; i < root.children.size(); ++i) {
    offered.push_back({root.names[i], KindOfField(*root.children[i], options)});
  }
  chosen_ = out.OfferFields(offered);
  columns_.resize(chosen_.size());
}

bool ColumnReader::TryRead(ByteReader& block) {
  if (chosen_.empty() || block.AtEnd()) return false;
  const std::string_view held = block.held();
  ByteReader in(held);
  ValueReader values(in, text_);
  text_.Clear();
  for (size_t field = 0, column = 0; field < root_.children.size(); ++field) {
    if (column < chosen_.size() && chosen_[column] == field) {
      ReadCell(*root_.children[field], in, columns_[column++]);
      continue;
    }
    text_.Raw(field == column ? "{" : ",");
    values.ReadMember(root_, field, 0);
  }
  const bool has_others = chosen_.size() < root_.children.size();
  if (has_others) text_.Raw("}");
  if (!in.ok() || text_.refused()) return false;
  const size_t size = held.size() - in.held().size();
  encoded_.AddText(held.substr(0, size));
  if (has_others) others_.AddText(text_.text().value_or(""));
  block.Skip(size);
  return true;
}

void ColumnReader::ReadCell(const Type& field, ByteReader& in, internal::FieldColumn& column) {
  const Type* const type = field.kind == Type::kUnion ? ReadBranch(field, in) : &field;
  switch (type == nullptr ? Type::kNull : type->kind) {
    case Type::kNull:
      return column.AddNull();
    case Type::kBoolean:
      return column.AddInteger(in.Boolean() ? 1 : 0);
    case Type::kLong:
      return column.AddInteger(type->logical == Type::kTimestamp ||
                                       type->logical == Type::kLocalTimestamp
                                   ? internal::TicksToMicros(in.Long(), type->unit)
                                   : in.Long());
    case Type::kFloat:
      return column.AddDouble(internal::FloatAsWritten(in.Float()));
    case Type::kDouble:
      return column.AddDouble(in.Double());
    case Type::kString:
      return column.AddText(in.Bytes(in.Length()));
    case Type::kEnum:
      return column.AddText(ReadSymbol(*type, in));
    default:
      return ReadSpelled(*type, in, column);
  }
}

// Decimals and UUIDs.
void ColumnReader::ReadSpelled(const Type& type, ByteReader& in, internal::FieldColumn& column) {
  cell_.Clear();
  ValueReader(in, cell_).Read(type, 1);
  if (cell_.refused()) in.Fail("the value is refused");
  column.AddText(cell_.unquoted());
}

bool ColumnReader::full() const {
  constexpr size_t kMostRecords = 1024;
  constexpr size_t kMostBytes = size_t{2} << 20;
  const size_t records = encoded_.words.size();
  // A decimal or a symbol can be far longer than its bytes.
  size_t bytes = encoded_.bytes.size() + others_.bytes.size();
  for (size_t i = 0; records % 16 == 0 && i < columns_.size(); ++i) {
    bytes += columns_[i].bytes.size() + (records * sizeof(int64_t));
  }
  return records >= kMostRecords || bytes >= kMostBytes;
}

absl::Status ColumnReader::Flush() {
  const auto others = [&](size_t record) { return std::optional(others_.view().text(record)); };
  const auto add_whole = [&](size_t record) {
    ByteReader in(encoded_.view().text(record));
    text_.Clear();
    ValueReader(in, text_).ReadRecord(root_);
    return text_.Finish(out_);
  };
  std::vector<ColumnView> views;
  views.reserve(columns_.size());
  for (const internal::FieldColumn& column : columns_) views.push_back(column.view());
  const size_t size = encoded_.words.size();
  absl::Status status =
      size == 0 ? absl::OkStatus() : out_.AddColumns({size, views, others, add_whole});
  for (internal::FieldColumn& column : columns_) column.Clear();
  encoded_.Clear();
  others_.Clear();
  return status;
}

}  // namespace partingest::avro
