#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"
#include "format/compression/compression.h"
#include "format/content_input.h"
#include "format/member_choice.h"
#include "format/object_decoder.h"
#include "partingest/decoder.h"
#include "partingest/options.h"

namespace partingest {

// What an object turned out to be.
struct ContentKind {
  // The outermost, if there are several.
  Compression compression = Compression::kNone;
  // "json", "csv" or the name of a Format. Empty if there was no content.
  std::string format;
};

// Stored bytes to records: removes compression, tells the format and runs its Decoder. One thread
// at a time uses it, for one object after another.
class RecordReader {
 public:
  // Both outlive the reader. Of `options` it uses `records` and `limits`.
  RecordReader(const PipelineOptions& options, std::span<const Format> formats)
      : options_(options), formats_(formats), members_(options.records.members) {}

  // kInvalidArgument if `records.format` names a format that is not there.
  absl::Status CheckFormat() const;

  // Errors are those of ObjectDecoder::Decode, so a writer that has seen enough can stop the read
  // with an error of its own. The text that AddJson gets has not been validated.
  absl::Status Read(StoredBytes& bytes, RecordWriter& out);

  // Of the last Read, as far as it got. It is set before the first record.
  const ContentKind& kind() const { return kind_; }
  // Has the file of an archive or the sheet that is being read, if any.
  const MemberChoice& members() const { return members_; }

 private:
  // `stored` is null below the outermost layer.
  absl::Status ReadLayer(ByteStream& stream, StoredBytes* stored, int depth, Expansion& expansion,
                         RecordWriter& out);
  absl::Status ReadArchive(Window& in, Compression kind, int depth, Expansion& expansion,
                           RecordWriter& out);
  absl::Status ReadContent(Window& content, StoredBytes* stored, Expansion& expansion,
                           RecordWriter& out);
  absl::Status ReadSheets(const Format& format, Window& content, Expansion& expansion,
                          RecordWriter& out);
  const Format* FindFormat(const std::string& name) const;

  const PipelineOptions& options_;
  std::span<const Format> formats_;
  std::map<std::string, std::unique_ptr<Decoder>> decoders_;
  MemberChoice members_;
  ContentKind kind_;
};

}  // namespace partingest
