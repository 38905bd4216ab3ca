// Adapters as a user of release 0.1 wrote them. Each overrides only what that release required, so
// a new pure virtual breaks the build, and a new virtual whose default is not enough fails a test.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <sstream>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "partingest/audit.h"
#include "partingest/pipeline.h"
#include "partingest/pipeline_file.h"
#include "partingest/registry.h"
#include "partingest/testing/memory_ledger.h"
#include "partingest/watch.h"

namespace outside {
namespace {

namespace pi = partingest;

using Lines = std::vector<std::string>;

// An object's version is its content.
class MapStore final : public pi::ObjectStore {
 public:
  void Put(const std::string& key, const std::string& data) {
    const std::scoped_lock lock(mutex_);
    objects_[key] = {key, data, data.size()};
  }

  absl::StatusOr<pi::ListPage> List(const pi::ListRequest& request) override {
    const std::scoped_lock lock(mutex_);
    pi::ListPage page;
    for (const auto& [key, object] : objects_) {
      if (!key.starts_with(request.prefix) || key <= request.start_after) continue;
      const size_t slash = request.delimited ? key.find('/', request.prefix.size()) : key.npos;
      const std::string name = slash == key.npos ? key : key.substr(0, slash + 1);
      if (name <= request.page || name == page.next_page) continue;
      if (std::ssize(page.objects) + std::ssize(page.prefixes) == request.max_entries) return page;
      if (slash == key.npos) {
        page.objects.push_back(object);
      } else {
        page.prefixes.push_back(name);
      }
      page.next_page = name;
    }
    page.next_page.clear();
    return page;
  }

  absl::StatusOr<pi::ObjectInfo> Stat(std::string_view key) override {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(std::string(key));
    if (found == objects_.end()) return absl::NotFoundError(std::string(key));
    return found->second;
  }

  absl::StatusOr<size_t> Read(const pi::ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    const absl::StatusOr<pi::ObjectInfo> current = Stat(object.key);
    if (!current.ok()) return current.status();
    if (current->version != object.version) return absl::AbortedError(object.key);
    return current->version.copy(out.data(), out.size(), offset);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, pi::ObjectInfo> objects_;
};

class ForwardingLedger final : public pi::Ledger {
 public:
  absl::StatusOr<pi::Lease> Acquire(std::string_view pipeline, std::string_view partition,
                                    absl::Time now, absl::Time expires) override {
    return inner_.Acquire(pipeline, partition, now, expires);
  }
  absl::Status Release(const pi::Lease& lease) override { return inner_.Release(lease); }
  absl::Status Renew(const pi::Lease& lease, absl::Time expires) override {
    return inner_.Renew(lease, expires);
  }
  absl::Status Record(const pi::Lease& lease, const pi::LedgerUpdate& update) override {
    return inner_.Record(lease, update);
  }
  absl::Status Intend(const pi::Lease& lease, int64_t commit,
                      const pi::LedgerUpdate& update) override {
    return inner_.Intend(lease, commit, update);
  }
  absl::Status Settle(const pi::Lease& lease) override { return inner_.Settle(lease); }
  absl::Status Drop(const pi::Lease& lease) override { return inner_.Drop(lease); }
  absl::StatusOr<std::vector<pi::PartitionRecord>> ListPartitions(
      std::string_view pipeline, const pi::PartitionQuery& query) override {
    return inner_.ListPartitions(pipeline, query);
  }
  absl::StatusOr<std::vector<std::optional<pi::ObjectRecord>>> FindObjects(
      std::string_view pipeline, std::string_view partition,
      std::span<const std::string_view> keys) override {
    return inner_.FindObjects(pipeline, partition, keys);
  }
  absl::StatusOr<std::vector<pi::ObjectRecord>> ListObjects(std::string_view pipeline,
                                                            const pi::ObjectQuery& query) override {
    return inner_.ListObjects(pipeline, query);
  }
  absl::StatusOr<std::vector<pi::Reject>> ListRejects(std::string_view pipeline,
                                                      const pi::RejectQuery& query) override {
    return inner_.ListRejects(pipeline, query);
  }
  absl::StatusOr<std::map<std::string, std::string>> GetNotes(std::string_view pipeline,
                                                              std::string_view prefix) override {
    return inner_.GetNotes(pipeline, prefix);
  }
  absl::Status SwapNote(std::string_view pipeline, std::string_view name, std::string_view expected,
                        std::string_view value) override {
    return inner_.SwapNote(pipeline, name, expected, value);
  }
  absl::Status Forget(std::string_view pipeline) override { return inner_.Forget(pipeline); }

