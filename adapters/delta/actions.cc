#include "actions.h"

#include <utility>

namespace partingest::delta {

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
