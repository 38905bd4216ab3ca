#include "format/record_reader.h"

#include <algorithm>

#include "base/guarded.h"
#include "base/status.h"
#include "fmt/format.h"
#include "format/compression/zip_reader.h"
#include "format/csv/csv_decoder.h"
#include "format/detect_format.h"
#include "format/json/json_decoder.h"

namespace partingest {

const Format* RecordReader::FindFormat(const std::string& name) const {
  const auto format = std::ranges::find(formats_, name, &Format::name);
  return format == formats_.end() ? nullptr : &*format;
}

absl::Status RecordReader::CheckFormat() const {
  const std::string& name = options_.records.format;
  if (name == "auto" || name == "json" || name == "csv" || FindFormat(name) != nullptr) {
    return absl::OkStatus();
  }
  if (name == "parquet" || name == "avro") {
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
  StoredStream stream(bytes);
  Expansion expansion{.stored = stream, .limit = options_.limits.expansion};
  return ReadLayer(stream, &bytes, 0, expansion, out);
}

absl::Status RecordReader::ReadLayer(ByteStream& stream, StoredBytes* stored, int depth,
                                     Expansion& expansion, RecordWriter& out) {
  // Firehose compresses what was gzip already, and a zip can hold gzip files.
  constexpr int kMostLayers = 3;
  Window in(stream);
  const std::string_view head = in.Peek(kCompressionHeadSize);
  if (head.empty() || !in.status().ok()) return in.status();
  PARTINGEST_ASSIGN_OR_RETURN(const Compression compression, DetectCompression(head));
  if (compression == Compression::kNone) return ReadContent(in, stored, out);
  if (depth == 0) kind_.compression = compression;
  if (depth == kMostLayers) return in.Damaged("the content has more than 3 layers of compression");
  const auto read_inside = [&](ByteStream& inflating) {
    LimitedStream limited(inflating, expansion);
    return ReadLayer(limited, nullptr, depth + 1, expansion, out);
  };
  if (compression != Compression::kZip)
    return read_inside(*NewDecompressor(compression, in, options_.limits));
  ZipReader zip(in);
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(const bool found, zip.NextFile());
    if (!found) return absl::OkStatus();
    absl::Status status = read_inside(zip);
    if (in.status().ok() && (absl::IsDataLoss(status) || absl::IsUnimplemented(status))) {
      return internal::Annotate(status, zip.label());
    }
    if (!status.ok()) return status;
  }
}

absl::Status RecordReader::ReadContent(Window& content, StoredBytes* stored, RecordWriter& out) {
  PARTINGEST_ASSIGN_OR_RETURN(kind_.format, DetectFormat(content, options_.records, formats_));
  std::unique_ptr<Decoder>& decoder = decoders_[kind_.format];
  ContentInput input(content, stored, options_.limits.temp_dir);
  const absl::Status decoded = Guarded("the decoder", [&] {
    if (const Format* format = FindFormat(kind_.format); !decoder && format != nullptr) {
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
  while (stored == nullptr && content.Has(1)) content.Skip(content.view().size());
  return content.status();
}

}  // namespace partingest
