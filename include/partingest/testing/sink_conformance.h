#pragma once

// The contract of sink.h as GoogleTest suites. Link partingest::conformance, and write:
//
//   const SinkUnderTest kMine([] {
//     auto database = std::make_shared<ScratchDatabase>();
//     return SinkStorage{.connect = [database] { return NewMySink(database->url()); }};
//   });
//   INSTANTIATE_TEST_SUITE_P(Mine, SinkCommitConformance, ::testing::Values(kMine));
//   INSTANTIATE_TEST_SUITE_P(Mine, SinkConformance, ::testing::Values(kMine));

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "partingest/sink.h"
#include "partingest/testing/memory_sink.h"

namespace partingest::testing {

// Where one test's tables are kept. It outlives the sinks that it gives.
struct SinkStorage {
  // Gives a sink on this storage. SinkConformance calls it several times.
  std::function<std::shared_ptr<Sink>()> connect;
  // For a sink without Read: the rows of a table, in any order.
  std::function<std::vector<StoredRow>(const TableSpec&)> rows;
  // Removes a table as its owner would. Without it, that test is skipped.
  std::function<void(const std::string& table)> drop_table;
  // Set this if the sink's `merge` keeps one row for each id in each UTC day, instead of one in the
  // whole table.
  bool merges_by_day = false;
};

class SinkUnderTest {
 public:
  // `new_storage` is called once for each test, and its storage starts empty.
  explicit SinkUnderTest(std::function<SinkStorage()> new_storage);

  SinkStorage NewStorage() const { return new_storage_(); }

  friend void PrintTo(const SinkUnderTest& /*sink*/, std::ostream* out) { *out << "a sink"; }

 private:
  std::function<SinkStorage()> new_storage_;
};

// For any sink, even one with Commit alone: the three modes, ranking, types and atomicity. Its
// tests' names start with their mode, so --gtest_filter can leave out a mode that a sink lacks.
class SinkCommitConformance : public ::testing::TestWithParam<SinkUnderTest> {};

// The rest, for a sink that keeps marks and has Read.
class SinkConformance : public ::testing::TestWithParam<SinkUnderTest> {
 public:
  static void SetUpTestSuite();
};

// For a sink that also has notes, RemoveRows and WidenColumns.
class SinkUpkeepConformance : public ::testing::TestWithParam<SinkUnderTest> {
 public:
  static void SetUpTestSuite();
};

}  // namespace partingest::testing
