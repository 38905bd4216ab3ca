#pragma once

// Checks that the shortcuts of decoding, columns and spare threads, change nothing.

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/digest.h"
#include "base/thread_pool.h"
#include "conformance/decoded_object.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "gtest/gtest.h"

namespace partingest::testing {

using Lines = std::vector<std::string>;

inline SpareThreads SpareThreadsOf(ThreadPool& pool, size_t count) {
  return {.count = [count] { return count; },
          .post = [&pool](std::function<void()> task) { pool.Post(0, std::move(task)); }};
}

// All that comes of an object: rows, rejects, counts and drift; or the error.
inline Lines Everything(std::string_view file, PipelineOptions options,
                        const std::vector<Format>& formats = {}, SpareThreads spare = {},
                        const TableRules* rules = nullptr) {
  for (Column& column : options.records.columns) {
    if (column.from.empty() && column.from_key.empty()) column.from = column.name;
  }
  options.limits.temp_dir = ::testing::TempDir();
  MemoryBytes bytes(file);
  DecodedObject object(options.records.columns);
  const std::vector<std::pair<std::string, std::string>> key_fields = {{"account", "acme"}};
  const auto decoder = ObjectDecoder::Create(options, formats, rules, std::move(spare)).value();
  const absl::StatusOr<DecodeCounts> counts = decoder->Decode(bytes, key_fields, object);
  if (!counts.ok()) return {counts.status().ToString()};
  Lines lines = {fmt::format("{} records, {} rejects, {} filtered, {} erased, {} rescued, {}",
                             counts->records, counts->rejects, counts->filtered, counts->erased,
                             counts->rescued, counts->undeclared_fields)};
  for (const auto& row : object.rows) {
    lines.push_back(fmt::format("{} {} {} {} {}", row.number, row.id, row.time, row.rest,
                                fmt::join(row.columns, "|")));
  }
  for (const auto& reject : object.rejects) {
    lines.push_back(fmt::format("{}! {} {}", reject.number, reject.reason, reject.raw));
  }
  for (const auto& [path, seen] : *counts->fields) {
    lines.push_back(fmt::format("{}: {} {}", path, seen.kinds, seen.misfit));
  }
  return lines;
}

inline void ExpectSameLines(const Lines& actual, const Lines& expected) {
  for (size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
    ASSERT_EQ(actual[i], expected[i]) << "line " << i;
  }
  ASSERT_EQ(actual.size(), expected.size());
}

// Stands between a decoder and its writer, counts the records that come as JSON, and can hide that
// the writer takes columns.
class WatchedDecoder final : public Decoder, private RecordWriter {
 public:
  static Format Of(Format format, bool columns, int& json_records) {
    format.new_decoder = [inner = format.new_decoder, columns,
                          &json_records](const PipelineOptions& options) {
      return std::make_unique<WatchedDecoder>(inner(options), columns, json_records);
    };
    return format;
  }

  WatchedDecoder(std::unique_ptr<Decoder> inner, bool columns, int& json_records)
      : inner_(std::move(inner)), columns_(columns), json_records_(json_records) {}

  absl::Status Decode(Input& input, RecordWriter& out) override {
    out_ = &out;
    return inner_->Decode(input, *this);
  }

 private:
  absl::Status AddJson(std::string_view record) override {
    ++json_records_;
    return out_->AddJson(record);
  }
  absl::Status SetFieldNames(std::span<const std::string> names) override {
    return out_->SetFieldNames(names);
  }
  absl::Status AddFields(std::span<const std::optional<std::string_view>> fields,
                         std::string_view raw) override {
    return out_->AddFields(fields, raw);
  }
  absl::Status Reject(std::string_view reason, std::string_view raw) override {
    ++json_records_;
    return out_->Reject(reason, raw);
  }
  std::vector<size_t> OfferFields(std::span<const TypedField> fields) override {
    return columns_ ? out_->OfferFields(fields) : RecordWriter::OfferFields(fields);
  }
  absl::Status AddColumns(const ColumnRecords& records) override {
    return columns_ ? out_->AddColumns(records) : RecordWriter::AddColumns(records);
  }

