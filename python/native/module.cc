// partingest._native: the library's calls with plain arguments, each returning its result as JSON.
// partingest/_native.pyi declares them, and partingest/_pipeline.py is their only user.

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "cli/adapters.h"
#include "cli/open_inventory.h"
#include "partingest/audit.h"
#include "partingest/cost.h"
#include "partingest/drift.h"
#include "partingest/lifecycle.h"
#include "partingest/monitor.h"
#include "partingest/pipeline_file.h"
#include "partingest/upkeep.h"
#include "partingest/watch.h"
#include "partingest/work.h"
#include "python/native/change_rows.h"
#include "python/native/documents.h"
#include "python/native/errors.h"
#include "python/native/hooks.h"

namespace partingest::python {
namespace {

namespace nb = nanobind;
using Text = const std::string&;
using MaybeText = const std::optional<std::string>&;

// What a pipeline keeps between calls. It holds no Python object.
struct Adapters {
  explicit Adapters(Text settings, MaybeText folder)
      : registry(cli::BundledAdapters()),
        options(OrThrow(folder ? registry.ParsePipelineFile(settings, *folder)
                               : registry.LoadPipelineFile(settings))),
        store(OrThrow(registry.OpenStore(options.source))),
        sink(options.sink.url == "python:" ? nullptr : OrThrow(registry.OpenSink(options.sink))),
        ledger(OrThrow(registry.OpenLedger(options))) {}

  Registry registry;
  PipelineOptions options;
  std::shared_ptr<ObjectStore> store;
  // Null if the sink is a function.
  std::shared_ptr<Sink> sink;
  std::shared_ptr<Ledger> ledger;
};

// One call's view of a pipeline: its adapters with that call's own hooks, stop and options.
struct Call {
  Call(const Adapters& opened, nb::handle hooks, int log_level, bool has_sink,
       MaybeText transform_version)
      : adapters(opened), pipeline([&] {
          PipelineOptions settings = opened.options;
          if (transform_version) {
            settings.records.transform = NewTransformHook(hooks, *transform_version);
          }
          return OrThrow(
              Pipeline::Create(std::move(settings), opened.store, opened.ledger,
                               opened.sink ? opened.sink : NewSinkHook(hooks, has_sink),
                               {.log = NewLogHook(hooks, static_cast<LogEvent::Level>(log_level)),
                                .formats = opened.registry.formats()}));
        }()) {}

  const PipelineOptions& options() const { return pipeline.options(); }
  Ledger& ledger() const { return *adapters.ledger; }
  absl::Time now() const { return run.now.value_or(absl::Now()); }

  const Adapters& adapters;
  Pipeline pipeline;
  std::stop_source stop;
  RunOptions run{.stop = stop.get_token()};
};

template <typename T>
T Argument(const char* name, absl::StatusOr<T> parsed) {
  if (parsed.ok()) return *parsed;
  throw StatusError(
      absl::InvalidArgumentError(name + (": " + std::string(parsed.status().message()))));
}

std::optional<absl::Duration> SpanOf(const char* name, MaybeText text) {
  if (!text) return std::nullopt;
  return Argument(name, ParseDuration(*text));
}

int64_t SizeOf(const char* name, Text text) {
  return static_cast<int64_t>(Argument(name, ParseSize(text)));
}

std::optional<DateRange> RangeOrAll(Text first, Text last) {
  if (first.empty() && last.empty()) return std::nullopt;
  return DateRange{first, last};
}

// Defines methods that run without the GIL.
class CallMethods {
 public:
  explicit CallMethods(nb::class_<Call> type) : type_(std::move(type)) {}

  template <typename Method>
  void operator()(const char* name, Method method) {
    type_.def(name, method, nb::call_guard<nb::gil_scoped_release>());
  }

