#include "format/csv/csv_decoder.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/compression/text_stream.h"
#include "format/csv/dialect.h"
#include "format/csv/row_splitter.h"
#include "format/typing/rejects.h"
#include "format/typing/trying_writer.h"

namespace partingest {
namespace {

constexpr std::string_view kLineEnds = "\r\n";

constexpr std::string_view kStrayQuoteReason =
    "a stray quote seems to join several rows; see records.csv.quoting";

// Fails if the title takes all of a file's text, or else its records would vanish.
absl::Status SkipTitleLines(Window& in, const CsvOptions& csv) {
  int lines = csv.skip_lines.value_or(0);
  bool had_text = false;
  while (lines > 0 && in.Has(1)) {
    const char c = in.view()[0];
    in.Skip(1);
    had_text = had_text || !IsJsonSpace(c);
    if (c == '\n' || (c == '\r' && in.Peek(1) != "\n") || !in.Has(1)) --lines;
  }
  const bool needs_header = csv.header.value_or(csv.names.empty());
  if (!had_text || (lines == 0 && (!needs_header || !TrimSpace(in.Peek(kCsvHeadSize)).empty()))) {
    return absl::OkStatus();
  }
  return in.Damaged(
      fmt::format("records.csv.skip_lines is {}, which skips the whole file", *csv.skip_lines));
}

// Looks further ahead while the sample holds no whole row.
absl::StatusOr<CsvDialect> ReadDialect(Window& in, const PipelineOptions& options) {
  for (size_t size = kCsvHeadSize;; size *= 4) {
    const std::string_view head = in.Peek(size);
    PARTINGEST_RETURN_IF_ERROR(in.status());
    const bool whole = head.size() < size;
    PARTINGEST_ASSIGN_OR_RETURN(CsvDialect dialect, DetectCsvDialect(head, whole, options));
    if (dialect.usual_width > 0 || whole) return dialect;
    if (size > options.limits.record_size) {
      return in.Damaged("the first row is larger than limits.record_size, or a quote never closes");
    }
  }
}

// Writes the rows below one file's header.
class CsvRows {
 public:
  CsvRows(const PipelineOptions& options, CsvDialect dialect, Window& in, RecordWriter& out)
      : csv_(options.records.csv),
        limits_(options.limits),
        dialect_(std::move(dialect)),
        splitter_(dialect_.syntax, csv_.null, static_cast<size_t>(limits_.columns)),
        in_(in),
        out_(out) {}

  absl::Status Run() {
    PARTINGEST_RETURN_IF_ERROR(SetNames(csv_.names.empty() ? dialect_.header : csv_.names));
    for (const std::string& raw : dialect_.rows_above) {
      PARTINGEST_RETURN_IF_ERROR(
          out_.Reject("the row is above the header but looks like data; if it is a title, set "
                      "records.csv.skip_lines",
                      raw));
    }
    while (in_.Has(1)) {
      if (in_.view()[0] == '\n' || in_.view()[0] == '\r') {
        in_.Skip(1);
      } else {
        PARTINGEST_RETURN_IF_ERROR(ReadRow());
      }
    }
    return in_.status();
  }

 private:
  absl::Status SetNames(std::vector<std::string> names) {
    names_ = std::move(names);
    while (!names_.empty() && names_.back().empty()) names_.pop_back();  // Trailing delimiters.
    folded_names_.clear();
    for (const std::string& name : names_) {
      folded_names_.push_back(FoldName(name));
      longest_name_ = std::max(longest_name_, name.size());
    }
    const bool by_header = csv_.names.empty() && !dialect_.header.empty();
    most_fields_ = by_header ? dialect_.header.size() : SIZE_MAX;
    least_fields_ = names_.size();
    // Producers append fields over time, so an older file may lack the last names in every row.
    if (!by_header && dialect_.usual_width > 1 &&
        (names_.empty() || dialect_.usual_width < least_fields_)) {
      least_fields_ = dialect_.usual_width;
    }
    return out_.SetFieldNames(names_);
  }