  const std::unique_ptr<Decoder> inner_;
  const bool columns_;
  int& json_records_;
  RecordWriter* out_ = nullptr;
};

// How many of the file's records come as JSON.
inline int CountJsonRecords(const Format& format, std::string_view file,
                            const PipelineOptions& options) {
  int records = 0;
  Everything(file, options, {WatchedDecoder::Of(format, true, records)});
  return records;
}

inline void ExpectSameAsThroughJson(const Format& format, std::string_view file,
                                    const PipelineOptions& options,
                                    const TableRules* rules = nullptr) {
  int records = 0;
  const Lines expected =
      Everything(file, options, {WatchedDecoder::Of(format, false, records)}, {}, rules);
  ASSERT_GT(records, 0) << expected[0];
  ThreadPool pool(2);
  ExpectSameLines(Everything(file, options, {format}, SpareThreadsOf(pool, 2), rules), expected);
}

// Reads each of the `fields` as every type, as the id and as the time, with each way of shaping.
// `fields` have their natural types. The first is text, and some record has "a" in it.
inline void ExpectSameInEveryPipeline(const Format& format, std::string_view file,
                                      const std::vector<Column>& fields) {
  const auto check = [&](const std::string& what, const auto& change,
                         const TableRules* rules = nullptr) {
    SCOPED_TRACE(what);
    PipelineOptions options = {.records = {.columns = fields}};
    change(options);
    ExpectSameAsThroughJson(format, file, options, rules);
  };
  using Options = PipelineOptions;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string& name = fields[i].name;
    SCOPED_TRACE(name);
    for (const char* type :
         {"string", "int64", "double", "decimal(20,3)", "bool", "timestamp", "date", "json"}) {
      for (const OnMismatch mismatch : {OnMismatch::kReject, OnMismatch::kRest}) {
        check(type, [&](Options& o) {
          o.records.columns[i].type = *ParseColumnType(type);
          o.records.on_mismatch = mismatch;
        });
      }
    }
    check("id", [&](Options& o) { o.records.id = {name}; });
    check("part of the id", [&](Options& o) { o.records.id = {fields[0].name, name}; });
    check("time", [&](Options& o) { o.records.time = name; });
    check("required", [&](Options& o) { o.records.columns[i].required = true; });
    check("twice", [&](Options& o) { o.records.columns.push_back({"again", {}, name}); });
    check("filtered", [&](Options& o) { o.records.drop_if = {{{name, {std::nullopt, "a"}}}}; });
    check("hashed",
          [&](Options& o) { o.records.columns[i] = {.name = name, .hash = Column::kSha256}; });
    for (const bool omitted : {false, true}) {
      check("undeclared", [&](Options& o) {
        std::erase(o.records.columns, fields[i]);
        o.records.evolve = i % 2 == 0;
        if (omitted) o.records.omit = {name};
      });
    }
  }
  check("zone", [](Options& o) { o.source.timezone = "America/New_York"; });
  check("pattern", [](Options& o) { o.records.time_format = "%Y-%d-%m"; });
  check("few fields", [](Options& o) { o.limits.columns = 3; });
  check("absent", [](Options& o) {
    o.records.columns.push_back({.name = "absent"});
    o.records.columns.push_back({.name = "account", .from_key = "account"});
  });
  for (size_t size = 100; size < 2000; size += 37) {
    check("small records", [&](Options& o) { o.limits.record_size = size; });
  }
  const auto erased = std::make_shared<ErasedSet>(
      std::vector{HashToErase(TextHasher("key"), std::string_view("a"), {})});
  for (const std::string& column : {std::string("_id"), fields[0].name}) {
    const TableRules rules = {.erased = {{column, {.hashes = 1, .set = erased}}}};
    const auto erase = [&](Options& o) {
      o.records.id = {fields[0].name};
      o.records.hash_key = "key";
    };
    check("erased", erase, &rules);
  }
}

}  // namespace partingest::testing
