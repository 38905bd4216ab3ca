#include "services/lifecycle/form.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "services/pipeline_file/json_document.h"

namespace partingest::lifecycle {
namespace {

// Null if it is absent.
const Json* MemberOfType(const Json& object, const char* name, bool (Json::*has_type)() const,
                         std::string_view wanted) {
  const auto member = object.find(name);
  if (member == object.end()) return nullptr;
  if (!((*member).*has_type)()) RefuseMember(name, wanted);
  return &*member;
}

// Azure's command line prints every member that is not set. False if it is nested too deeply.
bool DropNulls(Json& value, int levels = 32) {
  if (!value.is_structured()) return true;
  if (levels == 0) return false;
  for (auto member = value.begin(); member != value.end();) {
    if (value.is_object() && member->is_null()) {
      member = value.erase(member);
    } else if (!DropNulls(*member++, levels - 1)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void RefuseMember(std::string_view name, std::string_view wanted) {
  throw std::invalid_argument(fmt::format(R"("{}" must be {})", name, wanted));
}

const Json& ObjectIn(const Json& object, const char* name) {
  static const Json kNone = Json::object();
  const Json* const member = MemberOfType(object, name, &Json::is_object, "an object");
  return member != nullptr ? *member : kNone;
}

const Json& ListIn(const Json& object, const char* name) {
  static const Json kNone = Json::array();
  const Json* const member = MemberOfType(object, name, &Json::is_array, "a list");
  return member != nullptr ? *member : kNone;
}

std::string TextIn(const Json& object, const char* name) {
  const Json* const member = MemberOfType(object, name, &Json::is_string, "text");
  return member != nullptr ? member->get<std::string>() : "";
}

std::vector<std::string> TextsIn(const Json& object, const char* name) {
  const Json& list = ListIn(object, name);
  if (!std::ranges::all_of(list, &Json::is_string)) RefuseMember(name, "a list of texts");
  return list.get<std::vector<std::string>>();
}

std::optional<bool> FlagIn(const Json& object, const char* name) {
  const Json* const member = MemberOfType(object, name, &Json::is_boolean, "true or false");
  if (member == nullptr) return std::nullopt;
  return member->get<bool>();
}

std::optional<int64_t> CountIn(const Json& object, const char* name) {
  const Json* const member = MemberOfType(object, name, &Json::is_number, "a number");
  if (member == nullptr) return std::nullopt;
  // Azure's are written as 30.0.
  const double count = member->get<double>();
  if (count < 0 || count > INT32_MAX) RefuseMember(name, "from 0 to 2147483647");
  return static_cast<int64_t>(count);
}

std::optional<absl::Time> DateIn(const Json& object, const char* name) {
  if (!object.contains(name)) return std::nullopt;
  absl::CivilDay day;
  if (!absl::ParseCivilTime(TextIn(object, name).substr(0, 10), &day)) RefuseMember(name, "a date");
  return absl::FromCivil(day, absl::UTCTimeZone());
}

absl::StatusOr<Json> ParseRules(const Form& form, std::string_view text) {
  PARTINGEST_ASSIGN_OR_RETURN(Json document, ParseJsonDocument(text));
  if (!DropNulls(document)) return absl::InvalidArgumentError("they are nested too deeply");
  // What gcloud prints for a bucket with no rules.
  if (document.is_null()) return Json::array();
  const std::vector<std::string> path = form.Path();
  const Json* found = &document;
  for (const std::string& name : path) {
    if (found->contains(name)) found = &found->at(name);
  }
  if (found != &document && found->is_array()) return *found;
  return absl::InvalidArgumentError(fmt::format(
      R"(found no list "{0}". For a bucket with no rules, give {{"{0}": []}})", path.back()));
}

absl::StatusOr<std::vector<Action>> ActionsOf(const Form& form, const Json& rules, absl::Time now) {
  std::vector<Action> actions;
  for (size_t i = 0; i < rules.size(); ++i) {
    try {
      if (!rules[i].is_object()) throw std::invalid_argument("it must be an object");
      form.Read(rules[i], rules, {.rule = std::to_string(i + 1)}, now, actions);
    } catch (const std::invalid_argument& error) {
      return absl::InvalidArgumentError(fmt::format("rule {}: {}", i + 1, error.what()));
    }
  }
  return actions;
}

}  // namespace partingest::lifecycle
