#include "format/json/json_decoder.h"

#include <algorithm>
#include <string>

#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/compression/text_stream.h"
#include "format/json/array_reader.h"
#include "format/json/glued_damage.h"
#include "format/json/json_cursor.h"
#include "format/pieces/shared_text.h"
#include "format/typing/json_mender.h"
#include "format/typing/json_parser.h"
#include "format/typing/rejects.h"
#include "format/typing/trying_writer.h"
#include "model/shaping.h"

namespace partingest {
namespace {

constexpr std::string_view kSpaceInLine = " \t\r";

// Whether one of the later lines of `text` looks like a record of its own.
bool HoldsRecordLine(std::string_view text) {
  for (size_t at = text.find("\n{"); at != std::string_view::npos; at = text.find("\n{", at + 1)) {
    const std::string_view rest = text.substr(at + 1);
    if (TrimEnd(rest.substr(0, rest.find('\n'))).ends_with('}')) return true;
  }
  return false;
}

// Adds the first line of `text` if it is whole and one valid object. Returns its size, or zero.
absl::StatusOr<size_t> AddPlainLine(std::string_view text, TryingWriter& out) {
  const size_t end = text.find('\n');
  if (end == std::string_view::npos) return 0;
  PARTINGEST_ASSIGN_OR_RETURN(const bool added, out.TryAddJson(TrimSpace(text.substr(0, end))));
  return added ? end + 1 : 0;
}

// Splits the top level of one object's text into records.
//
// The framing is not declared, so a value that is still open at the end of its line is either
// pretty-printed or a line that was cut. Nothing is consumed until that is settled: a cut line is
// rejected alone, and reading starts afresh on the next.
class JsonSplitter {
 public:
  JsonSplitter(const PipelineOptions& options, ByteStream& text, RecordWriter& out)
      : path_(ReadsDocuments(options.records) ? "" : options.records.path),
        limits_(options.limits),
        out_(out),
        trying_(path_.empty() ? dynamic_cast<TryingWriter*>(&out) : nullptr),
        shared_(text, trying_, " \t\r\n"),
        cursor_(shared_.window()) {
    shared_.SetStep([](TryingWriter& twin) {
      return [&twin](std::string_view lines) { return AddPlainLine(lines, twin).value_or(0); };
    });
  }

  absl::Status Run() {
    while (SkipToValue()) {
      if (at_line_start_ && trying_ != nullptr) PARTINGEST_RETURN_IF_ERROR(ReadPlainLines());
      if (SkipToValue()) PARTINGEST_RETURN_IF_ERROR(path_.empty() ? ReadValue() : ReadDocument());
      at_line_start_ = false;
    }
    PARTINGEST_RETURN_IF_ERROR(cursor_.window().status());
    if (path_missed_ && !path_found_) return absl::DataLossError(MissingPathReason());
    return absl::OkStatus();
  }

 private:
  // Files that were joined end to end can have a byte order mark each.
  bool SkipToValue() {
    while (true) {
      const int c = cursor_.At(0);
      if (c == JsonCursor::kEnd) return false;
      if (IsJsonSpace(static_cast<char>(c))) {
        at_line_start_ = at_line_start_ || c == '\n';
        in_damage_ = in_damage_ && c != '\n';
        cursor_.Skip(1);
      } else if (c == 0xEF && cursor_.window().Peek(kUtf8Bom.size()) == kUtf8Bom) {
        cursor_.Skip(kUtf8Bom.size());
      } else {
        return true;
      }
    }
  }

  // The fast path: buffered lines that are one valid object each.
  absl::Status ReadPlainLines() {
    while (true) {
      PARTINGEST_ASSIGN_OR_RETURN(const bool caught_up, shared_.CatchUp());
      in_lines_ = in_lines_ || caught_up;
      PARTINGEST_ASSIGN_OR_RETURN(const size_t size, AddPlainLine(cursor_.view(), *trying_));
      if (size == 0) return absl::OkStatus();
      cursor_.Skip(size);
      in_lines_ = true;
    }
  }

