#include <filesystem>
#include <string>

#include "conformance/test_macros.h"
#include "gmock/gmock.h"
#include "partingest/pipeline_file.h"
#include "support/temp_folder.h"

namespace partingest {
namespace {

class Extends : public ::testing::Test {
 protected:
  Extends() {
    Write("common/base.json", R"({
      "source": {"url": "exports", "layout": "", "sweep": 3, "marker": "_SUCCESS"},
      "records": {"omit": "ip", "drop_if": {"test": true}, "keep_if": {"a": 1},
                  "columns": [{"name": "a"}, {"name": "b", "from": "x"}]},
      "sink": {"url": "sqlite:base.db"}})");
  }

  std::string Write(const std::string& name, const std::string& text) const {
    folder_.Write(name, text);
    return folder_.path(name);
  }

  const TempFolder folder_;
  const std::filesystem::path root_ = std::filesystem::canonical(folder_.path());
};

TEST_F(Extends, AFileAddsToItsBaseAndEachKeepsItsOwnFolder) {
  ASSERT_OK_AND_ASSIGN(const PipelineOptions options, LoadPipelineFile(Write("sms.json", R"({
      "extends": "common/base.json", "name": "sms", "source": {"marker": null},
      "records": {"omit": ["phone"], "drop_if": [{"n": [1.5, null]}], "keep_if": {"b": "x"},
                  "columns": [{"name": "c"}, {"name": "b", "type": "int64"}]},
      "sink": {"url": "sqlite:own.db"}})")));
  EXPECT_EQ(options.source.url, (root_ / "common/exports").string());
  EXPECT_EQ(options.sink.url, "sqlite:" + (root_ / "own.db").string());
  EXPECT_EQ(options.source.sweep, 3);
  EXPECT_EQ(options.source.marker, "");
  const RecordOptions& records = options.records;
  EXPECT_THAT(records.omit, ::testing::ElementsAre("ip", "phone"));
  EXPECT_EQ(records.drop_if,
            (std::vector<Condition>{{{"test", {"true"}}}, {{"n", {"1.5", std::nullopt}}}}));
  EXPECT_EQ(records.keep_if, (std::vector<Condition>{{{"b", {"x"}}}}));
  EXPECT_EQ(
      records.columns,
      (std::vector<Column>{{"a", {}, "a"}, {"b", {ColumnType::kInt64}, "b"}, {"c", {}, "c"}}));
}

TEST_F(Extends, AMistakeNamesTheFile) {
  const auto load = [&](const std::string& base) {
    return LoadPipelineFile(Write("a.json", R"({"extends": )" + base + "}"));
  };
  Write("cut.json", "{");
  EXPECT_ERROR(load(R"("missing.json")"), kInvalidArgument, "extends: missing.json: no such file");
  EXPECT_ERROR(load(R"("cut.json")"), kInvalidArgument, "extends: cut.json: ");
  EXPECT_ERROR(load(R"("a.json")"), kInvalidArgument, "circle");
  EXPECT_ERROR(load("[]"), kInvalidArgument, "extends: must be");
}

}  // namespace
}  // namespace partingest
