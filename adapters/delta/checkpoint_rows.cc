#include "checkpoint_rows.h"

#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/exception.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"

namespace partingest::delta {
namespace {

// A field of an action. Maps and lists hold text.
struct ActionField {
  enum Shape { kText, kInt32, kInt64, kBool, kMap, kList };

  std::string_view kind;
  std::string_view name;
  Shape shape = kText;
  // The struct between the two, if there is one.
  std::string_view within;
};

// Each kind's first field is one that it always has.
constexpr auto kActionFields = std::to_array<ActionField>({
    {"txn", "appId"},
    {"txn", "version", ActionField::kInt64},
    {"txn", "lastUpdated", ActionField::kInt64},
    {"add", "path"},
    {"add", "partitionValues", ActionField::kMap},
    {"add", "size", ActionField::kInt64},
    {"add", "modificationTime", ActionField::kInt64},
    {"add", "dataChange", ActionField::kBool},
    {"add", "tags", ActionField::kMap},
    {"add", "stats"},
    {"add", "storageType", ActionField::kText, "deletionVector"},
    {"add", "pathOrInlineDv", ActionField::kText, "deletionVector"},
    {"add", "offset", ActionField::kInt32, "deletionVector"},
    {"add", "sizeInBytes", ActionField::kInt32, "deletionVector"},
    {"add", "cardinality", ActionField::kInt64, "deletionVector"},
    {"remove", "path"},
    {"remove", "deletionTimestamp", ActionField::kInt64},
    {"remove", "dataChange", ActionField::kBool},
    {"remove", "extendedFileMetadata", ActionField::kBool},
    {"remove", "partitionValues", ActionField::kMap},
    {"remove", "size", ActionField::kInt64},
    {"remove", "storageType", ActionField::kText, "deletionVector"},
    {"remove", "pathOrInlineDv", ActionField::kText, "deletionVector"},
    {"remove", "offset", ActionField::kInt32, "deletionVector"},
    {"remove", "sizeInBytes", ActionField::kInt32, "deletionVector"},
    {"remove", "cardinality", ActionField::kInt64, "deletionVector"},
    {"metaData", "id"},
    {"metaData", "name"},
    {"metaData", "description"},
    {"metaData", "provider", ActionField::kText, "format"},
    {"metaData", "options", ActionField::kMap, "format"},
    {"metaData", "schemaString"},
    {"metaData", "partitionColumns", ActionField::kList},
    {"metaData", "configuration", ActionField::kMap},
    {"metaData", "createdTime", ActionField::kInt64},
    {"protocol", "minReaderVersion", ActionField::kInt32},
    {"protocol", "minWriterVersion", ActionField::kInt32},
    {"protocol", "readerFeatures", ActionField::kList},
    {"protocol", "writerFeatures", ActionField::kList},
});

using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using parquet::schema::PrimitiveNode;

NodePtr TextNode(const std::string& name, Repetition::type repetition = Repetition::OPTIONAL) {
  return PrimitiveNode::Make(name, repetition, parquet::LogicalType::String(),
                             parquet::Type::BYTE_ARRAY);
}

NodePtr NodeOf(const ActionField& field) {
  const std::string name(field.name);
  switch (field.shape) {
    case ActionField::kInt32:
      return PrimitiveNode::Make(name, Repetition::OPTIONAL, parquet::Type::INT32);
    case ActionField::kInt64:
      return PrimitiveNode::Make(name, Repetition::OPTIONAL, parquet::Type::INT64);
    case ActionField::kBool:
      return PrimitiveNode::Make(name, Repetition::OPTIONAL, parquet::Type::BOOLEAN);
    case ActionField::kMap:
      return GroupNode::Make(
          name, Repetition::OPTIONAL,
          {GroupNode::Make("key_value", Repetition::REPEATED,
                           {TextNode("key", Repetition::REQUIRED), TextNode("value")})},
          parquet::LogicalType::Map());
    case ActionField::kList:
      return GroupNode::Make(name, Repetition::OPTIONAL,
                             {GroupNode::Make("list", Repetition::REPEATED, {TextNode("element")})},
                             parquet::LogicalType::List());
    case ActionField::kText:
      break;
  }
  return TextNode(name);
}

// One leaf column's levels and values. It borrows their text.
class LeafWriter {
 public:
  // `keys` chooses between a map's two leaves.
  void AddRow(const Json& action, const ActionField& field, bool keys) {
    const Json* value = &action;
    int depth = 0;
    for (const std::string_view name : {field.kind, field.within, field.name}) {
      if (name.empty()) continue;
      value = &Member(*value, name);
      if (value->is_null()) return AddLevel(depth, 0);
      ++depth;
    }
    if (field.shape < ActionField::kMap) return AddValue(*value, depth, 0);
    if (value->empty()) return AddLevel(depth, 0);
    for (auto entry = value->begin(); entry != value->end(); ++entry) {
      const int repetition = entry == value->begin() ? 0 : 1;
      if (keys) {
        AddLevel(depth + 1, repetition);
        texts_.emplace_back(entry.key());
      } else if (entry->is_string()) {
        AddValue(*entry, depth + 2, repetition);
      } else {
        AddLevel(depth + 1, repetition);
      }
    }
  }

