#pragma once

#include <cstdint>
#include <string_view>

#include "byte_reader.h"
#include "common/record_text.h"
#include "schema.h"

namespace partingest::avro {

// Of a union. Null after a failure.
const Type* ReadBranch(const Type& type, ByteReader& in);
// Of an enum.
std::string_view ReadSymbol(const Type& type, ByteReader& in);

// Turns Avro's binary values into JSON. A record that `out` refuses is still read to its end, since
// nothing else tells where the next one starts. Bad bytes fail `in`.
class ValueReader {
 public:
  ValueReader(ByteReader& in, internal::RecordText& out) : in_(in), out_(out) {}

  // A value that is no record or map becomes the field "value".
  void ReadRecord(const Type& root);
  void Read(const Type& type, int depth);
  // One field of a record, as `"name":value`.
  void ReadMember(const Type& record, size_t field, int depth);

 private:
  void ReadLong(const Type& type);
  void ReadBytes(const Type& type, uint64_t size);
  void ReadString();
  void ReadFields(const Type& type, int depth);
  void ReadItems(const Type& type, int depth);

  ByteReader& in_;
  internal::RecordText& out_;
};

}  // namespace partingest::avro