  absl::Status ReadRow() {
    RowSplitter::Result result = splitter_.Split(in_.view(), false);
    while (result == RowSplitter::kNeedsMore) {
      const size_t held = in_.view().size();
      if (held > limits_.record_size) {
        return SwallowsRows(in_.view()) ? RejectLine(kStrayQuoteReason) : SkipLargeRow();
      }
      const bool last = !in_.Has(std::min(held * 2, limits_.record_size + 1));
      PARTINGEST_RETURN_IF_ERROR(in_.status());
      result = splitter_.Split(in_.view(), last);
    }
    if (result == RowSplitter::kRow) return WriteRow();
    return RejectLine(
        "a quote never closes, or text follows a closing quote; within quotes a quote is written "
        "twice, and records.csv.quoting = false makes quotes ordinary text");
  }

  absl::Status WriteRow() {
    const std::string_view raw = splitter_.raw();
    RowSplitter::Fields fields = splitter_.fields();
    if (SwallowsRows(raw)) return RejectLine(kStrayQuoteReason);
    if (fields.size() > static_cast<size_t>(limits_.columns)) {
      return RejectRow(ColumnsReason(limits_));
    }
    if (raw.size() > limits_.record_size) return RejectRow(RecordSizeReason(limits_.record_size));
    if (splitter_.IsBlank()) {
      in_.Skip(raw.size());
      return absl::OkStatus();
    }
    while (most_fields_ != SIZE_MAX && fields.size() > names_.size() &&
           fields.back().value_or("").empty()) {
      fields = fields.first(fields.size() - 1);
    }
    if (fields.size() < least_fields_ || fields.size() > most_fields_) {
      // With a line break in it, a stray quote may have taken in other rows.
      auto* const trying = dynamic_cast<TryingWriter*>(&out_);
      if (trying != nullptr && TrimEnd(raw).find_first_of(kLineEnds) == std::string_view::npos &&
          trying->TryFilter(fields)) {
        in_.Skip(raw.size());
        return absl::OkStatus();
      }
      return RejectLine(fmt::format(
          "the row has {} fields where {} are expected; check its quotes and records.csv.delimiter",
          fields.size(), least_fields_));
    }
    in_.Skip(raw.size());
    if (std::vector<std::string> names = AsRepeatedHeader(fields); !names.empty()) {
      return SetNames(std::move(names));
    }
    return out_.AddFields(fields, raw);
  }

  // Two stray quotes make one valid field of the rows between them. Most lines then have the shape
  // of a row, as real text hardly ever has.
  bool SwallowsRows(std::string_view raw) const {
    const char line_end = raw.find('\n') != std::string_view::npos ? '\n' : '\r';
    if (least_fields_ < 2 || raw.find(line_end) == std::string_view::npos) return false;
    size_t lines = 0;
    size_t rows = 0;
    for (size_t at = 0; at < raw.size();) {
      std::string_view line = raw.substr(at, raw.find(line_end, at) - at);
      at += line.size() + 1;
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (TrimSpace(line).empty()) continue;
      ++lines;
      if (HasRowShape(line)) ++rows;
    }
    return lines >= 3 && rows * 2 > lines;
  }

  // Prose and indented JSON have commas too, but before a space or at the end of a line.
  bool HasRowShape(std::string_view line) const {
    const char delimiter = dialect_.syntax.delimiter;
    const size_t width = static_cast<size_t>(std::ranges::count(line, delimiter)) + 1;
    if (width < 2 || (width != least_fields_ && width != dialect_.usual_width)) return false;
    if (width == 2 && (line.ends_with(delimiter) || delimiter == ' ')) return false;
    if (line.find("\"\":") != std::string_view::npos) return false;
    return dialect_.syntax.padded || !IsPadded(line, delimiter);
  }