  void WriteTo(parquet::ColumnWriter& column) const {
    if (column.type() == parquet::Type::BYTE_ARRAY) {
      Write<parquet::ByteArrayWriter>(column, texts_);
    } else if (column.type() == parquet::Type::INT64) {
      Write<parquet::Int64Writer>(column, numbers_);
    } else if (column.type() == parquet::Type::INT32) {
      Write<parquet::Int32Writer>(column, numbers_);
    } else {
      Write<parquet::BoolWriter>(column, numbers_);
    }
  }

 private:
  void AddLevel(int definition, int repetition) {
    definitions_.push_back(static_cast<int16_t>(definition));
    repetitions_.push_back(static_cast<int16_t>(repetition));
    ++levels_;
  }

  void AddValue(const Json& value, int definition, int repetition) {
    AddLevel(definition, repetition);
    if (value.is_string()) {
      texts_.emplace_back(value.get_ref<const std::string&>());
    } else {
      numbers_.push_back(value.is_boolean() ? int64_t{value.get<bool>()} : value.get<int64_t>());
    }
  }

  template <typename Writer, typename Held>
  void Write(parquet::ColumnWriter& column, const std::vector<Held>& held) const {
    using T = Writer::T;
    const auto values = std::make_unique<T[]>(levels_);
    for (size_t i = 0; i < held.size(); ++i) values[i] = static_cast<T>(held[i]);
    static_cast<Writer&>(column).WriteBatch(levels_, definitions_.data(), repetitions_.data(),
                                            values.get());
  }

  int64_t levels_ = 0;
  std::vector<int16_t> definitions_;
  std::vector<int16_t> repetitions_;
  std::vector<parquet::ByteArray> texts_;
  std::vector<int64_t> numbers_;
};

// Walks one leaf column, whatever its writer made optional.
class LeafCursor {
 public:
  explicit LeafCursor(std::shared_ptr<parquet::ColumnReader> column) : column_(std::move(column)) {}

  // The next entry, which is null if it or anything around it is.
  Json Next() {
    if (!Fill()) throw parquet::ParquetException("a column ends early");
    return std::move(values_[next_++]);
  }

  // Whether that entry is in the same row as the last.
  bool RowGoesOn() { return Fill() && repetitions_[next_] != 0; }

 private:
  static constexpr int64_t kBatch = 256;

  bool Fill() {
    if (next_ < values_.size()) return true;
    next_ = 0;
    values_.clear();
    switch (column_->type()) {
      case parquet::Type::BYTE_ARRAY:
        return Read<parquet::ByteArrayReader>();
      case parquet::Type::INT64:
        return Read<parquet::Int64Reader>();
      case parquet::Type::INT32:
        return Read<parquet::Int32Reader>();
      case parquet::Type::BOOLEAN:
        return Read<parquet::BoolReader>();
      default:
        throw parquet::ParquetException("a column has an unexpected type");
    }
  }

  template <typename Reader>
  bool Read() {
    std::array<typename Reader::T, kBatch> values;
    std::array<int16_t, kBatch> definitions = {};
    int64_t count = 0;
    values_.resize(static_cast<Reader&>(*column_).ReadBatch(
        kBatch, definitions.data(), repetitions_.data(), values.data(), &count));
    for (size_t i = 0, next = 0; i < values_.size(); ++i) {
      if (definitions[i] != column_->descr()->max_definition_level()) continue;
      if constexpr (std::is_same_v<Reader, parquet::ByteArrayReader>) {
        values_[i] = std::string_view(values[next++]);
      } else {
        values_[i] = values[next++];
      }
    }
    return !values_.empty();
  }

