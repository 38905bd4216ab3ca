#pragma once

// Avro's binary encoding, for a caller that knows its schema.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace partingest::avro {

// Also an int, a count, or a union's branch.
void AppendLong(int64_t value, std::string& out);
// Also a string.
void AppendBytes(std::string_view bytes, std::string& out);

// A container file of `count` records in one deflated block. `header` has "avro.schema".
std::string EncodeContainer(std::map<std::string, std::string> header, size_t count,
                            std::string_view records);

}  // namespace partingest::avro
