#include "partingest/ledger_records.h"

namespace partingest {

std::string_view ToString(PartitionState state) {
  switch (state) {
    case PartitionState::kOpen:
      return "open";
    case PartitionState::kComplete:
      return "complete";
    case PartitionState::kEmpty:
      return "empty";
    case PartitionState::kFailed:
      return "failed";
    case PartitionState::kUnseen:
      break;
  }
  return "unseen";
}

}  // namespace partingest
