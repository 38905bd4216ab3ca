#include "schema.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/status.h"
#include "byte_reader.h"
#include "fmt/format.h"
#include "nlohmann/json.hpp"

namespace partingest::avro {
namespace {

using internal::TimeUnit;
using Json = nlohmann::json;

struct NamedKind {
  std::string_view name;
  Type::Kind kind;
};

constexpr std::array<NamedKind, 8> kPrimitives = {{{"null", Type::kNull},
                                                   {"boolean", Type::kBoolean},
                                                   {"int", Type::kLong},
                                                   {"long", Type::kLong},
                                                   {"float", Type::kFloat},
                                                   {"double", Type::kDouble},
                                                   {"string", Type::kString},
                                                   {"bytes", Type::kBytes}}};

struct TimeType {
  std::string_view name;
  Type::Logical logical;
  TimeUnit unit;
};

constexpr std::array<TimeType, 9> kTimeTypes = {{
    {"date", Type::kDate, TimeUnit::kSeconds},
    {"time-millis", Type::kTime, TimeUnit::kMillis},
    {"time-micros", Type::kTime, TimeUnit::kMicros},
    {"timestamp-millis", Type::kTimestamp, TimeUnit::kMillis},
    {"timestamp-micros", Type::kTimestamp, TimeUnit::kMicros},
    {"timestamp-nanos", Type::kTimestamp, TimeUnit::kNanos},
    {"local-timestamp-millis", Type::kLocalTimestamp, TimeUnit::kMillis},
    {"local-timestamp-micros", Type::kLocalTimestamp, TimeUnit::kMicros},
    {"local-timestamp-nanos", Type::kLocalTimestamp, TimeUnit::kNanos},
}};

// Null if it is absent.
const Json& MemberOf(const Json& object, const char* name) {
  static const Json absent;
  const auto it = object.find(name);
  return it == object.end() ? absent : *it;
}

// Empty if it is no string.
std::string_view TextOf(const Json& value) {
  return value.is_string() ? value.get_ref<const std::string&>() : std::string_view();
}

absl::Status BadSchema(std::string_view reason) {
  return Damaged(fmt::format("its schema has {}", reason));
}

void ApplyLogicalType(const Json& json, Type& type) {
  const std::string_view name = TextOf(MemberOf(json, "logicalType"));
  const auto* const time = std::ranges::find(kTimeTypes, name, &TimeType::name);
  const bool fixed = type.kind == Type::kFixed;
  if (time != kTimeTypes.end() && type.kind == Type::kLong) {
    type.logical = time->logical;
    type.unit = time->unit;
  } else if (name == "uuid" && fixed && type.size == 16) {
    type.logical = Type::kUuid;
  } else if (name == "duration" && fixed && type.size == 12) {
    type.logical = Type::kDuration;
  } else if (name == "decimal" && (fixed || type.kind == Type::kBytes)) {
    const Json& scale = MemberOf(json, "scale");
    if (!scale.is_null() && (!scale.is_number_unsigned() || scale.get<uint64_t>() > INT32_MAX))
      return;
    type.logical = Type::kDecimal;
    type.scale = scale.is_null() ? 0 : scale.get<int64_t>();
  }
}

class SchemaParser {
 public:
  // `space` is the namespace of the nearest named type around `json`.
  absl::StatusOr<const Type*> Parse(const Json& json, std::string_view space, int depth) {
    if (depth > kMaxDepth) return BadSchema("more levels than limits.nesting allows");
    if (json.is_array()) return ParseUnion(json, space, depth);
    const Json& inner = json.is_object() ? MemberOf(json, "type") : json;
    if (inner.is_structured()) return Parse(inner, space, depth + 1);
    const std::string_view name = TextOf(inner);
    if (json.is_object()) {
      if (name == "record" || name == "error") return ParseRecord(json, space, depth);
      if (name == "array") return ParseCollection(Type::kArray, json, space, depth);
      if (name == "map") return ParseCollection(Type::kMap, json, space, depth);
      if (name == "enum") return ParseEnum(json, space);
      if (name == "fixed") return ParseFixed(json, space);
    }
    const auto* const primitive = std::ranges::find(kPrimitives, name, &NamedKind::name);
    if (primitive == kPrimitives.end()) return Find(name, space);
    Type& type = Add(primitive->kind);
    type.takes_no_bytes = type.kind == Type::kNull;
    ApplyLogicalType(json, type);
    return &type;
  }