  absl::Status ReadValue() {
    if (in_damage_)
      return RejectLine("invalid JSON: the text may be part of the damaged record before it");
    const int first = cursor_.At(0);
    if (first == '{') return ReadObject();
    if (first == '[' && IsArrayOfRecords()) return ReadJsonArray(cursor_, limits_, out_);
    return RejectLine("the line is not a JSON object");
  }

  // As opposed to a bad line, such as "[1, 2]" or "[INFO] started".
  bool IsArrayOfRecords() {
    const size_t second = cursor_.After(1);
    const int c = cursor_.At(second);
    if (c == '{' && IsBracketAboveLines(second)) return false;
    if (!in_lines_ && (c == '{' || c == ']' || c == JsonCursor::kEnd)) return true;
    ValueScanner scanner;
    size_t size = 0;
    const ValueScanner::Stop stop = ScanUnlessCut(scanner, size);
    if (size > limits_.record_size) return true;
    if (stop == ValueScanner::kDone && !EndsCleanly(size)) return false;
    const std::string_view text = cursor_.view().substr(0, size);
    if (c != ']' && text.find('{') == std::string_view::npos) return false;
    if (stop == ValueScanner::kDone && JsonParser(limits_).IsValid(text)) return true;
    // It is damaged, and among lines that must not fail the object.
    constexpr size_t kLookBeyond = size_t{64} << 10;
    return !in_lines_ && !HoldsRecordLine(cursor_.window().Peek(size + kLookBeyond));
  }

  // Whether the bracket has a line of its own, and no comma parts the two records below it.
  bool IsBracketAboveLines(size_t first_record) {
    if (cursor_.At(cursor_.After(1, kSpaceInLine)) != '\n') return false;
    ValueScanner scanner;
    size_t size = first_record;
    return cursor_.Scan(scanner, size, limits_.record_size) == ValueScanner::kDone &&
           cursor_.At(cursor_.After(size, kSpaceInLine)) == '\n' &&
           cursor_.At(cursor_.After(size)) == '{';
  }

  // Gives up once too many brackets are open, or each of many cut lines would scan all the others.
  ValueScanner::Stop ScanUnlessCut(ValueScanner& scanner, size_t& size) {
    ValueScanner::Stop stop = ValueScanner::kLineEnd;
    while (stop == ValueScanner::kLineEnd && scanner.depth() <= limits_.nesting) {
      stop = cursor_.Scan(scanner, size, limits_.record_size);
    }
    return stop;
  }

  // Whether only the end of the line, or another value of its kind, follows a value of this size.
  bool EndsCleanly(size_t size) {
    const int next = cursor_.At(cursor_.After(size, kSpaceInLine));
    return next == '\n' || next == cursor_.At(0) || next == 0xEF || next == JsonCursor::kEnd ||
           TrailingComma(size) > 0;
  }

  // The offset past a comma that ends the line after an object of this size, or 0. Below an array
  // that was rejected, such lines are its elements.
  size_t TrailingComma(size_t size) {
    const size_t comma = cursor_.After(size, kSpaceInLine);
    if (cursor_.At(comma) != ',' || cursor_.At(0) != '{') return 0;
    if (array_left_open_ && !comma_lines_) return 0;
    const int next = cursor_.At(cursor_.After(comma + 1, kSpaceInLine));
    return next == '\n' || next == JsonCursor::kEnd ? comma + 1 : 0;
  }

  absl::Status Add(size_t size) {
    PARTINGEST_RETURN_IF_ERROR(out_.AddJson(cursor_.view().substr(0, size)));
    const size_t with_comma = TrailingComma(size);
    comma_lines_ = comma_lines_ || with_comma > 0;
    cursor_.Skip(std::max(size, with_comma));
    return absl::OkStatus();
  }

