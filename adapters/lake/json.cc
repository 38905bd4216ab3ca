#include "json.h"

namespace partingest::lake {

const Json& Member(const Json& object, std::string_view name) {
  static const Json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

std::string TextIn(const Json& object, std::string_view name) {
  const Json& member = Member(object, name);
  return member.is_string() ? member.get<std::string>() : "";
}

int64_t IntegerIn(const Json& object, std::string_view name, int64_t otherwise) {
  const Json& member = Member(object, name);
  return member.is_number_integer() ? member.get<int64_t>() : otherwise;
}

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace partingest::lake