  Schema Take() { return std::move(types_); }

 private:
  // Names are kept as their namespace and their last part.
  using Name = std::pair<std::string_view, std::string_view>;

  static Name Qualify(std::string_view name, std::string_view space) {
    const size_t dot = name.rfind('.');
    return dot == name.npos ? Name(space, name) : Name(name.substr(0, dot), name.substr(dot + 1));
  }

  Type& Add(Type::Kind kind) { return types_.emplace_back(Type{.kind = kind}); }

  // Returns the type's namespace.
  std::string_view Define(const Type& type, const Json& json, std::string_view space) {
    const Json& own = MemberOf(json, "namespace");
    const Name name =
        Qualify(TextOf(MemberOf(json, "name")), own.is_string() ? TextOf(own) : space);
    named_[name] = &type;
    return name.first;
  }

  absl::StatusOr<const Type*> Find(std::string_view name, std::string_view space) const {
    auto it = named_.find(Qualify(name, space));
    if (it == named_.end()) it = named_.find(Qualify(name, ""));
    if (it != named_.end() && !name.empty()) return it->second;
    return BadSchema("the unknown type " + QuoteName(name));
  }

  absl::StatusOr<const Type*> ParseUnion(const Json& json, std::string_view space, int depth) {
    Type& type = Add(Type::kUnion);
    for (const Json& branch : json) {
      PARTINGEST_ASSIGN_OR_RETURN(type.children.emplace_back(), Parse(branch, space, depth + 1));
    }
    return &type;
  }

  absl::StatusOr<const Type*> ParseCollection(Type::Kind kind, const Json& json,
                                              std::string_view space, int depth) {
    Type& type = Add(kind);
    const Json& items = MemberOf(json, kind == Type::kArray ? "items" : "values");
    PARTINGEST_ASSIGN_OR_RETURN(type.children.emplace_back(), Parse(items, space, depth + 1));
    return &type;
  }

  absl::StatusOr<const Type*> ParseRecord(const Json& json, std::string_view space, int depth) {
    Type& type = Add(Type::kRecord);
    space = Define(type, json, space);
    const Json& fields = MemberOf(json, "fields");
    if (!fields.is_array()) return BadSchema("a record without fields");
    for (const Json& field : fields) {
      const Json& name = MemberOf(field, "name");
      if (!name.is_string()) return BadSchema("a field without a name");
      type.names.emplace_back(TextOf(name));
      const Json& id = MemberOf(field, "field-id");
      type.field_ids.push_back(id.is_number_integer() ? id.get<int64_t>() : -1);
      type.labels.push_back(internal::RecordText::Quote(TextOf(name)) + ':');
      PARTINGEST_ASSIGN_OR_RETURN(type.children.emplace_back(),
                                  Parse(MemberOf(field, "type"), space, depth + 1));
    }
    type.takes_no_bytes = std::ranges::all_of(type.children, &Type::takes_no_bytes);
    return &type;
  }

  absl::StatusOr<const Type*> ParseEnum(const Json& json, std::string_view space) {
    Type& type = Add(Type::kEnum);
    Define(type, json, space);
    const Json& symbols = MemberOf(json, "symbols");
    if (!symbols.is_array()) return BadSchema("an enum without symbols");
    for (const Json& symbol : symbols) {
      if (!symbol.is_string()) return BadSchema("an enum symbol that is no string");
      type.names.emplace_back(TextOf(symbol));
    }
    return &type;
  }

  absl::StatusOr<const Type*> ParseFixed(const Json& json, std::string_view space) {
    Type& type = Add(Type::kFixed);
    Define(type, json, space);
    const Json& size = MemberOf(json, "size");
    if (!size.is_number_unsigned()) return BadSchema("a fixed without a size");
    type.size = size.get<uint64_t>();
    type.takes_no_bytes = type.size == 0;
    ApplyLogicalType(json, type);
    return &type;
  }

  Schema types_;
  std::map<Name, const Type*> named_;
};

}  // namespace

absl::StatusOr<Schema> ParseSchema(std::string_view json) {
  const Json document =
      Json::parse(json, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (document.is_discarded()) return Damaged("its schema is missing or is not JSON");
  SchemaParser parser;
  PARTINGEST_RETURN_IF_ERROR(parser.Parse(document, "", 0).status());
  return parser.Take();
}

}  // namespace partingest::avro
