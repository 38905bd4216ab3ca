#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "cli/command.h"

namespace partingest::cli {

// The options that were given, by name. Values are checked as they are set, so getters cannot fail.
class Arguments {
 public:
  // kInvalidArgument names the option and says what it takes.
  absl::Status Set(const Option& option, const std::string& text);

  bool Has(std::string_view name) const { return values_.contains(name); }

  // kText and kChoice. Empty if it was not given, and only then.
  std::string Text(std::string_view name) const { return Get<std::string>(name).value_or(""); }
  // Every value of an option that repeats.
  std::vector<std::string> Texts(std::string_view name) const;
  // kCount and kSize.
  std::optional<int64_t> Integer(std::string_view name) const { return Get<int64_t>(name); }
  std::optional<double> Number(std::string_view name) const { return Get<double>(name); }
  std::optional<absl::Duration> Duration(std::string_view name) const {
    return Get<absl::Duration>(name);
  }
  std::optional<absl::Time> Time(std::string_view name) const { return Get<absl::Time>(name); }

 private:
  using Value = std::variant<std::string, int64_t, double, absl::Duration, absl::Time>;

  template <typename T>
  std::optional<T> Get(std::string_view name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) return std::nullopt;
    return std::get<T>(found->second);
  }

  template <typename T>
  absl::Status Store(const Option& option, const std::string& text, const std::optional<T>& value,
                     std::string_view expected);

  std::multimap<std::string, Value, std::less<>> values_;
};

}  // namespace partingest::cli
