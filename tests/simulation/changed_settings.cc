#include "simulation/changed_settings.h"

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "partingest/layout.h"

namespace partingest::simulation {
namespace {

// A pipeline, and the folder that its URL puts before the feed's keys.
struct Setup {
  PipelineOptions options;
  std::string root = "eu/";
};

class PrefixIds final : public Transform {
 public:
  std::string Version() const override { return "1"; }
  absl::Status Apply(std::string_view record,
                     absl::FunctionRef<void(std::string_view)> emit) const override {
    emit(absl::StrReplaceAll(std::string(record), {{R"("id":")", R"("id":"new-)"}}));
    return absl::OkStatus();
  }
};

struct SettingChange {
  std::string name;
  std::function<void()> apply;
  // It must not be refused.
  bool harmless = false;
};

// The bindings name every member, so a new setting does not compile until it has been thought of.
// Those with no change here only find the adapters, which the test gives itself.
std::vector<SettingChange> ChangesOf(Setup& setup) {
  auto& [name, source, records, sink, ledger, limits] = setup.options;
  auto& [url, options, layout, timezone, partitioned_by, start, end, lateness, retention, sweep,
         marker, manifest, include, exclude, min_objects, sweep_every, layout_policy, latest] =
      source;
  auto& [format, path, csv, id, time, time_format, order_by, columns, max_rejected, keep_if,
         drop_if, omit, rest, hash_key, on_mismatch, evolve, transform, json, members] = records;
  auto& [delimiter, header, names, skip_lines, null, quoting, encoding, decimal_comma, escape,
         long_delimiter, skip_footer, thousands, short_rows, long_rows] = csv;
  auto& [sink_url, table, mode, sink_options] = sink;
  const auto set = [](auto& member, const std::remove_reference_t<decltype(member)>& value) {
    return [&member, value] { member = value; };
  };
  const auto move_root = [&setup](const std::string& root, const std::string& above) {
    return [&setup, root, above] {
      setup.root = root;
      setup.options.source.url = "s3://bucket/" + root;
      setup.options.source.layout = above + "{YYYY}/{MM}/{DD}/";
    };
  };
  const auto with_column = [&records](size_t place, const Column& column) {
    return [&records, place, column] {
      records.columns.resize(std::max(place + 1, records.columns.size()));
      records.columns[place] = column;
    };
  };
  const auto by_policy = [&source](const std::string& pattern) {
    return [&source, pattern] {
      const auto parsed = std::make_shared<Layout>(Layout::Parse(pattern).value());
      source.layout.clear();
      source.layout_policy = {parsed, &parsed->policy()};
    };
  };
  const bool merges = mode == Mode::kMerge;
  return {
      {"name", set(name, "renamed")},
      {"the same keys at another url", set(url, "s3://copy/"), true},
      {"a url further up", move_root("vendor/eu/", "vendor/eu/")},
      {"a url further down", move_root("", "")},
      {"source.options", set(options, {{"region", "eu-west-1"}}), true},
      {"a wider layout", set(layout, "{*}/{YYYY}/{MM}/{DD}/"), true},
      {"month and day swapped", set(layout, "eu/{YYYY}/{DD}/{MM}/")},
      {"a coarser layout", set(layout, "eu/{YYYY}/{MM}/")},
      {"a finer layout", set(layout, "eu/{YYYY}/{MM}/{DD}/{HH}")},
      {"a flat layout", set(layout, "")},
      {"a like policy", by_policy("{*}/{YYYY}/{MM}/{DD}/"), true},
      {"an unlike policy", by_policy("eu/{YYYY}/{DD}/{MM}/")},
      {"timezone", set(timezone, "America/Los_Angeles")},
      {"partitioned_by", set(partitioned_by, PartitionedBy::kEvent), true},
      {"start", set(start, "2026-08-02"), true},
      {"end", set(end, "2026-08-01"), true},
      {"lateness", set(lateness, absl::Hours(30 * 24)), true},
      {"retention", set(retention, absl::Hours(90 * 24)), true},
      {"sweep", set(sweep, 50), true},
      {"sweep_every", set(sweep_every, absl::Minutes(1)), true},
      {"marker", set(marker, "_SUCCESS"), true},
      {"manifest", set(manifest, "manifest"), true},
      {"include", set(include, {"1*"}), true},
      {"exclude", set(exclude, {"*.csv"}), true},
      {"min_objects", set(min_objects, 5), true},
      {"format", set(format, "json"), true},
      {"path", set(path, "inner")},
      {"id", set(id, {"other"})},
      {"time", set(time, "received"), !merges},
      {"no time", set(time, ""), !merges},
      {"time_format", set(time_format, "%Y-%d-%m %H:%M:%S"), !merges},
      {"order_by", set(order_by, order_by.empty() && !id.empty() ? "sequence" : "")},
      {"a column's type", with_column(0, {"sequence", {ColumnType::kString}})},
      {"a column's from", with_column(0, {"sequence", {ColumnType::kInt64}, "other"})},
      {"a column's name", with_column(2, {.name = "remark", .from = "note"})},
      {"a new column", with_column(3, {"other"}), true},
      {"max_rejected", set(max_rejected, 1), true},
      {"latest", set(latest, mode == Mode::kReplace ? Latest::kFile : Latest::kAll), true},
      {"keep_if", set(keep_if, {{{"note", {"n"}}}}), true},
      {"drop_if", set(drop_if, {{{"other", {"710", "820"}}}}), true},
      {"omit", set(omit, {"other"}), true},
      {"rest", set(rest, false), true},
      {"hash_key", set(hash_key, "a key of some length"), true},
      {"a hashed column", with_column(2, {.name = "note", .hash = Column::kSha256})},
      {"a hashed id", with_column(3, {.name = "who", .from = "id", .hash = Column::kSha256})},
      {"on_mismatch", set(on_mismatch, OnMismatch::kRest), true},
      {"evolve", set(evolve, true), true},
      {"transform", set(transform, std::make_shared<PrefixIds>())},
      {"delimiter", set(delimiter, ';')},
      {"header", set(header, false)},
      {"names", set(names, {"other", "payload", "sequence", "sent", "received", "id", "note"})},
      {"skip_lines", set(skip_lines, 1)},
      {"null", set(null, {"1"})},
      {"quoting", set(quoting, false)},
      {"encoding", set(encoding, "latin-1")},
      {"decimal_comma", set(decimal_comma, true), true},
      {"escape", set(escape, '-')},
      {"long_delimiter", set(long_delimiter, ",,")},
      {"skip_footer", set(skip_footer, 1)},
      {"thousands", set(thousands, ","), true},
      {"short_rows", set(short_rows, ShortRows::kNull), true},
      {"long_rows", set(long_rows, LongRows::kReject), true},
      {"json", set(json, {.lenient = true}), true},
      {"members", set(members, {"*.csv"}), true},
      {"table", set(table, "another")},
      {"mode", set(mode, mode == Mode::kAppend ? Mode::kReplace : Mode::kAppend)},
      {"limits", set(limits, {.threads = 2, .requests = 2, .nesting = 1}), true},
  };
}

Setup FirstSetup(Shape shape) {
  PipelineOptions options{.name = "events", .limits = {.threads = 1, .requests = 1}};
  options.source = {.url = "s3://bucket/", .layout = "eu/{YYYY}/{MM}/{DD}/"};
  options.source.lateness = absl::Hours(24);
  options.records.time = "sent";
  options.records.columns = {{"sequence", {ColumnType::kInt64}}, {"payload"}, {"note"}};
  if (shape.has_id) options.records.id = {"id"};
  if (shape.ordered) options.records.order_by = "sequence";
  options.sink = {.table = "events", .mode = shape.mode};
  return {options};
}

// Three days, each with a JSON and a CSV file of two records. `payload` tells the records apart.
std::shared_ptr<ObjectStore> FeedUnder(const std::string& root) {
  auto store = std::make_shared<testing::MemoryStore>();
  for (int day = 1; day <= 3; ++day) {
    std::string json;
    std::string csv = "id,payload,sequence,sent,received,other,note\n";
    for (int i = 0; i < 2; ++i) {
      const std::string fields = fmt::format(
          R"("id":"j{0}{1}","payload":"json{0}{1}","sequence":1,"sent":"2026-08-0{0} 23:00:00",)"
          R"("received":"2026-08-1{0} 01:00:00","other":7{0}{1},"note":"n")",
          day, i);
      json += fmt::format(R"({{{0},"inner":[{{{0}}}]}})", fields) + '\n';
      csv += fmt::format(
          "\"é{0}{1}\",csv{0}{1},1,2026-08-0{0} 23:00:00,2026-08-1{0} 01:00:00,8{0}{1},n\n", day,
          i);
    }
    store->Put(fmt::format("{}2026/08/0{}/10.json", root, day), json);
    store->Put(fmt::format("{}2026/08/0{}/20.csv", root, day), csv);
  }
  return store;
}

class Trial {
 public:
  Trial(Setup first, Storage place) : setup(std::move(first)), storage(std::move(place)) {}

