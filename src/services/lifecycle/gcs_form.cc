#include <algorithm>
#include <utility>

#include "services/lifecycle/form.h"

namespace partingest::lifecycle {
namespace {

class GcsRules final : public Form {
 public:
  std::vector<std::string> Path() const override {
    return {"lifecycle_config", "lifecycle", "rule"};
  }

  void Read(const Json& rule, const Json& all, Action action, absl::Time now,
            std::vector<Action>& actions) const override {
    const Json& condition = ObjectIn(rule, "condition");
    const std::string type = TextIn(ObjectIn(rule, "action"), "type");
    if (type == "AbortIncompleteMultipartUpload") return;
    if (type != "Delete" && type != "SetStorageClass") {
      RefuseMember("action.type", "Delete, SetStorageClass or AbortIncompleteMultipartUpload");
    }
    // Even the class ARCHIVE is read at once.
    action.effect = type == "Delete" ? Action::kDelete : Action::kCool;

    if (!FlagIn(condition, "isLive").value_or(true) || CountIn(condition, "numNewerVersions") > 0 ||
        condition.contains("daysSinceNoncurrentTime") ||
        condition.contains("noncurrentTimeBefore")) {
      return;
    }
    action.prefixes = TextsIn(condition, "matchesPrefix");
    action.suffixes = TextsIn(condition, "matchesSuffix");
    action.days = CountIn(condition, "age").value_or(0);
    if (const std::optional<absl::Time> before = DateIn(condition, "createdBefore")) {
      action.days = std::max(action.days, (now - *before) / absl::Hours(24));
    }
    if (const std::optional<int64_t> days = DaysToReachClass(condition, all)) {
      action.days = std::max(action.days, *days);
    } else {
      action.condition = "of certain storage classes";
    }
    if (condition.contains("daysSinceCustomTime") || condition.contains("customTimeBefore")) {
      action.condition = "with a custom time";
    }
    actions.push_back(std::move(action));
  }

  absl::StatusOr<Json> Write(const WantedRule& wanted) const override {
    Json rules = Json::array();
    const auto add = [&](std::optional<int64_t> days, const Json& action) {
      if (days) rules.push_back({{"action", action}, {"condition", ConditionOf(wanted, *days)}});
    };
    add(wanted.cool, {{"type", "SetStorageClass"}, {"storageClass", "NEARLINE"}});
    add(wanted.archive, {{"type", "SetStorageClass"}, {"storageClass", "ARCHIVE"}});
    add(wanted.expire, {{"type", "Delete"}});
    return rules;
  }

  // Rules have no names, so ours are those that go by age and our prefix alone.
  std::optional<Json> Keep(Json rule, const WantedRule& wanted) const override {
    const Json& condition = ObjectIn(rule, "condition");
    const Json age = condition.value("age", Json());
    if (TextIn(ObjectIn(rule, "action"), "type") != "AbortIncompleteMultipartUpload" &&
        condition == ConditionOf(wanted, age)) {
      return std::nullopt;
    }
    return rule;
  }

  int64_t DaysBilledInArchive() const override { return 365; }

 private:
  static Json ConditionOf(const WantedRule& wanted, const Json& days) {
    Json condition = {{"age", days}};
    if (!wanted.prefix.empty()) condition["matchesPrefix"] = Json::array({wanted.prefix});
    return condition;
  }

  // The least age at which a standard object has one of the classes that `condition` asks for.
  static std::optional<int64_t> DaysToReachClass(const Json& condition, const Json& all) {
    const std::vector<std::string> classes = TextsIn(condition, "matchesStorageClass");
    const auto matches = [&](std::string_view name) {
      return std::ranges::find(classes, name) != classes.end();
    };
    if (classes.empty() || matches("STANDARD") || matches("REGIONAL") ||
        matches("MULTI_REGIONAL")) {
      return 0;
    }
    std::optional<int64_t> least;
    for (const Json& rule : all) {
      if (!matches(TextIn(ObjectIn(rule, "action"), "storageClass"))) continue;
      const int64_t days = CountIn(ObjectIn(rule, "condition"), "age").value_or(0);
      least = std::min(days, least.value_or(days));
    }
    return least;
  }
};

}  // namespace

const Form& GcsForm() {
  static const GcsRules kForm;
  return kForm;
}

}  // namespace partingest::lifecycle
