// Fills result structs without naming their members, so that a new member needs no line here.

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "partingest/audit.h"
#include "partingest/cost.h"
#include "partingest/drift.h"
#include "partingest/inventory.h"
#include "partingest/lifecycle.h"
#include "partingest/monitor.h"
#include "partingest/upkeep.h"
#include "partingest/watch.h"
#include "partingest/work.h"
#include "python/native/documents.h"

namespace partingest::python {
namespace {

struct Filling {
  // Whether every value is set. If not, each is zero, empty or absent.
  bool full = false;
  // Lists have one element down to this many lists deep, and none below.
  int lists = 0;
};

template <typename T>
T Sample(Filling filling);

// NOLINTBEGIN(google-explicit-constructor): each stands in for a member of any type.
struct AnyMember {
  template <typename T>
  operator T() const;
};

struct SampleMember {
  template <typename T>
  operator T() && {
    return Sample<T>(filling);
  }
  // Only a function that is no template wins over std::optional's own constructor.
  operator std::optional<bool>() && { return Maybe<bool>(); }
  operator std::optional<absl::Time>() && { return Maybe<absl::Time>(); }
  operator std::optional<absl::Duration>() && { return Maybe<absl::Duration>(); }
  operator std::optional<RowOrigin::Object>() && { return Maybe<RowOrigin::Object>(); }

  template <typename T>
  std::optional<T> Maybe() const {
    return filling.full ? std::optional(Sample<T>(filling)) : std::nullopt;
  }

  Filling filling;
};
// NOLINTEND(google-explicit-constructor)

template <size_t, typename T>
using Each = T;

// Adds initializers for as long as the struct takes one more.
template <typename T, size_t... kMembers>
T SampleStruct(Filling filling) {
  if constexpr (requires { T{Each<kMembers, AnyMember>()..., AnyMember()}; }) {
    return SampleStruct<T, kMembers..., sizeof...(kMembers)>(filling);
  } else {
    return T{Each<kMembers, SampleMember>{filling}...};
  }
}

template <typename T>
T Sample(Filling filling) {
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    if (filling.full) value = "{}";  // Some members must hold JSON.
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    value = static_cast<T>(filling.full ? 1 : 0);
  } else if constexpr (requires { typename T::mapped_type; }) {
    value["{}"] = Sample<typename T::mapped_type>(filling);
  } else if constexpr (requires { value.emplace_back(); }) {
    if (filling.lists-- > 0) value.push_back(Sample<typename T::value_type>(filling));
  } else if constexpr (std::is_aggregate_v<T>) {
    value = SampleStruct<T>(filling);
  }
  return value;
}

}  // namespace

std::map<std::string, std::vector<std::string>> SampleDocuments() {
  std::map<std::string, std::vector<std::string>> samples;
  for (const Filling how : {Filling{true, 9}, {false, 9}, {false, 1}, {false, 0}}) {
    const auto add = [&](const char* name, std::string document) {
      samples[name].push_back(std::move(document));
    };
    add("CostForecast", ToJson(Sample<CostForecast>({how.full, 9})));
    add("CutoverResult", ToJson(Sample<CutoverResult>(how)));
    add("Drift", ToJson(Sample<Drift>(how)));
    add("EraseResult", ToJson(Sample<EraseResult>(how)));
    add("Lateness", ToJson(Sample<Lateness>(how)));
    add("LifecycleAdvice", ToJson(Sample<LifecycleAdvice>(how)));
    add("MetricsSnapshot", ToJson(Sample<MetricsSnapshot>(how)));
    add("MigrateResult", ToJson(Sample<MigrateResult>(how)));
    add("PipelineStatus", ToJson(Sample<PipelineStatus>(how)));
    add("Plan", ToJson(Sample<Plan>(how), Sample<std::vector<WorkItem>>(how)));
    add("Reconciliation", ToJson(Sample<InventoryReconciliation>(how)));
    add("Reconciliation", ToJson(Sample<Reconciliation>(how)));
    add("Rejects", Document(Sample<Rejects>(how)));
    add("Report", ToJson(Sample<Report>(how)));
    add("RetractResult", ToJson(Sample<RetractResult>(how)));
    add("RunHistory", ToJson(Sample<RunHistory>(how)));
    add("TraceResult", ToJson(Sample<TraceResult>(how)));
    add("VerifyResult", ToJson(Sample<VerifyResult>(how)));
    add("WaitResult", ToJson(Sample<WaitResult>(how)));
    add("WatchTotals", ToJson(Sample<WatchTotals>(how)));
#ifdef PARTINGEST_HAS_LAKE
    add("CompactResult", Document(Sample<CompactResult>(how)));
    add("VacuumResult", Document(Sample<VacuumResult>(how), how.full));
#endif
  }
  samples["Rejects"].push_back(
      Document(Rejects{{{.key = "\xff", .raw = "\xff"}}, {{.key = "\xff"}}}));
  samples["Suggestion"].push_back(Document(Sample<Suggestion>({true, 9})));
  return samples;
}

}  // namespace partingest::python
