#pragma once

// A layout that no template can spell. The producer spreads its tenants over folders named by a
// hash, and stamps each file with the number of its day:
//
//   3f/acme/020668-part0.json
//
// The host knows its tenants, so a run lists no folder to find them.

#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/time/civil_time.h"
#include "partingest/layout_policy.h"

namespace example {

class TenantLayout final : public partingest::LayoutPolicy {
 public:
  explicit TenantLayout(const std::vector<std::string>& tenants) {
    for (const std::string& tenant : tenants) tenants_[FolderOf(tenant)] = tenant;
  }

  static std::string FolderOf(const std::string& tenant) {
    uint8_t hash = 0;
    for (const char c : tenant) hash = static_cast<uint8_t>((hash * 31) + c);
    constexpr std::string_view kHex = "0123456789abcdef";
    return std::string{kHex[hash / 16], kHex[hash % 16], '/'} + tenant + '/';
  }

  // A new tenant changes it, so that its history is loaded too.
  std::string Identity() const override {
    std::string identity = "tenants by hash:";
    for (const auto& [folder, tenant] : tenants_) identity += " " + tenant;
    return identity;
  }

  partingest::Period period() const override { return partingest::Period::kDay; }

  std::optional<Match> MatchKey(std::string_view key) const override {
    const std::string_view folder = FolderIn(key);
    if (!tenants_.contains(folder)) return std::nullopt;
    const std::string_view digits = key.substr(folder.size(), kDigits);
    uint32_t day = 0;
    const char* const end = std::from_chars(digits.data(), digits.data() + digits.size(), day).ptr;
    if (end - digits.data() != kDigits) return std::nullopt;
    return Match{.hour = absl::CivilDay() + day, .length = folder.size() + kDigits};
  }

  std::vector<std::string> Roots(absl::CivilHour /*first*/, absl::CivilHour /*last*/,
                                 ListFolders /*list*/) const override {
    std::vector<std::string> folders;
    folders.reserve(tenants_.size());
    for (const auto& [folder, tenant] : tenants_) folders.push_back(folder);
    return folders;
  }

  std::optional<std::string> Prefix(std::string_view root, absl::CivilHour start) const override {
    const int64_t day = absl::CivilDay(start) - absl::CivilDay();
    if (day < 0 || day >= kDays) return std::nullopt;
    return std::string(root) + std::to_string(kDays + day).substr(1);
  }

  bool SortsByTime() const override { return true; }

  std::vector<std::pair<std::string, std::string>> Fields(std::string_view key) const override {
    const auto found = tenants_.find(FolderIn(key));
    if (found == tenants_.end()) return {};
    return {{"tenant", found->second}};
  }

 private:
  static constexpr int kDigits = 6;
  static constexpr int64_t kDays = 1'000'000;

  static std::string_view FolderIn(std::string_view key) {
    return key.substr(0, key.rfind('/') + 1);
  }

  // By folder.
  std::map<std::string, std::string, std::less<>> tenants_;
};

}  // namespace example
