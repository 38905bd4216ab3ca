// Spare threads decode pieces of a large text, and nothing may show of it.

#include <random>
#include <string>
#include <vector>

#include "fmt/format.h"
#include "gmock/gmock.h"
#include "support/same_decoding.h"

namespace partingest::testing {
namespace {

using ::testing::HasSubstr;

// Well beyond what is read before any sharing starts.
constexpr size_t kSharedSize = size_t{5} << 19;

PipelineOptions PiecesOptions() {
  return {.records = {.id = {"id"},
                      .columns = {{.name = "n", .type = {ColumnType::kInt64}},
                                  {.name = "note"},
                                  {.name = "account", .from_key = "account"}},
                      .drop_if = {{{"n", {"7"}}}}}};
}

// Lines of `usual`, among which one in `rarity` is one of `odd`. Each has its number for "{0}".
std::string MixedText(std::string text, const std::string& usual,
                      const std::vector<std::string>& odd, unsigned rarity) {
  std::mt19937 random(rarity);
  for (int i = 0; text.size() < kSharedSize; ++i) {
    const std::string& line = random() % rarity == 0 ? odd[random() % odd.size()] : usual;
    text += fmt::format(fmt::runtime(line), i, i % 10, std::string(random() % 200, 'x'));
  }
  return text;
}

// Returns the first line of the outcome.
std::string ExpectSameWithThreads(const std::string& text,
                                  const PipelineOptions& options = PiecesOptions()) {
  const Lines expected = Everything(text, options);
  for (const int threads : {0, 3}) {
    SCOPED_TRACE(threads);
    // Without threads each piece is decoded as it is posted. Spare ones come and go.
    ThreadPool pool(threads);
    int posted = 0;
    size_t asked = 0;
    const SpareThreads spare{.count = [&] { return threads == 0 || ++asked % 16 < 9 ? 2 : 0; },
                             .post =
                                 [&](std::function<void()> task) {
                                   ++posted;
                                   pool.Post(0, std::move(task));
                                 }};
    ExpectSameLines(Everything(text, options, {}, spare), expected);
    EXPECT_GT(posted, 0);
  }
  return expected[0];
}

const std::string kJsonLine = R"({{"id":"{0}","n":{1},"note":"{2}","more":[{0}]}})"
                              "\n";
const std::string kCsvLine = "{0},{1},{2},more\r\n";

TEST(PiecesTest, JsonWithEveryKindOfDamage) {
  const std::vector<std::string> odd = {
      "\n",
      "  {{\"id\":\"indented{0}\"}}\r\n",
      "{{\"id\":\"{0}\",\"n\":\"misfit\"}}\n",
      "{{\"n\":1,\"new{1}\":{{\"deep\":1.5}}}}\n",
      "{{\"id\":\"cut{0}\",\"note\":\"{2}\n",
      "{{\"id\":\"glued{0}\"}}{{\"id\":\"to{0}\"}}\n",
      "{{\n\"id\":\"pretty{0}\",\"inner\":\n{{\"id\":\"no record\"}}\n}}\n",
      "[\n{{\"id\":\"first{0}\"}},\n{{\"id\":\"last{0}\"}}\n]\n",
      "\xEF\xBB\xBF{{\"id\":\"marked{0}\"}}\n",
      "not JSON\n"};
  for (const unsigned rarity : {3, 100, 5000}) {
    EXPECT_THAT(ExpectSameWithThreads(MixedText("", kJsonLine, odd, rarity)), HasSubstr("records"));
  }
}

TEST(PiecesTest, LinesWithinARecordAreNoRecords) {
  const std::string inner = MixedText("", "{{\"id\":\"inner{0}\"}}\n,\n", {"{{}},\n"}, 50);
  const std::string lines = MixedText("", kJsonLine, {kJsonLine}, 1);
  const std::string text = lines + "{\n\"id\":\"outer\",\"list\":[\n" + inner + "{}]}\n" + lines;
  EXPECT_THAT(ExpectSameWithThreads(text), HasSubstr(" 0 rejects"));
}

TEST(PiecesTest, CsvWithEveryKindOfDamage) {
  const std::vector<std::string> odd = {"\n",
                                        ",,,\n",
                                        "{0},1,\"two\nlines, \"\"{2}\"\"\",more\n",
                                        "{0},1,\"a\nfalse,2,row,here\nb\nc\nd\",more\n",
                                        "{0},misfit,,\n",
                                        "{0},7\n",
                                        "{0},1,too,many,fields\n",
                                        "{0},1,\"stray,more\n",
                                        "id,n,note,other\n"};
  for (const unsigned rarity : {20, 300, 5000}) {
    const std::string head =
        MixedText("id,n,note,other\n", kCsvLine, {kCsvLine}, 1).substr(0, 99'999);
    const std::string text = MixedText(head.substr(0, head.rfind('\n') + 1), kCsvLine, odd, rarity);
    EXPECT_THAT(ExpectSameWithThreads(text), HasSubstr("records"));
    PipelineOptions small = PiecesOptions();
    small.limits.record_size = 200;
    ExpectSameWithThreads(text, small);
  }
}

TEST(PiecesTest, ARepeatedHeaderInAnotherOrderHoldsFromThereOn) {
  const std::string text = MixedText("id,n,note,other\n", kCsvLine, {kCsvLine}, 1) +
                           MixedText("n,other,id,note\n", "{1},more,{0},{2}\n", {"\n"}, 99);
  EXPECT_THAT(ExpectSameWithThreads(text), HasSubstr(" 0 rejects"));
}

TEST(PiecesTest, RowsFarLargerThanTheirText) {
  PipelineOptions options = PiecesOptions();
  for (int i = 0; i < 100; ++i) options.records.columns.push_back({.name = fmt::format("c{}", i)});
  EXPECT_THAT(ExpectSameWithThreads(MixedText("", kJsonLine, {"\n"}, 99), options),
              HasSubstr(" 0 rejects"));
}

TEST(PiecesTest, ErrorsOfTheStoreAndOfTheTargetComeBackUnchanged) {
  const std::string text = MixedText("", kJsonLine, {"\n"}, 99);
  const PipelineOptions options;
  ThreadPool pool(2);
  const auto decoder = *ObjectDecoder::Create(options, {}, nullptr, SpareThreadsOf(pool, 2));
  MemoryBytes failing(text, 1000);
  failing.FailAfter(text.size() - 5000, absl::UnavailableError("gone"));
  DecodedObject object({});
  EXPECT_EQ(decoder->Decode(failing, {}, object).status(), absl::UnavailableError("gone"));

  // Pieces are under way when the target is first called.
  const std::string late = std::string(kSharedSize, '\n') + text;
  MemoryBytes bytes(late);
  const PipelineOptions json = {.records = {.format = "json"}};
  object.answer = absl::CancelledError("stop");
  EXPECT_EQ((*ObjectDecoder::Create(json, {}, nullptr, SpareThreadsOf(pool, 2)))
                ->Decode(bytes, {}, object)
                .status(),
            object.answer);
}

}  // namespace
}  // namespace partingest::testing
