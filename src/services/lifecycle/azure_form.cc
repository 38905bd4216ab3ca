#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "fmt/format.h"
#include "services/lifecycle/form.h"

namespace partingest::lifecycle {
namespace {

// A policy is for a whole account, so its prefixes start with a container's name.
class AzureRules final : public Form {
 public:
  std::vector<std::string> Path() const override { return {"properties", "policy", "rules"}; }

  void Read(const Json& rule, const Json& /*all*/, Action action, absl::Time /*now*/,
            std::vector<Action>& actions) const override {
    if (std::string name = TextIn(rule, "name"); !name.empty()) action.rule = std::move(name);
    if (!FlagIn(rule, "enabled").value_or(true)) return;
    const Json& definition = ObjectIn(rule, "definition");
    if (!definition.contains("actions")) RefuseMember("definition.actions", "given");

    const Json& filters = ObjectIn(definition, "filters");
    action.prefixes = TextsIn(filters, "prefixMatch");
    if (!ListIn(filters, "blobIndexMatch").empty()) action.condition = "with certain tags";

    const Json& on_blobs = ObjectIn(ObjectIn(definition, "actions"), "baseBlob");
    for (const auto& [name, effect] : {std::pair{"tierToCool", Action::kCool},
                                       {"tierToCold", Action::kCool},
                                       {"tierToArchive", Action::kArchive},
                                       {"delete", Action::kDelete}}) {
      if (!on_blobs.contains(name)) continue;
      action.effect = effect;
      action.days = LeastAge(ObjectIn(on_blobs, name));
      actions.push_back(action);
    }
  }

  absl::StatusOr<Json> Write(const WantedRule& wanted) const override {
    Json rule = {{"name", NameOf(wanted)}, {"enabled", true}, {"type", "Lifecycle"}};
    Json& definition = rule["definition"];
    definition["filters"] = {{"blobTypes", Json::array({"blockBlob"})},
                             {"prefixMatch", Json::array({wanted.prefix})}};
    Json& on_blobs = definition["actions"]["baseBlob"];
    for (const auto& [days, name] : {std::pair{wanted.cool, "tierToCool"},
                                     {wanted.archive, "tierToArchive"},
                                     {wanted.expire, "delete"}}) {
      if (days) on_blobs[name]["daysAfterModificationGreaterThan"] = *days;
    }
    // Or a blob that is rehydrated for a backfill would be archived again the next day.
    if (wanted.archive) on_blobs["tierToArchive"]["daysAfterLastTierChangeGreaterThan"] = 7;
    return Json::array({rule});
  }

  std::optional<Json> Keep(Json rule, const WantedRule& wanted) const override {
    if (TextIn(rule, "name") == NameOf(wanted)) return std::nullopt;
    return rule;
  }

  int64_t DaysBilledInArchive() const override { return 180; }

 private:
  // Only letters and digits are allowed.
  static std::string NameOf(const WantedRule& wanted) {
    std::string name = "partingest";
    for (const unsigned char c : wanted.pipeline) {
      name +=
          absl::ascii_isalnum(c) ? std::string(1, static_cast<char>(c)) : fmt::format("{:02X}", c);
    }
    return name.substr(0, 256);
  }

  // A blob that is never touched again meets each of these at that age.
  static int64_t LeastAge(const Json& when) {
    int64_t days = 0;
    for (const char* name : {"daysAfterModificationGreaterThan", "daysAfterCreationGreaterThan",
                             "daysAfterLastAccessTimeGreaterThan"}) {
      days = std::max(days, CountIn(when, name).value_or(0));
    }
    return days;
  }
};

}  // namespace

const Form& AzureForm() {
  static const AzureRules kForm;
  return kForm;
}

}  // namespace partingest::lifecycle
