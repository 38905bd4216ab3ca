#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace partingest {

// Expands ${NAME} in a pipeline file's texts, and keeps what it put in out of error messages.
class Environment {
 public:
  // "$${" stands for "${". Values are not expanded again.
  absl::StatusOr<std::string> Expand(std::string_view text);

  // `status` with every expanded text back as the file wrote it.
  absl::Status Conceal(const absl::Status& status) const;

 private:
  // What a text became, and what it was.
  std::vector<std::pair<std::string, std::string>> expansions_;
};

}  // namespace partingest