 private:
  nb::class_<Call> type_;
};

void DefineLoading(CallMethods& def) {
  def("configure", [](Call& call, std::optional<int64_t> now_micros, bool force, bool reprocess,
                      double requests_per_second, Text bytes_per_second) {
    if (now_micros) call.run.now = absl::FromUnixMicros(*now_micros);
    call.run.force = force;
    call.run.reprocess = reprocess;
    call.run.rate = {requests_per_second,
                     static_cast<double>(SizeOf("bytes_per_second", bytes_per_second))};
  });
  def("stop", [](Call& call) { call.stop.request_stop(); });
  def("run", [](Call& call) { return ToJson(OrThrow(call.pipeline.Run(call.run))); });
  def("backfill", [](Call& call, Text first, Text last, bool newest_first, int64_t max_objects,
                     Text max_bytes, MaybeText wait) {
    RunOptions run = call.run;
    run.newest_first = newest_first;
    run.max_objects = max_objects;
    run.max_bytes = SizeOf("max_bytes", max_bytes);
    run.wait = SpanOf("wait", wait).value_or(run.wait);
    return ToJson(OrThrow(call.pipeline.Backfill({first, last}, run)));
  });
  def("reconcile", [](Call& call, Text first, Text last, MaybeText url) {
    const std::optional<DateRange> range = RangeOrAll(first, last);
    if (!url) return ToJson(OrThrow(call.pipeline.Reconcile(range, call.run)));
    const Inventory inventory =
        OrThrow(cli::OpenInventory(call.adapters.registry, *url, call.options().source));
    return ToJson(OrThrow(ReconcileInventory(call.pipeline, inventory, range, call.run)));
  });
  def("replay", [](Call& call) { return ToJson(OrThrow(call.pipeline.Replay(call.run))); });
  def("ingest", [](Call& call, const std::vector<std::string>& keys) {
    return ToJson(OrThrow(call.pipeline.Ingest(keys, call.run)));
  });
  def("plan", [](Call& call, Text first, Text last, int64_t items, Text bytes) {
    const WorkOptions work = {RangeOrAll(first, last), items, SizeOf("work_bytes", bytes)};
    const Plan plan = OrThrow(work.range ? call.pipeline.PlanBackfill(*work.range, call.run)
                                         : call.pipeline.PlanRun(call.run));
    return ToJson(plan, OrThrow(SplitWork(call.pipeline, plan, work)));
  });
  def("watch", [](Call& call, MaybeText interval, MaybeText queue, Text endpoint) {
    const Registry& registry = call.adapters.registry;
    const SourceOptions& source = call.options().source;
    WatchOptions watch{.run = call.run, .parse_event = registry.FindEventParser(source)};
    watch.interval = SpanOf("interval", interval).value_or(watch.interval);
    if (queue) watch.queue = OrThrow(registry.OpenQueue({*queue, endpoint}, source));
    return ToJson(OrThrow(Watch(call.pipeline, watch)));
  });
}

void DefineMonitoring(CallMethods& def) {
  def("status", [](Call& call, Text first, Text last, std::optional<int64_t> changed_since) {
    return ToJson(OrThrow(
        ReadStatus(call.options(), call.ledger(), {first, last, changed_since, call.now()})));
  });
  def("wait", [](Call& call, Text date, MaybeText timeout, bool allow_empty) {
    WaitOptions wait = {.allow_empty = allow_empty, .stop = call.run.stop};
    wait.timeout = SpanOf("timeout", timeout).value_or(wait.timeout);
    return ToJson(
        OrThrow(WaitUntilComplete(call.options(), call.ledger(), *NewSystemClock(), date, wait)));
  });
  def("rejects", [](Call& call, size_t limit) {
    Rejects found;
    const auto gather = [&](auto for_each, auto& list) {
      const absl::Status status = for_each(call.options(), call.ledger(), [&](const auto& entry) {
        if (call.stop.stop_requested()) return absl::CancelledError("stopped before the end");
        if (list.size() == limit) return absl::CancelledError("enough");
        list.push_back(entry);
        return absl::OkStatus();
      });
      if (list.size() < limit) OrThrow(status);
    };
    gather(ForEachReject, found.rejects);
    gather(ForEachFailure, found.failed);
    return Document(found);
  });
  def("history",
      [](Call& call) { return ToJson(OrThrow(ReadHistory(call.options(), call.ledger()))); });
  def("lateness", [](Call& call, Text first, Text last) {
    return ToJson(OrThrow(MeasureLateness(call.options(), call.ledger(), {first, last})));
  });
  def("metrics", [](Call& call) {
    return ToJson(OrThrow(ReadMetrics(call.options(), call.ledger(), call.now())));
  });
  def("drift",
      [](Call& call) { return ToJson(OrThrow(ReadDrift(call.options(), call.ledger()))); });
  def("report_page", [](Call& call) {
    return OrThrow(RenderReportPage(call.options(), call.ledger(), call.now()));
  });
}

void DefineAuditing(CallMethods& def) {
  def("verify", [](Call& call, Text first, Text last, bool strict, bool by_event_time) {
    return ToJson(
        OrThrow(VerifyWith(call.pipeline, {first, last}, {strict, by_event_time, call.run})));
  });
  def("trace", [](Call& call, Text id) { return ToJson(OrThrow(Trace(call.pipeline, id))); });
  def("cutover", [](Call& call, const Call& successor, Text first, Text last) {
    return ToJson(
        OrThrow(CheckCutover(call.pipeline, successor.pipeline, {first, last}, call.run)));
  });
  def("cost", [](Call& call, MaybeText interval, Text provider) {
    const Prices prices = OrThrow(BundledPrices(provider));
    Workload workload = OrThrow(MeasureWorkload(call.pipeline, call.run));
    workload.interval = SpanOf("interval", interval).value_or(workload.interval);
    if (interval) workload.doubts.erase("interval");
    return ToJson(OrThrow(PredictCost(workload, prices)));
  });
  def("lifecycle", [](Call& call, MaybeText cool, MaybeText archive, MaybeText expire,
                      MaybeText rules, bool of_table, Text provider, MaybeText backfill) {
    const LifecycleRequest request = {.cool = SpanOf("cool", cool),
                                      .archive = SpanOf("archive", archive),
                                      .expire = SpanOf("expire", expire),
                                      .present_rules = rules,
                                      .of_table = of_table,
                                      .provider = provider,
                                      .backfill = SpanOf("backfill", backfill)};
    return ToJson(OrThrow(AdviseOnLifecycle(call.options(), request, call.now())));
  });
}

constexpr const char* kNeedsLake =
    "sink.url: this needs a Delta table or an Iceberg one, such as delta:PATH or iceberg:PATH";

void DefineUpkeep(CallMethods& def) {
  def("dismiss", [](Call& call, Text key) { OrThrow(call.pipeline.Dismiss(key)); });
  def("reset", [](Call& call) { OrThrow(call.pipeline.Reset()); });
  def("erase", [](Call& call, Text column, const std::vector<std::string>& values) {
    return ToJson(OrThrow(Erase(call.pipeline, column, values, call.run)));
  });
  def("retract",
      [](Call& call, Text key) { return ToJson(OrThrow(Retract(call.pipeline, key, call.run))); });
  def("migrate", [](Call& call) { return ToJson(OrThrow(Migrate(call.pipeline, call.run))); });
  def("compact", []([[maybe_unused]] Call& call) -> std::string {
#ifdef PARTINGEST_HAS_LAKE
    if (auto* const lake = dynamic_cast<LakeSink*>(call.adapters.sink.get())) {
      return Document(OrThrow(lake->Compact({call.options().limits.memory, call.run.stop})));
    }
#endif
    throw StatusError(absl::InvalidArgumentError(kNeedsLake));
  });
  def("vacuum", [](Call& call, MaybeText retain, [[maybe_unused]] bool dry_run) -> std::string {
    [[maybe_unused]] const std::optional<absl::Duration> span = SpanOf("retain", retain);
    [[maybe_unused]] const RunOptions& run = call.run;
#ifdef PARTINGEST_HAS_LAKE
    if (auto* const lake = dynamic_cast<LakeSink*>(call.adapters.sink.get())) {
      return Document(OrThrow(lake->Vacuum({span, run.force, dry_run, run.stop})), dry_run);
    }
#endif
    throw StatusError(absl::InvalidArgumentError(kNeedsLake));
  });
}

std::string SuggestFor(Text url, const AdapterOptions& options, Text name, Text sink_url,
                       Text encoding) {
  const Registry registry = cli::BundledAdapters();
  const auto store = OrThrow(registry.OpenStore({.url = url, .options = options}));
  return Document(OrThrow(
      SuggestPipeline(*store, {url, options, name, sink_url, registry.formats(), encoding})));
}

nb::capsule StreamCapsule(ChangeRows& rows) {
  using OwnedStream = Owned<ArrowArrayStream>;
  auto stream = std::make_unique<OwnedStream>();
  rows.ExportStream(&stream->value);
  // The struct is the only member, so the two have one address.
  return {stream.release(), "arrow_array_stream",
          [](void* owned) noexcept { delete static_cast<OwnedStream*>(owned); }};
}

void RaiseStatus(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const StatusError& error) {
    const nb::object raised =
        nb::module_::import_("partingest._errors")
            .attr("from_status")(absl::StatusCodeToString(error.status.code()),
                                 PythonText(error.status.message()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

void DefineModule(nb::module_& module) {
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  // A pipeline that lives until the interpreter ends is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(RaiseStatus);
  module.attr("VERSION") = PARTINGEST_VERSION;
  module.def("suggest", SuggestFor, WithoutGil());
  module.def("samples", SampleDocuments);
  nb::class_<ChangeRows>(module, "Rows").def("stream", StreamCapsule);
  nb::class_<Adapters>(module, "Adapters")
      .def(nb::init<Text, MaybeText>())
      .def_prop_ro("name", [](const Adapters& opened) { return opened.options.name; })
      .def_prop_ro("source_url", [](const Adapters& opened) { return opened.options.source.url; })
      .def_prop_ro("wants_function", [](const Adapters& opened) { return !opened.sink; });

  nb::class_<Call> call(module, "Call");
  call.def(nb::init<const Adapters&, nb::handle, int, bool, MaybeText>(), nb::keep_alive<1, 2>());
  CallMethods def(call);
  DefineLoading(def);
  DefineMonitoring(def);
  DefineAuditing(def);
  DefineUpkeep(def);
}

}  // namespace
}  // namespace partingest::python

NB_MODULE(_native, module) { partingest::python::DefineModule(module); }
