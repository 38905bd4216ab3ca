// Stored bytes to typed batches on one thread: decompression, parsing, checks and conversions.

#include <benchmark/benchmark.h>
#include <isa-l/igzip_lib.h>

#include <array>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/decoded_object.h"
#include "fmt/format.h"
#include "format/object_decoder.h"

namespace partingest {
namespace {

constexpr int kDecodeEvents = 20'000;

struct Spelling {
  std::string_view start;
  std::string_view event;
  std::string_view between;
  std::string_view end;
};

constexpr std::string_view kJsonEvent =
    R"({{"event_id":"{:032x}","event_time":"2026-08-01T10:30:{:02}.861Z","status":"{}",)"
    R"("user_id":{},"cost":0.00{},"is_test":false,"context":{{"os":"android","version":"7.7.1"}}}})";
constexpr Spelling kJsonLines = {"", kJsonEvent, "\n", "\n"};
constexpr Spelling kJsonArray = {"[", kJsonEvent, ",", "]"};
constexpr Spelling kCsvRows = {
    "event_id,event_time,status,user_id,cost,is_test,context.os,version\n",
    "{:032x},2026-08-01T10:30:{:02}.861Z,{},{},0.00{},false,android,7.7.1", "\n", "\n"};

std::string SpellEvents(const Spelling& spelling) {
  constexpr std::array<std::string_view, 3> kStatuses = {"sent", "delivered", "opened"};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same data every run.
  std::string text(spelling.start);
  for (int n = 0; n < kDecodeEvents; ++n) {
    const uint64_t bits = random();
    text.append(n == 0 ? "" : spelling.between);
    text.append(fmt::format(fmt::runtime(spelling.event), bits, bits % 60, kStatuses[bits % 3],
                            bits % 20'000'000, bits % 97));
  }
  return text.append(spelling.end);
}

std::string GzipEvents(std::string text) {
  std::string out(text.size(), '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->level = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(text.data());
  stream->avail_in = static_cast<uint32_t>(text.size());
  stream->next_out = reinterpret_cast<uint8_t*>(out.data());
  stream->avail_out = static_cast<uint32_t>(out.size());
  isal_deflate_stateless(stream.get());
  return out.substr(0, stream->total_out);
}

class RowCounter final : public DecodeTarget {
 public:
  absl::Status Add(const Batch& batch) override {
    rows += static_cast<int64_t>(batch.size);
    return absl::OkStatus();
  }
  absl::Status Reject(int64_t /*row*/, std::string_view reason, std::string_view /*raw*/) override {
    return absl::DataLossError(std::string(reason));
  }

  int64_t rows = 0;
};

void Decode(benchmark::State& state, const Spelling& spelling, bool gzip) {
  const PipelineOptions options{
      .records = {.id = {"event_id"},
                  .time = "event_time",
                  .columns = {{"status", {ColumnType::kString}, "status"},
                              {"user_id", {ColumnType::kInt64}, "user_id"},
                              {"cost", {ColumnType::kDouble}, "cost"},
                              {"is_test", {ColumnType::kBool}, "is_test"},
                              {"os", {ColumnType::kString}, "context.os"}}}};
  const std::string text = SpellEvents(spelling);
  const std::string stored = gzip ? GzipEvents(text) : text;
  const auto decoder = ObjectDecoder::Create(options, {});
  RowCounter counter;
  for ([[maybe_unused]] auto iteration : state) {
    testing::MemoryBytes bytes(stored);
    const absl::Status status =
        decoder.ok() ? (*decoder)->Decode(bytes, {}, counter).status() : decoder.status();
    if (!status.ok()) {
      state.SkipWithError(status.ToString().c_str());
      break;
    }
  }
  state.SetItemsProcessed(counter.rows);
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(text.size()));
}

BENCHMARK_CAPTURE(Decode, JsonLines, kJsonLines, false);
BENCHMARK_CAPTURE(Decode, JsonLinesGzip, kJsonLines, true);
BENCHMARK_CAPTURE(Decode, JsonArray, kJsonArray, false);
BENCHMARK_CAPTURE(Decode, Csv, kCsvRows, false);
BENCHMARK_CAPTURE(Decode, CsvGzip, kCsvRows, true);

}  // namespace
}  // namespace partingest
