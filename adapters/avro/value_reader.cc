#include "value_reader.h"

#include <cstddef>

#include "fmt/format.h"

namespace partingest::avro {

const Type* ReadBranch(const Type& type, ByteReader& in) {
  const uint64_t index = in.Length();
  if (index < type.children.size()) return type.children[index];
  in.Fail("a union has no such branch");
  return nullptr;
}

std::string_view ReadSymbol(const Type& type, ByteReader& in) {
  const uint64_t index = in.Length();
  if (index < type.names.size()) return type.names[index];
  in.Fail("an enum has no such symbol");
  return "";
}

void ValueReader::ReadRecord(const Type& root) {
  const Type* const type = root.kind == Type::kUnion ? ReadBranch(root, in_) : &root;
  if (type == nullptr) return;
  const bool bare = type->kind != Type::kRecord && type->kind != Type::kMap;
  if (bare) out_.Raw("{\"value\":");
  Read(*type, 0);
  if (bare) out_.Raw("}");
}

void ValueReader::Read(const Type& type, int depth) {
  if (!in_.ok() || (type.takes_no_bytes && out_.refused())) return;
  if (depth > kMaxDepth) return in_.Fail("a record has more levels than limits.nesting allows");
  switch (type.kind) {
    case Type::kNull:
      return out_.Raw("null");
    case Type::kBoolean:
      return out_.Bool(in_.Boolean());
    case Type::kLong:
      return ReadLong(type);
    case Type::kFloat:
      return out_.Float(in_.Float());
    case Type::kDouble:
      return out_.Double(in_.Double());
    case Type::kString:
      return ReadString();
    case Type::kBytes:
      return ReadBytes(type, in_.Length());
    case Type::kFixed:
      return ReadBytes(type, type.size);
    case Type::kEnum:
      return out_.String(ReadSymbol(type, in_));
    case Type::kArray:
    case Type::kMap:
      return ReadItems(type, depth);
    case Type::kRecord:
      return ReadFields(type, depth);
    case Type::kUnion:
      if (const Type* const branch = ReadBranch(type, in_)) Read(*branch, depth + 1);
  }
}

void ValueReader::ReadLong(const Type& type) {
  const int64_t value = in_.Long();
  switch (type.logical) {
    case Type::kDate:
      return value == static_cast<int32_t>(value) ? out_.Date(value) : out_.Int(value);
    case Type::kTime:
      return out_.TimeOfDay(value, type.unit);
    case Type::kTimestamp:
    case Type::kLocalTimestamp:
      return out_.Timestamp(value, type.unit, /*utc=*/type.logical == Type::kTimestamp);
    default:
      return out_.Int(value);
  }
}

void ValueReader::ReadBytes(const Type& type, uint64_t size) {
  if (!out_.Admit(size)) return in_.Skip(size);
  const std::string_view bytes = in_.Bytes(size);
  if (!in_.ok()) return;
  switch (type.logical) {
    case Type::kDecimal:
      return out_.Decimal(bytes, type.scale);
    case Type::kUuid:
      return out_.Uuid(bytes);
    case Type::kDuration: {
      const auto part = [&](size_t i) { return LittleEndian<uint32_t>(bytes.substr(4 * i, 4)); };
      return out_.Raw(
          fmt::format(R"({{"months":{},"days":{},"milliseconds":{}}})", part(0), part(1), part(2)));
    }
    default:
      return out_.Binary(bytes);
  }
}

void ValueReader::ReadString() {
  const uint64_t size = in_.Length();
  if (!out_.Admit(size)) return in_.Skip(size);
  out_.String(in_.Bytes(size));
}

void ValueReader::ReadMember(const Type& record, size_t field, int depth) {
  out_.Raw(record.labels[field]);
  Read(*record.children[field], depth + 1);
}

void ValueReader::ReadFields(const Type& type, int depth) {
  out_.Raw("{");
  for (size_t i = 0; i < type.children.size(); ++i) {
    if (i > 0) out_.Raw(",");
    ReadMember(type, i, depth);
  }
  out_.Raw("}");
}

void ValueReader::ReadItems(const Type& type, int depth) {
  const bool map = type.kind == Type::kMap;
  const Type& item = *type.children.front();
  out_.Raw(map ? "{" : "[");
  std::string_view separator;
  while (uint64_t count = in_.ItemCount()) {
    // Each item takes a byte of text at least, so a wild count refuses the record at once.
    out_.Admit(count);
    for (; count > 0 && in_.ok(); --count) {
      if (!map && item.takes_no_bytes && out_.refused()) break;
      out_.Raw(separator);
      separator = ",";
      if (map) {
        ReadString();
        out_.Raw(":");
      }
      Read(item, depth + 1);
    }
  }
  out_.Raw(map ? "}" : "]");
}

}  // namespace partingest::avro
