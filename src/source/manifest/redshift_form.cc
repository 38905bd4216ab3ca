#include <istream>
#include <streambuf>
#include <string>

#include "base/status.h"
#include "fmt/format.h"
#include "nlohmann/json.hpp"
#include "source/manifest/manifest_file.h"

namespace partingest {
namespace {

// A Window for a parser that takes an istream. It ends early once `status` holds an error.
class WindowBuffer final : public std::streambuf {
 public:
  WindowBuffer(Window& in, const absl::Status& status) : in_(in), status_(status) {}

 private:
  int_type underflow() override {
    if (!status_.ok()) return traits_type::eof();
    piece_ = in_.Peek(size_t{16} << 10);
    in_.Skip(piece_.size());
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
  }

  Window& in_;
  const absl::Status& status_;
  std::string piece_;
};

absl::StatusOr<std::optional<int64_t>> CountInMeta(const nlohmann::json& meta, const char* name) {
  const auto found = meta.find(name);
  if (found == meta.end() || found->is_null()) return std::optional<int64_t>();
  if (!found->is_number_unsigned() || found->get<int64_t>() < 0) {
    return absl::DataLossError(fmt::format("meta.{} is not a whole number", name));
  }
  return std::optional(found->get<int64_t>());
}

absl::StatusOr<ManifestEntry> EntryOfJson(const nlohmann::json& json) {
  ManifestEntry entry;
  if (const auto url = json.find("url"); url != json.end() && url->is_string()) {
    url->get_to(entry.name);
  }
  if (entry.name.empty()) return absl::DataLossError("it has no url");
  if (const auto mandatory = json.find("mandatory"); mandatory != json.end()) {
    if (!mandatory->is_boolean()) return absl::DataLossError("mandatory is not true or false");
    mandatory->get_to(entry.mandatory);
  }
  if (const auto meta = json.find("meta"); meta != json.end() && !meta->is_null()) {
    if (!meta->is_object()) return absl::DataLossError("meta is not an object");
    PARTINGEST_ASSIGN_OR_RETURN(entry.size, CountInMeta(*meta, "content_length"));
    PARTINGEST_ASSIGN_OR_RETURN(entry.rows, CountInMeta(*meta, "record_count"));
  }
  return entry;
}

}  // namespace

absl::Status ReadRedshiftManifest(Window& in, ManifestVisitor visit, bool* by_redshift) {
  using Event = nlohmann::json::parse_event_t;
  absl::Status status;
  bool under_entries = false;
  bool under_author = false;
  bool report_keys = false;
  bool has_entries = false;
  int64_t number = 0;
  // Returning false drops a value, so the document never holds more than one entry.
  const auto take = [&](int depth, Event event, const nlohmann::json& value) {
    if (depth == 1 && event == Event::key) {
      report_keys = value == "reportKeys";
      under_entries = report_keys || value == "entries";
      under_author = value == "author";
    }
    if (under_author && depth > 0) {
      if (by_redshift != nullptr && value == "Amazon Redshift") *by_redshift = true;
      return depth == 1;
    }
    if (depth == 0 || !under_entries) return depth == 0;
    if (depth == 1 && event == Event::array_start) has_entries = true;
    const bool ends = event == Event::object_end || event == Event::array_end;
    if (depth != 2 || !has_entries || !(ends || event == Event::value)) return true;
    if (status.ok()) {
      const absl::StatusOr<ManifestEntry> entry =
          report_keys && value.is_string() ? ManifestEntry{.name = value, .from_bucket = true}
                                           : EntryOfJson(value);
      ++number;
      status = entry.ok() ? visit(*entry)
                          : internal::Annotate(entry.status(), fmt::format("entry {}", number));
    }
    return false;
  };
  WindowBuffer buffer(in, status);
  std::istream stream(&buffer);
  const bool valid =
      !nlohmann::json::parse(stream, take, /*allow_exceptions=*/false).is_discarded();
  PARTINGEST_RETURN_IF_ERROR(status);
  if (!valid) {
    return absl::DataLossError(
        fmt::format("the JSON is cut short or invalid, after {} whole entries", number));
  }
  return has_entries ? absl::OkStatus()
                     : absl::DataLossError(R"(it has no array "entries" or "reportKeys")");
}

}  // namespace partingest
