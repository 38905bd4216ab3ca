#include "services/inventory/inventory_rows.h"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "base/percent_decode.h"
#include "fmt/format.h"
#include "format/record_reader.h"
#include "nlohmann/json.hpp"
#include "source/reading/ranged_bytes.h"

namespace partingest {
namespace {

// Takes one file's rows: fields from CSV, and JSON from ORC or Parquet.
class InventoryRowWriter final : public RecordWriter {
 public:
  InventoryRowWriter(const std::vector<std::string>& columns, InventoryVisitor visit)
      : columns_(columns), visit_(visit) {}

  absl::Status SetFieldNames(std::span<const std::string> /*names*/) override {
    return absl::OkStatus();
  }

  absl::Status AddFields(std::span<const std::optional<std::string_view>> fields,
                         std::string_view raw) override {
    if (fields.size() != columns_.size()) {
      return Reject(
          fmt::format("it has {} fields, and fileSchema {}", fields.size(), columns_.size()), raw);
    }
    const auto field = [&](size_t column) {
      return column < fields.size() ? fields[column].value_or("") : std::string_view();
    };
    const auto says = [&](size_t column, const char* word) {
      return absl::EqualsIgnoreCase(internal::ToAbsl(field(column)), word);
    };
    std::string key(field(key_));
    std::ranges::replace(key, '+', ' ');
    return Take(internal::PercentDecode(key), field(tag_),
                !says(latest_, "false") && !says(deleted_, "true"));
  }

  absl::Status AddJson(std::string_view record) override {
    const auto row = nlohmann::json::parse(record, nullptr, /*allow_exceptions=*/false);
    const auto text = [&](const char* name) {
      const auto found = row.find(name);
      if (found == row.end() || !found->is_string()) return std::string_view();
      return std::string_view(found->get_ref<const std::string&>());
    };
    const auto says = [&](const char* name, bool value) {
      const auto found = row.find(name);
      return found != row.end() && found->is_boolean() && found->get<bool>() == value;
    };
    return Take(text("key"), text("e_tag"),
                !says("is_latest", false) && !says("is_delete_marker", true));
  }

  absl::Status Reject(std::string_view reason, std::string_view /*raw*/) override {
    return absl::DataLossError(fmt::format("row {}: {}", rows_ + 1, reason));
  }

 private:
  // Past the end if there is none.
  size_t ColumnNamed(std::string_view name) const {
    return static_cast<size_t>(std::ranges::find(columns_, name) - columns_.begin());
  }

  absl::Status Take(std::string_view key, std::string_view tag, bool current) {
    if (key.empty()) return Reject("it has no key", "");
    ++rows_;
    if (tag.size() >= 2 && tag.front() == '"' && tag.back() == '"') {
      tag = tag.substr(1, tag.size() - 2);
    }
    return current ? visit_(key, tag) : absl::OkStatus();
  }

  const std::vector<std::string>& columns_;
  const InventoryVisitor visit_;
  const size_t key_ = ColumnNamed("Key");
  const size_t tag_ = ColumnNamed("ETag");
  const size_t latest_ = ColumnNamed("IsLatest");
  const size_t deleted_ = ColumnNamed("IsDeleteMarker");
  int64_t rows_ = 0;
};

// Nothing is left to be detected, and none of the pipeline's own record settings applies.
PipelineOptions OptionsForInventory(const Limits& limits, const InventoryManifest& manifest) {
  PipelineOptions options;
  options.limits.memory = limits.memory;
  options.limits.threads = limits.threads;
  options.limits.temp_dir = limits.temp_dir;
  options.records.format = manifest.format;
  options.records.csv = {
      .delimiter = ',', .header = false, .names = manifest.columns, .skip_lines = 0};
  return options;
}

}  // namespace

absl::Status ReadInventoryRows(const PipelineSpec& spec, ObjectStore& store,
                               const std::string& manifest_key, const InventoryManifest& manifest,
                               InventoryVisitor visit) {
  const PipelineOptions options = OptionsForInventory(spec.options.limits, manifest);
  RecordReader reader(options, spec.formats);
  if (!reader.CheckFormat().ok()) {
    return absl::UnimplementedError(
        fmt::format("it is {0}, and this build lacks the {0} adapter (partingest::{0})",
                    options.records.format));
  }
  const auto read_file = [&](const InventoryManifest::File& file) -> absl::Status {
    PARTINGEST_ASSIGN_OR_RETURN(const ObjectInfo object,
                                FindInventoryFile(store, manifest_key, file));
    if (object.size != file.size) {
      return absl::DataLossError(fmt::format(
          "the manifest gives its size as {} bytes, but it has {}", file.size, object.size));
    }
    RangedBytes bytes(store, object, spec.memory.read, Digest::kMd5);
    InventoryRowWriter rows(manifest.columns, visit);
    absl::Status read = reader.Read(bytes, rows);
    // A wrong checksum explains bad content better than the decoder can.
    if (!read.ok() && !absl::IsDataLoss(read)) return read;
    PARTINGEST_ASSIGN_OR_RETURN(const std::string md5, bytes.Checksum());
    if (md5 == file.md5) return read;
    return absl::DataLossError(
        fmt::format("the manifest gives its MD5 as {:.64}, but it is {}", file.md5, md5));
  };
  for (const InventoryManifest::File& file : manifest.files) {
    PARTINGEST_RETURN_IF_ERROR(internal::Annotate(read_file(file), file.key));
  }
  return absl::OkStatus();
}

}  // namespace partingest
