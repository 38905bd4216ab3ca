#include "fields_by_id.h"

#include "base/status.h"
#include "codec.h"
#include "header.h"
#include "schema.h"
#include "value_reader.h"

namespace partingest::avro {
namespace {

constexpr uint64_t kLongestLeaf = uint64_t{16} << 20;
constexpr int kDeepestLeaf = 32;

void VisitLeaves(const Type& type, int64_t id, int depth, ByteReader& in,
                 absl::FunctionRef<void(const Leaf&)> visit) {
  if (depth > kDeepestLeaf) return in.Fail("its values nest too deeply");
  if (type.takes_no_bytes) return;
  switch (type.kind) {
    case Type::kBoolean:
      return visit({.id = id, .integer = in.Boolean() ? 1 : 0});
    case Type::kLong:
    case Type::kEnum:
      return visit({.id = id, .integer = in.Long()});
    case Type::kFloat:
      return in.Skip(sizeof(float));
    case Type::kDouble:
      return in.Skip(sizeof(double));
    case Type::kFixed:
      return in.Skip(type.size);
    case Type::kString:
    case Type::kBytes: {
      const uint64_t size = in.Length();
      if (size > kLongestLeaf) return in.Fail("a value is longer than 16 MiB");
      return visit({.id = id, .bytes = in.Bytes(size)});
    }
    case Type::kUnion:
      if (const Type* branch = ReadBranch(type, in)) VisitLeaves(*branch, id, depth + 1, in, visit);
      return;
    case Type::kRecord:
      for (size_t i = 0; i < type.children.size() && in.ok(); ++i) {
        VisitLeaves(*type.children[i], type.field_ids[i], depth + 1, in, visit);
      }
      return;
    default:
      if (type.children[0]->takes_no_bytes) return in.Fail("an array or a map holds nothing");
      while (uint64_t count = in.ItemCount()) {
        for (; count > 0 && in.ok(); --count) {
          if (type.kind == Type::kMap) in.Skip(in.Length());
          VisitLeaves(*type.children[0], id, depth + 1, in, visit);
        }
      }
  }
}

}  // namespace

absl::Status ReadFieldsById(std::string_view file, absl::FunctionRef<void()> start,
                            absl::FunctionRef<void(const Leaf&)> visit) {
  ByteReader in(file);
  PARTINGEST_ASSIGN_OR_RETURN(const Header header, ReadHeader(in));
  PARTINGEST_ASSIGN_OR_RETURN(const Schema schema, ParseSchema(header.schema));
  PARTINGEST_ASSIGN_OR_RETURN(const auto codec, Codec::Create(header.codec, in, 4 * kLongestLeaf));
  if (schema.front().takes_no_bytes) return Damaged("its records hold nothing");
  while (!in.AtEnd()) {
    uint64_t count = in.Length();
    codec->StartBlock(in.Length());
    ByteReader block(*codec, "a block");
    for (; count > 0 && block.ok(); --count) {
      start();
      VisitLeaves(schema.front(), -1, 0, block, visit);
    }
    if (!block.AtEnd()) block.Fail("a block has bytes after its last record");
    PARTINGEST_RETURN_IF_ERROR(block.status());
    if (in.Bytes(kSyncSize) != header.sync) in.Fail("a block ends in the wrong sync marker");
  }
  return in.status();
}

}  // namespace partingest::avro