 private:
  pi::testing::MemoryLedger inner_;
};

// Keeps every row that it is given, so a change that is applied twice shows.
class CommitOnlySink : public pi::Sink {
 public:
  absl::Status Commit(const pi::Change& change) override {
    return change.ForEachRow([&](const pi::Row& row) {
      rows_.push_back({std::string(*row.id), ToString(row.values[0], change.table.columns[0].type),
                       std::string(row.rest.value_or("{}")), std::string(row.source),
                       std::string(row.partition), std::string(row.key), std::string(row.version),
                       row.number, row.rank_time, row.commit});
      return absl::OkStatus();
    });
  }

  Lines Table() const {
    Lines lines;
    for (const Kept& row : rows_) lines.push_back(row.id + "=" + row.status);
    std::ranges::sort(lines);
    return lines;
  }

 protected:
  struct Kept {
    std::string id, status, rest, source, partition, key, version;
    int64_t number;
    absl::Time rank_time;
    int64_t commit;
  };

  std::vector<Kept> rows_;
};

// Serves one table and one source.
class MarkingSink final : public CommitOnlySink {
 public:
  void LoseTheNextAnswer() { loses_answer_ = true; }

  absl::Status Commit(const pi::Change& change) override {
    int64_t& mark = marks_[std::string(change.partition)];
    if (mark > 2 * change.commit) return absl::AbortedError("fenced off");
    if (mark == 2 * change.commit) return absl::OkStatus();
    if (absl::Status status = CommitOnlySink::Commit(change); !status.ok()) return status;
    mark = 2 * change.commit;
    return std::exchange(loses_answer_, false) ? absl::InternalError("lost") : absl::OkStatus();
  }

  absl::StatusOr<std::string> Open(const pi::TableSpec& /*table*/, bool create) override {
    exists_ |= create;
    if (!exists_) return absl::NotFoundError("no table");
    return "the only table";
  }

  absl::StatusOr<int64_t> Mark(const pi::TableSpec& /*table*/, std::string_view /*source*/,
                               std::string_view partition) override {
    return marks_[std::string(partition)];
  }

  absl::StatusOr<int64_t> Fence(const pi::TableSpec& /*table*/, std::string_view /*source*/,
                                std::string_view partition, int64_t commit) override {
    int64_t& mark = marks_[std::string(partition)];
    if (mark < 2 * commit) mark = 2 * commit + 1;
    return mark;
  }

  absl::Status Read(const pi::TableSpec& /*table*/, const pi::RowQuery& query,
                    absl::FunctionRef<absl::Status(const pi::Row&)> visit) override {
    for (const Kept& row : rows_) {
      if (row.partition < query.first_partition || (!query.id.empty() && row.id != query.id) ||
          (!query.last_partition.empty() && row.partition > query.last_partition)) {
        continue;
      }
      const pi::Value status = std::string_view(row.status);
      absl::Status visited = visit({{&status, 1},
                                    row.id,
                                    std::nullopt,
                                    row.rest,
                                    row.source,
                                    row.partition,
                                    row.key,
                                    row.version,
                                    row.number,
                                    row.rank_time,
                                    row.commit});
      if (!visited.ok()) return visited;
    }
    return absl::OkStatus();
  }

 private:
  bool exists_ = false;
  bool loses_answer_ = false;
  std::map<std::string, int64_t> marks_;
};

// Holds one message at most, and delivers it once.
class SlotQueue final : public pi::Queue {
 public:
  void Send(std::string body) {
    const std::scoped_lock lock(mutex_);
    waiting_ = {{"id", "receipt", std::move(body), 1}};
  }

  absl::StatusOr<std::vector<pi::QueueMessage>> Receive(
      const pi::ReceiveRequest& request) override {
    pi::NewSystemClock()->SleepFor(absl::Milliseconds(1), request.stop);
    const std::scoped_lock lock(mutex_);
    return std::exchange(waiting_, {});
  }
  std::vector<absl::Status> Delete(std::span<const std::string> receipts) override {
    return std::vector<absl::Status>(receipts.size());
  }
  std::vector<absl::Status> Extend(std::span<const std::string> receipts,
                                   absl::Duration /*visibility*/) override {
    return std::vector<absl::Status>(receipts.size());
  }

