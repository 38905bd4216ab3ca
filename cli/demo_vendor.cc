#include "cli/demo_vendor.h"

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <fstream>
#include <memory>
#include <system_error>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

constexpr std::string_view kDemoPipeline = R"({
  "name": "deliveries",
  "source": {
    "url": "exports",
    "layout": "event_date={YYYY}-{MM}-{DD}/",
    "lateness": "3d"
  },
  "records": {
    "id": "event_id",
    "time": "event_time",
    "columns": [
      {"name": "status", "type": "string"},
      {"name": "channel", "type": "string", "from": "message.channel"}
    ]
  },
  "sink": {"url": "sqlite:warehouse.db"}
}
)";

absl::StatusOr<std::string> Gzip(std::string text) {
  std::string packed(2 * text.size() + ISAL_DEF_MAX_HDR_SIZE, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(text.data());
  stream->avail_in = static_cast<uint32_t>(text.size());
  stream->next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream->avail_out = static_cast<uint32_t>(packed.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) {
    return absl::InternalError("cannot compress the demo's export");
  }
  packed.resize(stream->total_out);
  return packed;
}

}  // namespace

DemoVendor::DemoVendor(std::filesystem::path folder, absl::CivilDay today)
    : folder_(std::move(folder)), today_(today) {}

absl::StatusOr<std::string> DemoVendor::WritePipelineFile() const {
  const std::filesystem::path path = folder_ / "pipeline.json";
  PARTINGEST_RETURN_IF_ERROR(Put(path, kDemoPipeline));
  return path.string();
}

absl::Status DemoVendor::Deliver(int days_ago, int part, Content content) const {
  const std::string date = Date(days_ago);
  std::string lines;
  for (int i = 0; i < kEventsPerFile; ++i) {
    const bool bounced = content == Content::kCorrected && i % 10 == 0;
    lines += fmt::format(R"({{"event_id":"{0}-{1}-{2}","event_time":"{0}T{3:02}:{4:02}:00Z",)"
                         R"("status":"{5}","message":{{"channel":"{6}"}}}})"
                         "\n",
                         date, part, i, i % 24, i % 60, bounced ? "bounced" : "delivered",
                         i % 3 == 0 ? "sms" : "email");
  }
  PARTINGEST_ASSIGN_OR_RETURN(std::string packed, Gzip(std::move(lines)));
  if (content == Content::kTruncated) packed.resize(packed.size() / 2);
  return Put(folder_ / fmt::format("exports/event_date={}/part-{}.json.gz", date, part), packed);
}

std::string DemoVendor::Date(int days_ago) const {
  return absl::FormatCivilTime(today_ - days_ago);
}

absl::Status DemoVendor::Put(const std::filesystem::path& path, std::string_view data) const {
  const std::filesystem::path upload = folder_ / "upload";
  std::ofstream file(upload, std::ios::binary);
  file << data;
  file.close();
  std::error_code error;
  if (file.fail()) error = std::make_error_code(std::errc::io_error);
  if (!error) std::filesystem::create_directories(path.parent_path(), error);
  if (!error) std::filesystem::rename(upload, path, error);
  if (!error) return absl::OkStatus();
  return absl::UnavailableError(fmt::format("cannot write {}: {}", path.string(), error.message()));
}

}  // namespace partingest::cli
