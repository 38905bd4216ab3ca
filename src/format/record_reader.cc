#include "format/record_reader.h"

#include <algorithm>

#include "base/guarded.h"
#include "base/status.h"
#include "fmt/format.h"
#include "format/compression/archive_reader.h"
#include "format/csv/csv_decoder.h"
#include "format/detect_format.h"
#include "format/json/json_decoder.h"

namespace partingest {
namespace {

absl::Status Drain(Window& in) {
  while (in.Has(1)) in.Skip(in.view().size());
  return in.status();
}

bool IsContentFault(const absl::Status& status) {
  return absl::IsDataLoss(status) || absl::IsUnimplemented(status);
}

class SheetStream final : public ByteStream {
 public:
  explicit SheetStream(const Sheet& sheet) : sheet_(sheet) {}
  absl::StatusOr<size_t> Read(std::span<char> out) override { return sheet_.read(out); }

 private:
  const Sheet& sheet_;
};

// What the settings say of a file's syntax does not hold for the text of a sheet.
PipelineOptions OptionsForSheets(PipelineOptions options) {
  CsvOptions& csv = options.records.csv;
  csv.delimiter = ',';
  csv.long_delimiter.clear();
  csv.quoting = true;
  csv.escape = '"';
  csv.encoding = "utf-8";
  csv.short_rows = ShortRows::kNull;
  options.records.format = "csv";
  return options;
}

}  // namespace

const Format* RecordReader::FindFormat(const std::string& name) const {
  const auto format = std::ranges::find(formats_, name, &Format::name);
  return format == formats_.end() ? nullptr : &*format;
}

absl::Status RecordReader::CheckFormat() const {
  const std::string& name = options_.records.format;
  if (name == "auto" || name == "json" || name == "csv" || FindFormat(name) != nullptr) {
    return absl::OkStatus();
  }
  if (name == "parquet" || name == "avro" || name == "orc" || name == "xlsx") {
    return absl::InvalidArgumentError(fmt::format(
        "records.format is \"{0}\", and this build lacks the {0} adapter (partingest::{0})", name));
  }
  std::string known = "auto, json, csv";
  for (const Format& format : formats_) known.append(", ").append(format.name);
  return absl::InvalidArgumentError(
      fmt::format("records.format \"{}\" is unknown: use one of {}", name, known));
}

absl::Status RecordReader::Read(StoredBytes& bytes, RecordWriter& out) {
  PARTINGEST_RETURN_IF_ERROR(CheckFormat());
  kind_ = {};
  members_ = MemberChoice(options_.records.members);
  StoredStream stream(bytes);
  Expansion expansion{.stored = stream, .limit = options_.limits.expansion};
  const absl::Status status = ReadLayer(stream, &bytes, 0, expansion, out);
  if (status.ok()) return members_.Finish();
  if (members_.label().empty() || !IsContentFault(status) || stream.failed()) return status;
  const bool all = options_.records.members.empty();
  return {status.code(),
          fmt::format("{}: {}{}", members_.label(), internal::Message(status),
                      all ? "; if the records are in other members, set records.members" : "")};
}

absl::Status RecordReader::ReadLayer(ByteStream& stream, StoredBytes* stored, int depth,
                                     Expansion& expansion, RecordWriter& out) {
  // Firehose compresses what was gzip already, and a zip can hold gzip files.
  constexpr int kMostLayers = 3;
  Window in(stream);
  const std::string_view head = in.Peek(kCompressionHeadSize);
  if (head.empty() || !in.status().ok()) return in.status();
  PARTINGEST_ASSIGN_OR_RETURN(const Compression compression, DetectCompression(head));
  if (compression == Compression::kNone) return ReadContent(in, stored, expansion, out);
  if (depth == 0) kind_.compression = compression;
  if (depth == kMostLayers) return in.Damaged("the content has more than 3 layers of compression");
  if (IsArchive(compression)) return ReadArchive(in, compression, depth, expansion, out);
  const std::unique_ptr<ByteStream> inflating = NewDecompressor(compression, in, options_.limits);
  LimitedStream limited(*inflating, expansion);
  return ReadLayer(limited, nullptr, depth + 1, expansion, out);
}

// After an error the member that had it stays the current one.
absl::Status RecordReader::ReadArchive(Window& in, Compression kind, int depth,
                                       Expansion& expansion, RecordWriter& out) {
  ArchiveReader archive(in, kind);
  const std::string word = fmt::format("{} member", archive.kind_name());
  // A tar's bytes were counted as they inflated. Only a sparse file could grow beyond them.
  Expansion of_tar{.stored = expansion.stored, .limit = expansion.limit};
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(const bool found, archive.NextEntry());
    if (!found) return absl::OkStatus();
    LimitedStream limited(archive, kind == Compression::kTar ? of_tar : expansion);
    if (archive.is_data() && members_.Enter(word, archive.name())) {
      PARTINGEST_RETURN_IF_ERROR(ReadLayer(limited, nullptr, depth + 1, expansion, out));
      members_.Leave();
    } else {
      Window unwanted(limited);
      PARTINGEST_RETURN_IF_ERROR(Drain(unwanted));
    }
  }
}

absl::Status RecordReader::ReadSheets(const Format& format, Window& content, Expansion& expansion,
                                      RecordWriter& out) {
  const PipelineOptions options = OptionsForSheets(options_);
  const std::string& temp_dir = options.limits.temp_dir;
  const auto visit = [&](const Sheet& sheet) -> absl::Status {
    if (!members_.Enter("sheet", sheet.name, sheet.hidden)) return absl::OkStatus();
    SheetStream stream(sheet);
    LimitedStream limited(stream, expansion);
    Window text(limited);
    ContentInput input(text, nullptr, temp_dir);
    if (members_.wanted()) PARTINGEST_RETURN_IF_ERROR(NewCsvDecoder(options)->Decode(input, out));
    members_.Leave();
    return absl::OkStatus();
  };
  // From a copy, since a workbook is read in many small ranges.
  ContentInput workbook(content, nullptr, temp_dir);
  return Guarded("the decoder", [&] { return format.read_sheets(workbook, options_, visit); });
}

absl::Status RecordReader::ReadContent(Window& content, StoredBytes* stored, Expansion& expansion,
                                       RecordWriter& out) {
  if (!members_.wanted() && !IsOfficeZip(content.Peek(kCompressionHeadSize))) return Drain(content);
  PARTINGEST_ASSIGN_OR_RETURN(kind_.format, DetectFormat(content, options_.records, formats_));
  const Format* const format = FindFormat(kind_.format);
  if (format != nullptr && format->read_sheets) return ReadSheets(*format, content, expansion, out);
  std::unique_ptr<Decoder>& decoder = decoders_[kind_.format];
  ContentInput input(content, stored, options_.limits.temp_dir);
  const absl::Status decoded = Guarded("the decoder", [&] {
    if (!decoder && format != nullptr) {
      decoder = format->new_decoder(options_);
    } else if (!decoder) {
      decoder = kind_.format == "csv" ? NewCsvDecoder(options_) : NewJsonDecoder(options_);
    }
    return decoder ? decoder->Decode(input, out)
                   : absl::InternalError("the format " + kind_.format + " made no decoder");
  });
  // After an exception its state is anyone's guess.
  if (absl::IsInternal(decoded)) decoder.reset();
  PARTINGEST_RETURN_IF_ERROR(decoded);
  // A decoder may stop at its format's own end, before the compression's checksum.
  return stored == nullptr ? Drain(content) : content.status();
}

}  // namespace partingest