  std::shared_ptr<parquet::ColumnReader> column_;
  std::array<int16_t, kBatch> repetitions_ = {};
  std::vector<Json> values_;
  size_t next_ = 0;
};

// One row of a field, from its one leaf or a map's two.
Json NextValue(const ActionField& field, std::span<LeafCursor> leaves) {
  if (field.shape < ActionField::kMap) return leaves[0].Next();
  Json all;
  do {
    Json first = leaves[0].Next();
    if (field.shape == ActionField::kList) {
      if (!first.is_null()) all.push_back(std::move(first));
    } else if (Json second = leaves[1].Next(); first.is_string()) {
      all[first.get_ref<const std::string&>()] = std::move(second);
    }
  } while (leaves[0].RowGoesOn());
  return all;
}

// Writers disagree on the names inside a map or a list.
std::vector<int> LeavesOf(const ActionField& field, const parquet::SchemaDescriptor& schema) {
  std::string prefix = std::string(field.kind) + '.';
  if (!field.within.empty()) prefix.append(field.within).push_back('.');
  prefix.append(field.name).push_back('.');
  std::vector<int> leaves;
  for (int i = 0; i < schema.num_columns(); ++i) {
    if (schema.GetColumnRoot(i)->name() != field.kind) continue;
    if ((schema.Column(i)->path()->ToDotString() + '.').starts_with(prefix)) leaves.push_back(i);
  }
  return leaves;
}

size_t LeafCount(const ActionField& field) { return field.shape == ActionField::kMap ? 2 : 1; }

}  // namespace

std::shared_ptr<GroupNode> CheckpointSchema() {
  NodeVector kinds;
  NodeVector fields;
  NodeVector inner;
  for (size_t i = 0; i < kActionFields.size(); ++i) {
    const ActionField& field = kActionFields[i];
    const ActionField next = i + 1 < kActionFields.size() ? kActionFields[i + 1] : ActionField();
    (field.within.empty() ? fields : inner).push_back(NodeOf(field));
    if (!inner.empty() && next.within != field.within) {
      fields.push_back(GroupNode::Make(std::string(field.within), Repetition::OPTIONAL,
                                       std::exchange(inner, {})));
    }
    if (next.kind != field.kind) {
      kinds.push_back(GroupNode::Make(std::string(field.kind), Repetition::OPTIONAL,
                                      std::exchange(fields, {})));
    }
  }
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("schema", Repetition::REQUIRED, kinds));
}

void WriteActions(std::span<const Json> actions, parquet::RowGroupWriter& group) {
  for (const ActionField& field : kActionFields) {
    for (size_t left = LeafCount(field); left > 0; --left) {
      LeafWriter leaf;
      for (const Json& action : actions) leaf.AddRow(action, field, /*keys=*/left == 2);
      leaf.WriteTo(*group.NextColumn());
    }
  }
}

absl::Status ReadActions(ParquetInput& input, int group, std::string_view kind,
                         absl::FunctionRef<absl::Status(Json&)> visit) {
  std::vector<const ActionField*> fields;
  std::vector<int> leaves;
  for (const ActionField& field : kActionFields) {
    if (field.kind != kind) continue;
    const std::vector<int> found = LeavesOf(field, *input.metadata().schema());
    if (found.size() != LeafCount(field)) continue;
    fields.push_back(&field);
    leaves.insert(leaves.end(), found.begin(), found.end());
  }
  return input.ReadGroup(group, leaves, [&](parquet::RowGroupReader& reader) -> absl::Status {
    std::vector<LeafCursor> cursors;
    cursors.reserve(leaves.size());
    for (const int leaf : leaves) cursors.emplace_back(reader.Column(leaf));
    for (int64_t row = reader.metadata()->num_rows(); row > 0; --row) {
      Json body;
      std::span<LeafCursor> rest = cursors;
      for (const ActionField* field : fields) {
        Json value = NextValue(*field, rest);
        rest = rest.subspan(LeafCount(*field));
        if (value.is_null() && field->shape == ActionField::kMap && body.is_object()) {
          value = Json::object();
        }
        if (value.is_null() || (body.is_null() && field != fields.front())) continue;
        (field->within.empty() ? body : body[field->within])[field->name] = std::move(value);
      }
      if (!body.is_null()) PARTINGEST_RETURN_IF_ERROR(visit(body));
    }
    return absl::OkStatus();
  });
}

}  // namespace partingest::delta
