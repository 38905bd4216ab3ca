#include "actions.h"

#include <utility>

namespace partingest::delta {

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

Json NewAction(const char* kind, Json body) {
  Json action;
  action[kind] = std::move(body);
  return action;
}

Json TxnAction(const std::string& app_id, int64_t version, absl::Time now) {
  Json txn;
  txn["appId"] = app_id;
  txn["version"] = version;
  txn["lastUpdated"] = absl::ToUnixMillis(now);
  return NewAction("txn", std::move(txn));
}

}  // namespace partingest::delta