  absl::StatusOr<Pipeline> Open() const {
    return Pipeline::Create(setup.options, FeedUnder(setup.root), storage.connect_ledger(),
                            storage.sink, {.clock = clock_});
  }

  absl::Status Run(const RunOptions& run = {}) const {
    PARTINGEST_ASSIGN_OR_RETURN(const Pipeline pipeline, Open());
    PARTINGEST_RETURN_IF_ERROR(pipeline.Run(run).status());
    return pipeline.Backfill({"2026-08-01", "2026-08-03"}, run).status();
  }

  // By payload: the id, time and `sequence` of each row.
  std::multimap<std::string, std::string> Rows(const PipelineOptions& options) const {
    const TableSpec table{.name = options.sink.table,
                          .mode = *options.sink.mode,
                          .has_id = !options.records.id.empty(),
                          .columns = options.records.columns};
    std::multimap<std::string, std::string> rows;
    EXPECT_OK(storage.sink->Read(table, {}, [&](const Row& row) {
      rows.emplace(ToString(row.values[1], {ColumnType::kString}),
                   fmt::format("{} {} {}", row.id.value_or("-"),
                               row.time ? absl::ToUnixSeconds(*row.time) : 0,
                               ToString(row.values[0], table.columns[0].type)));
      return absl::OkStatus();
    }));
    return rows;
  }