 private:
  std::mutex mutex_;
  std::vector<pi::QueueMessage> waiting_;
};

// Reads "PAIRS id status id status ...".
class PairsDecoder final : public pi::Decoder {
 public:
  absl::Status Decode(pi::Input& input, pi::RecordWriter& out) override {
    std::stringstream text;
    for (char byte = 0;; text << byte) {
      const absl::StatusOr<size_t> got = input.Read({&byte, 1});
      if (!got.ok()) return got.status();
      if (*got == 0) break;
    }
    absl::Status result = out.SetFieldNames(Lines{"id", "status"});
    std::string magic, id, status;
    for (text >> magic; result.ok() && text >> id >> status;) {
      result = out.AddFields(std::vector<std::optional<std::string_view>>{id, status}, id);
    }
    return result;
  }
};

class StillClock final : public pi::Clock {
 public:
  absl::Time Now() override {
    return absl::FromCivil(absl::CivilDay(2025, 8, 4), absl::UTCTimeZone());
  }
  bool SleepFor(absl::Duration duration, const std::stop_token& stop) override {
    return pi::NewSystemClock()->SleepFor(duration, stop);
  }
};

constexpr std::string_view kSettings = R"({
  "name": "deliveries",
  "source": {"url": "map://vendor", "layout": "{YYYY}-{MM}-{DD}/", "options": {"tier": "cold"}},
  "records": {"id": "id", "columns": [{"name": "status"}]},
  "sink": {"url": "marking:table", "mode": "append"},
  "ledger": {"url": "forwarding:facts"}
})";

class OutsideAdapters : public ::testing::Test {
 protected:
  void SetUp() override {
    store_->Put("2025-08-01/a", "PAIRS a sent b bounced");
    store_->Put("2025-08-02/b", R"({"id": "c", "status": "sent"})");
    const auto options = pi::ParsePipelineFile(kSettings, "/settings");
    ASSERT_TRUE(options.ok()) << options.status();
    options_ = *options;
  }

  pi::Pipeline Into(std::shared_ptr<pi::Sink> sink) const {
    return pi::Pipeline::Create(options_, store_, ledger_, std::move(sink),
                                {.clock = std::make_shared<StillClock>(), .formats = {format_}})
        .value();
  }

  const Lines loaded_ = {"a=sent", "b=bounced", "c=sent"};
  const pi::Format format_ = {"pairs", "PAIRS ", [](const pi::PipelineOptions&) {
                                return std::make_unique<PairsDecoder>();
                              }};
  std::shared_ptr<MapStore> store_ = std::make_shared<MapStore>();
  std::shared_ptr<ForwardingLedger> ledger_ = std::make_shared<ForwardingLedger>();
  std::shared_ptr<MarkingSink> sink_ = std::make_shared<MarkingSink>();
  pi::PipelineOptions options_;
};

TEST_F(OutsideAdapters, ASinkWithCommitAloneGetsEachRow) {
  const auto sink = std::make_shared<CommitOnlySink>();
  for (const int64_t records : {3, 0}) {
    EXPECT_EQ(Into(sink).Run().value().records_read, records);
    EXPECT_EQ(sink->Table(), loaded_);
  }
}

TEST_F(OutsideAdapters, ASinkWithMarksGetsEachRowOnceThoughAnAnswerIsLost) {
  sink_->LoseTheNextAnswer();
  Into(sink_).Run().IgnoreError();
  EXPECT_TRUE(Into(sink_).Run().value().failures.empty());
  EXPECT_EQ(sink_->Table(), loaded_);
}

TEST_F(OutsideAdapters, VerifyComparesTheStoreWithTheSink) {
  const pi::Pipeline pipeline = Into(sink_);
  ASSERT_TRUE(pipeline.Run().ok());
  const pi::VerifyResult result = Verify(pipeline, {"2025-08-01", "2025-08-02"}).value();
  EXPECT_TRUE(result.ok()) << ToJson(result);
  EXPECT_EQ(result.rows_matched, 3);

  store_->Put("2025-08-02/late", "PAIRS d sent");
  EXPECT_EQ(Verify(pipeline, {"2025-08-01", "2025-08-02"}).value().missing.count, 1);
}

TEST_F(OutsideAdapters, WatchLoadsWhatTheQueueNames) {
  const auto queue = std::make_shared<SlotQueue>();
  std::stop_source stop;
  int runs = 0;
  const auto on_run = [&](const pi::WatchedRun&) {
    if (++runs > 1) {
      stop.request_stop();
      return;
    }
    store_->Put("2025-08-03/c", "PAIRS d sent");
    queue->Send(R"({"Records": [{"eventName": "ObjectCreated:Put",
        "s3": {"bucket": {"name": "vendor"}, "object": {"key": "2025-08-03/c"}}}]})");
  };
  const pi::WatchTotals totals = Watch(Into(sink_), {.run = {.stop = stop.get_token()},
                                                     .on_run = on_run,
                                                     .queue = queue,
                                                     .events_url = "s3://vendor/"})
                                     .value();
  EXPECT_EQ(totals.event_runs, 1);
  EXPECT_EQ(totals.messages_deleted, 1);
  EXPECT_EQ(sink_->Table(), (Lines{"a=sent", "b=bounced", "c=sent", "d=sent"}));
}