  // Files that were joined end to end repeat their header, perhaps in another order. Empty if the
  // row is none.
  std::vector<std::string> AsRepeatedHeader(RowSplitter::Fields fields) {
    if (fields.size() != names_.size() || fields.size() < 2 || !fields.back()) return {};
    // This runs for every row, so a long value is not folded.
    if (fields.back()->size() > (2 * longest_name_) + 8) return {};
    if (std::ranges::find(folded_names_, FoldName(*fields.back())) == folded_names_.end())
      return {};
    std::vector<std::string> names;
    std::vector<std::string> folded;
    for (const std::optional<std::string_view>& field : fields) {
      std::string_view cell = TrimSpace(field.value_or(""));
      if (cell.starts_with(kUtf8Bom)) cell.remove_prefix(kUtf8Bom.size());
      names.emplace_back(cell);
      folded.push_back(FoldName(cell));
    }
    if (!std::ranges::is_permutation(folded, folded_names_)) names.clear();
    return names;
  }

  absl::Status RejectRow(std::string_view reason) {
    in_.Skip(splitter_.raw().size());
    return out_.Reject(reason, splitter_.raw());
  }

  // If a quote is at fault, the lines that it seemed to hold are rows of their own.
  absl::Status RejectLine(std::string_view reason) {
    std::string raw;
    for (size_t end = std::string_view::npos; end == std::string_view::npos && in_.Has(1);) {
      end = in_.view().find_first_of(kLineEnds);
      const std::string_view part = in_.view().substr(0, end);
      raw.append(part.substr(0, kLongestRaw + 1 - raw.size()));
      in_.Skip(part.size());
    }
    return out_.Reject(reason, raw);
  }

  // What it passes cannot be read again, so here a bad quote fails the object.
  absl::Status SkipLargeRow() {
    enum { kFieldStart, kBare, kQuoted, kAfterQuote, kBad } state = kFieldStart;
    const std::string raw(in_.Peek(kLongestRaw + 1));
    size_t size = 0;
    for (; state != kBad && in_.Has(1); in_.Skip(1), ++size) {
      const char c = in_.view()[0];
      if (state == kQuoted) {
        if (c == '"') state = kAfterQuote;
      } else if (c == '\n' || c == '\r') {
        break;
      } else if (c == dialect_.syntax.delimiter) {
        state = kFieldStart;
      } else if (c == '"' && state != kBare && csv_.quoting) {
        state = kQuoted;
      } else if (c != ' ') {
        state = state == kAfterQuote ? kBad : kBare;
      }
    }
    if (state == kQuoted || state == kBad) {
      return in_.Damaged(fmt::format("a quote does not close within limits.record_size ({} bytes)",
                                     limits_.record_size));
    }
    return out_.Reject(RecordSizeReason(limits_.record_size),
                       std::string_view(raw).substr(0, size));
  }

  const CsvOptions& csv_;
  const Limits& limits_;
  CsvDialect dialect_;
  RowSplitter splitter_;
  Window& in_;
  RecordWriter& out_;
  std::vector<std::string> names_;
  std::vector<std::string> folded_names_;
  size_t longest_name_ = 0;
  size_t least_fields_ = 0;
  size_t most_fields_ = 0;
};

class CsvDecoder final : public Decoder {
 public:
  explicit CsvDecoder(const PipelineOptions& options) : options_(options) {}

  absl::Status Decode(Input& input, RecordWriter& out) override {
    TextStream text(input, options_.records.csv.encoding);
    Window in(text);
    PARTINGEST_RETURN_IF_ERROR(SkipTitleLines(in, options_.records.csv));
    PARTINGEST_ASSIGN_OR_RETURN(CsvDialect dialect, ReadDialect(in, options_));
    in.Skip(dialect.start);
    return CsvRows(options_, std::move(dialect), in, out).Run();
  }

 private:
  const PipelineOptions& options_;
};

}  // namespace

std::unique_ptr<Decoder> NewCsvDecoder(const PipelineOptions& options) {
  return std::make_unique<CsvDecoder>(options);
}

}  // namespace partingest