  Setup setup;
  Storage storage;

 private:
  std::shared_ptr<Clock> clock_ = std::make_shared<testing::FakeClock>(
      absl::FromCivil(absl::CivilHour(2026, 8, 4, 12), absl::UTCTimeZone()));
};

void ExpectSafe(Trial& trial, const SettingChange& change,
                const std::function<Storage()>& storage) {
  const PipelineOptions first = trial.setup.options;
  ASSERT_OK(trial.Run());
  const auto before = trial.Rows(first);
  ASSERT_EQ(before.size(), 12);
  change.apply();
  Trial fresh(trial.setup, InMemory());
  ASSERT_OK(fresh.Run());
  const auto wanted = fresh.Rows(fresh.setup.options);

  absl::Status status = trial.Run();
  if (status.ok()) status = trial.Run({.reprocess = true});
  if (!status.ok()) {
    EXPECT_FALSE(change.harmless) << status;
    EXPECT_ERROR(status, kFailedPrecondition);
    EXPECT_EQ(trial.Rows(first), before);
    trial.storage.sink = storage().sink;
    ASSERT_OK(trial.Open()->Reset());
    ASSERT_OK(trial.Run());
    EXPECT_EQ(trial.Rows(trial.setup.options), wanted);
    return;
  }
  const auto after = trial.Rows(trial.setup.options);
  for (const auto& [payload, row] : before) {
    // `replace` rebuilds a partition from what the settings now admit, and `append` a key's rows.
    const RecordOptions& records = trial.setup.options.records;
    const bool filters = !records.drop_if.empty() || records.csv.skip_footer > 0;
    const bool may_go =
        (first.sink.mode == Mode::kReplace || (first.sink.mode == Mode::kAppend && filters)) &&
        !wanted.contains(payload);
    EXPECT_THAT(after.count(payload), ::testing::AnyOf(1, may_go ? 0 : 1)) << payload;
  }
  for (const auto& row : wanted) EXPECT_THAT(after, ::testing::Contains(row));
}

}  // namespace

void ExpectEveryChangeIsSafe(Shape shape, const std::function<Storage()>& storage) {
  for (size_t i = 0;; ++i) {
    Trial trial(FirstSetup(shape), storage());
    const std::vector<SettingChange> changes = ChangesOf(trial.setup);
    if (i == changes.size()) return;
    SCOPED_TRACE(fmt::format("{} under {}", changes[i].name, ToString(shape.mode)));
    ExpectSafe(trial, changes[i], storage);
  }
}

}  // namespace partingest::simulation