  absl::Status ReadObject() {
    ValueScanner scanner;
    size_t size = 0;
    const ValueScanner::Stop stop = cursor_.Scan(scanner, size, limits_.record_size);
    if (size > limits_.record_size) return RejectLine(RecordSizeReason(limits_.record_size));
    if (stop == ValueScanner::kLineEnd || stop == ValueScanner::kMore) {
      return ReadOpenObject(scanner, size);
    }
    if (stop != ValueScanner::kDone) return RejectLine(kCutReason);
    if (!EndsCleanly(size)) return RejectLine("invalid JSON: text follows the end of the record");
    in_lines_ = true;
    glued_ = glued_ || !at_line_start_;
    return Add(size);
  }

  // The object is still open at the end of its first line, `size` bytes ahead.
  absl::Status ReadOpenObject(ValueScanner& scanner, size_t size) {
    const bool brace_alone = TrimEnd(cursor_.view().substr(0, size)).size() == 1;
    const int next = cursor_.At(cursor_.After(size));
    if (brace_alone && !in_lines_ && next == JsonCursor::kEnd) return Truncated();
    if (next == '"' && (brace_alone || !in_lines_)) return ReadPrettyObject(scanner, size);

    if (ScanUnlessCut(scanner, size) == ValueScanner::kDone && EndsCleanly(size)) {
      const std::string_view text = cursor_.view().substr(0, size);
      if (!(in_lines_ && HoldsRecordLine(text)) && JsonParser(limits_).IsValid(text)) {
        return Add(size);
      }
    }
    return RejectLine(size > limits_.record_size ? RecordSizeReason(limits_.record_size)
                                                 : kCutReason);
  }

  absl::Status ReadPrettyObject(ValueScanner& scanner, size_t size) {
    const ValueScanner::Stop stop = cursor_.ScanLines(scanner, size, limits_.record_size);
    if (stop == ValueScanner::kDone) {
      const std::string_view text = cursor_.view().substr(0, size);
      if (!HoldsRecordLine(text) || JsonParser(limits_).IsValid(text)) {
        in_lines_ = false;
        return Add(size);
      }
    }
    if (stop == ValueScanner::kDone || size <= limits_.record_size) return RejectPrettyObject();
    cursor_.StartKeeping();
    cursor_.Skip(size);
    if (cursor_.SkipValue(scanner) != ValueScanner::kDone) return Truncated();
    return out_.Reject(RecordSizeReason(limits_.record_size), cursor_.StopKeeping());
  }

  // A damaged one reaches to the next line that opens an object in its first column.
  absl::Status RejectPrettyObject() {
    cursor_.StartKeeping();
    bool closed = false;
    do {
      SkipLine();
      if (cursor_.At(0) == '\n') cursor_.Skip(1);
      closed = closed || cursor_.At(0) == '}';
    } while (cursor_.At(0) != '{' && cursor_.At(0) != JsonCursor::kEnd);
    if (!closed && cursor_.At(0) == JsonCursor::kEnd) return Truncated();
    return out_.Reject(kCutReason, cursor_.StopKeeping());
  }

  absl::Status Truncated() { return cursor_.window().Damaged("the JSON document is truncated"); }

  // Stops at the line feed, or at `}{`, which only values that are glued together have between
  // them: there the whole object may be one line. Among plain lines `}{` is rather part of the
  // damage, as long as the reject can keep it all.
  void SkipLine(size_t least_size = 0) {
    const size_t unsplit = in_lines_ && at_line_start_ && !glued_ ? kLongestRaw : least_size;
    for (size_t skipped = 0; cursor_.window().Has(1); ++skipped) {
      const size_t stop = cursor_.view().find_first_of("\n}");
      const size_t size = std::min(stop, cursor_.view().size());
      cursor_.Skip(size);
      skipped += size;
      if (stop == std::string_view::npos) continue;
      if (cursor_.At(0) == '\n') return;
      cursor_.Skip(1);
      const size_t next = cursor_.After(0, kSpaceInLine);
      if (skipped < unsplit || cursor_.At(next) != '{') continue;
      const size_t key = cursor_.After(next + 1);
      if (cursor_.At(key) == '"' && cursor_.At(key + 1) != ',' && cursor_.At(key + 1) != '}') {
        cursor_.Skip(next);
        return;
      }
    }
  }