TEST_F(OutsideAdapters, ARegistryOpensThemByTheirSchemes) {
  pi::Registry registry;
  registry.AddStore("map", [&](const std::string& url, const pi::AdapterOptions& options) {
    EXPECT_EQ(url, "map://vendor");
    EXPECT_EQ(options, (pi::AdapterOptions{{"tier", "cold"}}));
    return store_;
  });
  registry.AddLedger("forwarding", [&](const pi::LedgerOptions& ledger) {
    EXPECT_EQ(ledger.url, "forwarding:facts");
    return ledger_;
  });
  registry.AddSink("marking", [&](const pi::SinkOptions& sink, const pi::Registry&) {
    EXPECT_EQ(sink.url, "marking:table");
    return sink_;
  });
  registry.AddFormat(format_);
  const pi::Pipeline pipeline = registry.OpenPipeline(options_).value();
  EXPECT_EQ(pipeline.Backfill({"2025-08-01", "2025-08-02"}).value().objects_ingested, 2);
  EXPECT_EQ(sink_->Table(), loaded_);
}

TEST_F(OutsideAdapters, ARegistryHasADefaultLedgerForOptionsThatNameNone) {
  pi::Registry registry;
  Lines opened;
  for (const char* scheme : {"sqlite", "postgresql"}) {
    registry.AddLedger(scheme, [&](const pi::LedgerOptions& ledger) {
      opened.push_back(ledger.url);
      return ledger_;
    });
  }
  for (const char* sink : {"sqlite:w.db", "postgresql:///w", "marking:table"}) {
    EXPECT_TRUE(registry.OpenLedger({.name = "n", .sink = {.url = sink}}).ok()) << sink;
  }
  EXPECT_EQ(opened, (Lines{"sqlite:w.db", "postgresql:///w", "sqlite:n.ledger.db"}));
}

// LoadPipelineFile takes no Registry, and knows the bundled schemes all the same.
TEST(ReleasedPipelineFile, AnchorsPathsAndChoosesTheLedger) {
  const std::filesystem::path folder = std::filesystem::canonical(::testing::TempDir()) /
                                       ("release-" + std::to_string(std::random_device()()));
  std::filesystem::create_directory(folder);
  // Takes and gives the URLs of the source, the sink and the ledger.
  const auto load = [&](const std::string& source, const std::string& sink,
                        const std::string& ledger = "") {
    std::ofstream(folder / "p.json")
        << R"({"name": "n", "source": {"layout": "", "url": ")" << source
        << R"("}, "sink": {"url": ")" << sink
        << (ledger.empty() ? "" : R"("}, "ledger": {"url": ")" + ledger) << R"("}})";
    const auto options = pi::LoadPipelineFile(folder / "p.json");
    if (!options.ok()) return Lines{options.status().ToString()};
    return Lines{options->source.url, options->sink.url, options->ledger.url};
  };
  const std::string here = folder.string() + "/";
  const std::string beside = "sqlite:" + here + "n.ledger.db";
  EXPECT_EQ(load("in", "sqlite:w.db"), (Lines{here + "in", "sqlite:" + here + "w.db", ""}));
  EXPECT_EQ(load("file:in", "delta:t"), (Lines{here + "in", "delta:" + here + "t", beside}));
  EXPECT_EQ(load("/in", "sqlite:/w.db", "sqlite:l.db"),
            (Lines{"/in", "sqlite:/w.db", "sqlite:" + here + "l.db"}));
  EXPECT_EQ(load("s3://b/in", "delta:s3://b/t"), (Lines{"s3://b/in", "delta:s3://b/t", beside}));
  EXPECT_EQ(load("file:///in", "postgresql:///w"), (Lines{"file:///in", "postgresql:///w", ""}));
  EXPECT_EQ(load("/in", "postgres:///w"), (Lines{"/in", "postgres:///w", ""}));
  EXPECT_EQ(load("mine:in", "mine:t"), (Lines{"mine:in", "mine:t", beside}));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace outside
