#pragma once

// How each provider writes lifecycle rules, and the common terms that they are judged in.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"

namespace partingest::lifecycle {

using Json = nlohmann::json;

// One thing that a rule does to the current versions of objects.
struct Action {
  // After kCool an object can still be read at once.
  enum Effect { kCool, kArchive, kDelete };

  std::string rule;
  Effect effect = kCool;
  // The least age of the objects that it acts on.
  int64_t days = 0;
  // If set, it acts from this date on.
  std::optional<absl::Time> from;
  // An object must match one of each list that is not empty.
  std::vector<std::string> prefixes;
  std::vector<std::string> suffixes;
  // A further condition that a key does not show, such as "with certain tags".
  std::string condition;
  // Whether this command has just written the rule.
  bool is_new = false;
};

// The rule that a user asks for. Ages are in days.
struct WantedRule {
  std::string pipeline;
  std::string prefix;
  std::optional<int64_t> cool;
  std::optional<int64_t> archive;
  std::optional<int64_t> expire;
};

class Form {
 public:
  virtual ~Form() = default;

  // The members that can lead to the list of rules in what the provider's tools print. The last
  // holds the list itself.
  virtual std::vector<std::string> Path() const = 0;

  // Adds what `rule`, one of `all`, does. `action` is the start for each, and names the rule by
  // its number. Throws std::invalid_argument, naming the member, if the rule is malformed.
  virtual void Read(const Json& rule, const Json& all, Action action, absl::Time now,
                    std::vector<Action>& actions) const = 0;

  // A list of rules. kInvalidArgument for ages that the provider refuses.
  virtual absl::StatusOr<Json> Write(const WantedRule& wanted) const = 0;

  // A present rule as it must be written beside the wanted one, or nothing if that replaces it.
  virtual std::optional<Json> Keep(Json rule, const WantedRule& wanted) const = 0;

  // The fewest days that an archived object is billed for.
  virtual int64_t DaysBilledInArchive() const = 0;
};

const Form& S3Form();
const Form& GcsForm();
const Form& AzureForm();

// For Form::Read. A member that is absent gives nothing, or an empty value; one of the wrong type
// throws std::invalid_argument.
const Json& ObjectIn(const Json& object, const char* name);
const Json& ListIn(const Json& object, const char* name);
std::string TextIn(const Json& object, const char* name);
std::vector<std::string> TextsIn(const Json& object, const char* name);
std::optional<bool> FlagIn(const Json& object, const char* name);
std::optional<int64_t> CountIn(const Json& object, const char* name);
std::optional<absl::Time> DateIn(const Json& object, const char* name);
[[noreturn]] void RefuseMember(std::string_view name, std::string_view wanted);

// The list of rules in a document, without the members that are null.
absl::StatusOr<Json> ParseRules(const Form& form, std::string_view text);

absl::StatusOr<std::vector<Action>> ActionsOf(const Form& form, const Json& rules, absl::Time now);

}  // namespace partingest::lifecycle
