#include "partingest/lifecycle.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "base/json_output.h"
#include "base/span_text.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/layout/ranges.h"
#include "services/lifecycle/form.h"
#include "services/lifecycle/needs.h"
#include "services/lifecycle/places.h"
#include "services/lifecycle/reach.h"

namespace partingest {
namespace lifecycle {
namespace {

// Which rules are meant, and where in their terms the pipeline's files are, if they govern them.
struct Scope {
  std::string provider;
  const Form* form = nullptr;
  std::optional<std::string> source_root;
  std::optional<std::string> table_root;
};

absl::StatusOr<Scope> ScopeOf(const PipelineOptions& options, const LifecycleRequest& request) {
  const std::optional<Place> source = PlaceOfSource(options.source);
  const std::optional<Place> table = PlaceOfTable(options.sink);
  const std::optional<Place>& bucket = request.of_table ? table : source;
  if (!bucket) {
    return absl::InvalidArgumentError(
        request.of_table
            ? "sink.url: names no lake table in a bucket. For a REST catalog's table, give its "
              "folder in sink.options.location"
            : "source.url: lifecycle rules need a source at s3://, gs:// or az://");
  }
  Scope scope{.provider = request.provider.empty() ? bucket->provider : request.provider};
  if (scope.provider == "s3") scope.form = &S3Form();
  if (scope.provider == "gcs") scope.form = &GcsForm();
  if (scope.provider == "azure") scope.form = &AzureForm();
  if (scope.form == nullptr) return absl::InvalidArgumentError("provider: want s3, gcs or azure");

  const auto root_of = [&](const std::optional<Place>& place) -> std::optional<std::string> {
    if (!place || !ShareRules(*place, *bucket)) return std::nullopt;
    return scope.provider == "azure" ? place->bucket + '/' + place->root : place->root;
  };
  scope.source_root = root_of(source);
  scope.table_root = root_of(table);
  return scope;
}

absl::StatusOr<WantedRule> WantedBy(const LifecycleRequest& request, const PipelineOptions& options,
                                    const Scope& scope) {
  if (!scope.source_root) {
    return absl::InvalidArgumentError(
        "the ages are for the source's files, which are not in the table's bucket");
  }
  WantedRule wanted{options.name, *scope.source_root + FixedStartOf(options.source)};
  int64_t last = 0;
  std::string_view last_name = "zero";
  for (const auto& [name, age, days] : {std::tuple{"cool", request.cool, &wanted.cool},
                                        {"archive", request.archive, &wanted.archive},
                                        {"expire", request.expire, &wanted.expire}}) {
    if (!age) continue;
    absl::Duration rest;
    const int64_t whole = absl::IDivDuration(*age, absl::Hours(24), &rest);
    if (rest != absl::ZeroDuration() || whole <= last || whole > 99'999) {
      return absl::InvalidArgumentError(
          fmt::format("{}: must be whole days, more than {} and at most 99999d", name, last_name));
    }
    *days = last = whole;
    last_name = name;
  }
  return wanted;
}

void NoteEarlyExits(const WantedRule& wanted, const Form& form, LifecycleAdvice& advice) {
  constexpr int64_t kDaysBilledWhenCool = 30;
  for (const auto& [state, from, until, billed] :
       {std::tuple{"cool", wanted.cool, wanted.archive ? wanted.archive : wanted.expire,
                   kDaysBilledWhenCool},
        {"archived", wanted.archive, wanted.expire, form.DaysBilledInArchive()}}) {
    if (!from || !until || *until - *from >= billed) continue;
    advice.notes.push_back(fmt::format("files stay {} for {}d, but can be billed for {}d", state,
                                       *until - *from, billed));
  }
}

// Puts the wanted rule among `rules`, and returns the actions of them all.
absl::StatusOr<std::vector<Action>> AddWanted(const WantedRule& wanted, const Scope& scope,
                                              const Json& present, absl::Time now,
                                              LifecycleAdvice& advice) {
  const Form& form = *scope.form;
  Json rules = Json::array();
  for (const Json& rule : present) {
    if (std::optional<Json> kept = form.Keep(rule, wanted)) rules.push_back(*std::move(kept));
  }
  if (rules.size() < present.size()) {
    advice.notes.push_back(
        fmt::format("the new rules replace {} of the present ones", present.size() - rules.size()));
  }
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Action> old, ActionsOf(form, rules, now));
  PARTINGEST_ASSIGN_OR_RETURN(const Json added, form.Write(wanted));
  rules.insert(rules.end(), added.begin(), added.end());
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<Action> actions, ActionsOf(form, rules, now));
  for (Action& action : std::span(actions).subspan(old.size())) {
    action.is_new = true;
    if (action.effect == Action::kCool || !scope.table_root) continue;
    if (!ActsOnTable(action, *scope.table_root)) continue;
    return absl::InvalidArgumentError(fmt::format(
        R"(sink.url: a rule for the source's prefix "{}" would also take the live files of the )"
        R"(table in "{}". Move one of them)",
        wanted.prefix, *scope.table_root));
  }
  advice.rules = Dump(JsonOutput{{form.Path().back(), JsonOutput(rules)}});
  advice.notes.push_back(
      wanted.prefix.empty()
          ? "the new rules act on every object in the bucket"
          : fmt::format(R"(the new rules act on every object whose name starts with "{}")",
                        wanted.prefix));
  NoteEarlyExits(wanted, form, advice);
  return actions;
}

absl::StatusOr<LifecycleAdvice> Advise(const PipelineOptions& options, const Layout& layout,
                                       const LifecycleRequest& request, absl::Time now) {
  const bool writes = request.cool || request.archive || request.expire;
  if (!writes && !request.present_rules) {
    return absl::InvalidArgumentError(
        "give an age to cool, archive or expire at, or the bucket's present rules");
  }
  PARTINGEST_ASSIGN_OR_RETURN(const Scope scope, ScopeOf(options, request));
  LifecycleAdvice advice{.provider = scope.provider};

  const absl::StatusOr<Json> present =
      request.present_rules ? ParseRules(*scope.form, *request.present_rules) : Json::array();
  absl::StatusOr<std::vector<Action>> actions =
      present.ok() ? ActionsOf(*scope.form, *present, now) : present.status();
  PARTINGEST_RETURN_IF_ERROR(internal::Annotate(
      actions.status(), fmt::format("the present rules, read as those of {}", scope.provider)));
  if (writes) {
    PARTINGEST_ASSIGN_OR_RETURN(const WantedRule wanted, WantedBy(request, options, scope));
    PARTINGEST_ASSIGN_OR_RETURN(actions, AddWanted(wanted, scope, *present, now, advice));
  }
  if (!request.present_rules) {
    advice.notes.emplace_back(
        "applying these rules removes all others; give the present rules to keep them");
  }

  if (scope.source_root) {
    PARTINGEST_RETURN_IF_ERROR(JudgeSourceActions(
        ActionsOnSource(*actions, options.source, layout, *scope.source_root, now), options, layout,
        request.backfill, now, advice));
  }
  if (scope.table_root) {
    std::erase_if(*actions,
                  [&](const Action& action) { return !ActsOnTable(action, *scope.table_root); });
    JudgeTableActions(*actions, advice);
  } else if (PlaceOfTable(options.sink)) {
    advice.notes.emplace_back("the table is in another bucket, whose rules were not checked");
  } else if (HasRemoteCatalog(options.sink)) {
    advice.notes.emplace_back(
        "the table was not checked, as only its catalog knows where it is. Give its folder in "
        "sink.options.location");
  }
  return advice;
}

}  // namespace
}  // namespace lifecycle

absl::StatusOr<LifecycleAdvice> AdviseOnLifecycle(const PipelineOptions& options,
                                                  const LifecycleRequest& request, absl::Time now) {
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineOptions resolved, ResolveOptions(options));
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, LayoutOf(resolved.source));
  return lifecycle::Advise(resolved, layout, request, now);
}

std::string ToJson(const LifecycleAdvice& advice) {
  JsonOutput json = {{"provider", advice.provider},
                     {"rules", nullptr},
                     {"warnings", JsonOutput::array()},
                     {"notes", advice.notes},
                     {"retention", nullptr}};
  if (!advice.rules.empty()) json["rules"] = JsonOutput::parse(advice.rules, nullptr, false);
  for (const LifecycleWarning& warning : advice.warnings) {
    json["warnings"].push_back(
        {{"rule", warning.rule}, {"need", warning.need}, {"message", warning.message}});
  }
  if (advice.retention) json["retention"] = FormatSpan(*advice.retention);
  return Dump(json);
}

}  // namespace partingest
