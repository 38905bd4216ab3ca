#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "common/folder_tree.h"

namespace partingest::local {

// The folders below `root`, which ends in '/'. Its entries have no facts.
class LocalTree final : public internal::FolderTree {
 public:
  explicit LocalTree(std::string root) : root_(std::move(root)) {}

  absl::Status Scan(const std::string& folder, std::string_view prefix, AddEntry add) override;
  DescribeFile Describer() override;
  absl::StatusOr<std::string> IdentifyRoot() override;
  absl::StatusOr<std::string> Identify(const std::string& folder, std::string_view facts,
                                       const std::string& parent) override;
  std::string Stamp(const std::string& folder) override;

 private:
  std::string root_;
};

}  // namespace partingest::local
