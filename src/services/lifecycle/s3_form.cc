#include <utility>

#include "base/text.h"
#include "services/lifecycle/form.h"

namespace partingest::lifecycle {
namespace {

class S3Rules final : public Form {
 public:
  std::vector<std::string> Path() const override { return {"LifecycleConfiguration", "Rules"}; }

  void Read(const Json& rule, const Json& /*all*/, Action action, absl::Time /*now*/,
            std::vector<Action>& actions) const override {
    if (std::string id = TextIn(rule, "ID"); !id.empty()) action.rule = std::move(id);
    const std::string status = TextIn(rule, "Status");
    if (status == "Disabled") return;
    if (status != "Enabled") RefuseMember("Status", R"("Enabled" or "Disabled")");

    const Json& outer = ObjectIn(rule, "Filter");
    const Json& filter = outer.contains("And") ? ObjectIn(outer, "And") : outer;
    action.prefixes = {TextIn(rule.contains("Prefix") ? rule : filter, "Prefix")};
    if (filter.contains("Tag") || !ListIn(filter, "Tags").empty()) {
      action.condition = "with certain tags";
    }

    const auto add = [&](Action::Effect effect, const Json& when) {
      action.effect = effect;
      action.days = CountIn(when, "Days").value_or(0);
      action.from = DateIn(when, "Date");
      actions.push_back(action);
    };
    for (const Json& transition : ListIn(rule, "Transitions")) {
      const std::string to = TextIn(transition, "StorageClass");
      if (to.empty()) RefuseMember("StorageClass", "given in each transition");
      add(to == "GLACIER" || to == "DEEP_ARCHIVE" ? Action::kArchive : Action::kCool, transition);
    }
    // It may only clear away delete markers.
    const Json& expiry = ObjectIn(rule, "Expiration");
    if (expiry.contains("Days") || expiry.contains("Date")) add(Action::kDelete, expiry);
  }

  absl::StatusOr<Json> Write(const WantedRule& wanted) const override {
    if (wanted.cool && *wanted.cool < 30) {
      return absl::InvalidArgumentError("cool: S3 moves nothing to STANDARD_IA before 30 days");
    }
    if (wanted.cool && wanted.archive && *wanted.archive < *wanted.cool + 30) {
      return absl::InvalidArgumentError("archive: S3 wants it at least 30 days after cool");
    }
    Json rule = {
        {"ID", IdOf(wanted)}, {"Status", "Enabled"}, {"Filter", {{"Prefix", wanted.prefix}}}};
    for (const auto& [days, to] :
         {std::pair{wanted.cool, "STANDARD_IA"}, {wanted.archive, "GLACIER"}}) {
      if (days) rule["Transitions"].push_back({{"Days", *days}, {"StorageClass", to}});
    }
    if (wanted.expire) rule["Expiration"] = {{"Days", *wanted.expire}};
    return Json::array({rule});
  }

  std::optional<Json> Keep(Json rule, const WantedRule& wanted) const override {
    if (TextIn(rule, "ID") == IdOf(wanted)) return std::nullopt;
    // S3 does not take the older way to give a prefix beside the newer.
    if (rule.contains("Prefix")) {
      rule["Filter"] = {{"Prefix", rule["Prefix"]}};
      rule.erase("Prefix");
    }
    return rule;
  }

  int64_t DaysBilledInArchive() const override { return 90; }

 private:
  static std::string IdOf(const WantedRule& wanted) {
    return "partingest-" + std::string(Utf8Prefix(wanted.pipeline, 240));
  }
};

}  // namespace

const Form& S3Form() {
  static const S3Rules kForm;
  return kForm;
}

}  // namespace partingest::lifecycle