  absl::Status RejectLine(std::string_view reason) {
    GluedDamage damage;
    if (!in_damage_) {
      if (cursor_.view().find('\n') == std::string_view::npos) cursor_.window().Has(kLongestRaw);
      damage = MeasureGluedDamage(cursor_.view().substr(0, kLongestRaw));
      in_damage_ = damage.holds_rest;
    }
    cursor_.StartKeeping();
    SkipLine(damage.least_size);
    PARTINGEST_RETURN_IF_ERROR(cursor_.window().status());
    const std::string_view raw = cursor_.StopKeeping();
    array_left_open_ =
        array_left_open_ || std::ranges::count(raw, '[') > std::ranges::count(raw, ']');
    return out_.Reject(reason, raw);
  }

  std::string MissingPathReason() const {
    return fmt::format("the JSON document has no array at records.path \"{}\"", path_);
  }

  absl::Status ReadDocument() {
    if (cursor_.At(0) != '{' && (cursor_.At(0) != '[' || !IsArrayIndex(FirstStep(path_)))) {
      path_missed_ = true;
      return RejectLine(MissingPathReason());
    }
    cursor_.StartKeeping();
    PARTINGEST_ASSIGN_OR_RETURN(const bool found, ReadJsonArrayAt(path_, cursor_, limits_, out_));
    (found ? path_found_ : path_missed_) = true;
    return found ? absl::OkStatus() : out_.Reject(MissingPathReason(), cursor_.StopKeeping());
  }

  static constexpr const char* kCutReason =
      "invalid JSON: the record is cut short, or a quote or bracket is unbalanced";

  const std::string path_;
  const Limits& limits_;
  RecordWriter& out_;
  TryingWriter* trying_;
  SharedText shared_;
  JsonCursor cursor_;
  bool at_line_start_ = true;
  // Whether the last record took a single line.
  bool in_lines_ = false;
  // Whether two records have shared a line.
  bool glued_ = false;
  // Whether the rest of the line may belong to a damaged record. Each piece of it is a reject, so
  // that records.max_rejected sees how much is at stake.
  bool in_damage_ = false;
  // Whether a comma has followed a record, and whether a rejected line has left an array open.
  bool comma_lines_ = false;
  bool array_left_open_ = false;
  bool path_found_ = false;
  bool path_missed_ = false;
};

class MendedStream final : public ByteStream {
 public:
  explicit MendedStream(ByteStream& text) : in_(text) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override {
    if (unread_.empty()) {
      const bool last = !in_.Has(JsonMender::kLookAhead);
      mended_.clear();
      in_.Skip(mender_.Append(in_.view(), last, mended_));
      unread_ = mended_;
      if (unread_.empty() && !in_.status().ok()) return in_.status();
    }
    const size_t size = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(size);
    return size;
  }

 private:
  Window in_;
  JsonMender mender_;
  std::string mended_;
  std::string_view unread_;  // The end of `mended_`.
};

class JsonDecoder final : public Decoder {
 public:
  explicit JsonDecoder(const PipelineOptions& options) : options_(options) {}

  absl::Status Decode(Input& input, RecordWriter& out) override {
    TextStream text(input, "");
    if (!options_.records.json.lenient) return JsonSplitter(options_, text, out).Run();
    MendedStream mended(text);
    return JsonSplitter(options_, mended, out).Run();
  }

 private:
  const PipelineOptions& options_;
};

}  // namespace

std::unique_ptr<Decoder> NewJsonDecoder(const PipelineOptions& options) {
  return std::make_unique<JsonDecoder>(options);
}

}  // namespace partingest
