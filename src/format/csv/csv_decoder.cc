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
#include "format/csv/footer_stream.h"
#include "format/csv/misreadings.h"
#include "format/csv/row_judge.h"
#include "format/csv/row_splitter.h"
#include "format/pieces/shared_text.h"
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
  CsvRows(const PipelineOptions& options, CsvDialect dialect, SharedText& text, RecordWriter& out)
      : csv_(options.records.csv),
        limits_(options.limits),
        dialect_(std::move(dialect)),
        judge_(options, dialect_),
        signs_(options.records, dialect_),
        splitter_(NewSplitter()),
        shared_(text),
        in_(text.window()),
        out_(out) {}

  absl::Status Run() {
    PARTINGEST_RETURN_IF_ERROR(SetNames(csv_.names.empty() ? dialect_.header : csv_.names));
    signs_.WarnOfFile(out_);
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
        PARTINGEST_ASSIGN_OR_RETURN(const bool caught_up, shared_.CatchUp());
        if (!caught_up) PARTINGEST_RETURN_IF_ERROR(ReadRow());
      }
    }
    return in_.status();
  }

 private:
  absl::Status SetNames(std::vector<std::string> names) {
    judge_.SetNames(std::move(names));
    PARTINGEST_RETURN_IF_ERROR(out_.SetFieldNames(judge_.names()));
    shared_.SetStep([judge = judge_, signs = signs_, splitter = NewSplitter()](TryingWriter& twin) {
      twin.SetFieldNames(judge.names()).IgnoreError();  // They have just passed.
      return [&judge, &signs, row = splitter, &twin](std::string_view text) mutable -> size_t {
        RowSplitter::Fields fields;
        if (row.Split(text, false) != RowSplitter::kRow ||
            judge.Judge(row, fields) != RowJudge::kRecord) {
          return 0;
        }
        signs.WarnOfRow(row.raw(), fields, twin);
        return twin.AddFields(fields, row.raw()).ok() ? row.raw().size() : 0;
      };
    });
    return absl::OkStatus();
  }

  RowSplitter NewSplitter() const {
    return {dialect_.syntax, csv_.null, static_cast<size_t>(limits_.columns)};
  }

  absl::Status ReadRow() {
    // It looks exactly this far, so that the outcome does not depend on how much is buffered.
    const size_t horizon = std::max(limits_.record_size + 1, size_t{256} << 10);
    const auto ahead = [&] { return in_.view().substr(0, horizon); };
    RowSplitter::Result result = splitter_.Split(ahead(), false);
    while (result == RowSplitter::kNeedsMore) {
      const size_t held = ahead().size();
      in_.Has(std::min(held * 2, horizon));
      PARTINGEST_RETURN_IF_ERROR(in_.status());
      const bool last = ahead().size() == held;
      if (last && held > limits_.record_size) {
        return judge_.SwallowsRows(ahead()) ? RejectLine(kStrayQuoteReason) : SkipLargeRow();
      }
      result = splitter_.Split(ahead(), last);
    }
    if (result == RowSplitter::kRow) return WriteRow();
    const std::string_view text = ahead();
    return RejectLine(signs_.BadQuote(text.substr(0, text.find_first_of(kLineEnds))));
  }

  absl::Status WriteRow() {
    const std::string_view raw = splitter_.raw();
    RowSplitter::Fields fields;
    const RowJudge::Verdict verdict = judge_.Judge(splitter_, fields);
    if (verdict == RowJudge::kSwallowsRows) return RejectLine(kStrayQuoteReason);
    if (verdict == RowJudge::kTooManyFields) return RejectRow(ColumnsReason(limits_));
    if (verdict == RowJudge::kTooLarge) return RejectRow(RecordSizeReason(limits_.record_size));
    if (verdict == RowJudge::kWrongWidth && !TryFilter(fields, raw)) {
      const std::string reason = signs_.WrongWidth(raw, fields.size(), judge_.least_fields());
      // Only a quote can have taken in other rows.
      return raw.find('"') == std::string_view::npos ? RejectRow(reason) : RejectLine(reason);
    }
    in_.Skip(raw.size());
    if (verdict == RowJudge::kHeader) {
      std::vector<std::string> names = judge_.AsRepeatedHeader(fields);
      if (names != judge_.names()) return SetNames(std::move(names));
    }
    if (verdict != RowJudge::kRecord) return absl::OkStatus();
    signs_.WarnOfRow(raw, fields, out_);
    return out_.AddFields(fields, raw);
  }

  bool TryFilter(RowSplitter::Fields fields, std::string_view raw) {
    // With a line break in it, a stray quote may have taken in other rows.
    auto* const trying = dynamic_cast<TryingWriter*>(&out_);
    return trying != nullptr && TrimEnd(raw).find_first_of(kLineEnds) == std::string_view::npos &&
           trying->TryFilter(fields);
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
    const CsvSyntax& syntax = dialect_.syntax;
    size_t size = 0;
    for (size_t step = 1; state != kBad && in_.Has(1); in_.Skip(step), size += step) {
      const char c = in_.view()[0];
      step = 1;
      if (c == syntax.escape && c != 0 && state != kAfterQuote) {
        step = in_.Peek(3).ends_with("\r\n") ? 3 : in_.Peek(2).size();
        if (state != kQuoted) state = kBare;
      } else if (state == kQuoted) {
        if (c == '"') state = kAfterQuote;
      } else if (c == '\n' || c == '\r') {
        break;
      } else if (c == syntax.delimiter[0] &&
                 in_.Peek(syntax.delimiter.size()) == syntax.delimiter) {
        step = syntax.delimiter.size();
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
  RowJudge judge_;
  Misreadings signs_;
  RowSplitter splitter_;
  SharedText& shared_;
  Window& in_;
  RecordWriter& out_;
};

class CsvDecoder final : public Decoder {
 public:
  explicit CsvDecoder(const PipelineOptions& options) : options_(options) {}

  absl::Status Decode(Input& input, RecordWriter& out) override {
    const CsvOptions& csv = options_.records.csv;
    TextStream text(input, csv.encoding);
    FooterStream body(text, csv);
    SharedText shared(csv.skip_footer > 0 ? static_cast<ByteStream&>(body) : text,
                      dynamic_cast<TryingWriter*>(&out), kLineEnds);
    Window& in = shared.window();
    PARTINGEST_RETURN_IF_ERROR(SkipTitleLines(in, csv));
    PARTINGEST_ASSIGN_OR_RETURN(CsvDialect dialect, ReadDialect(in, options_));
    in.Skip(dialect.start);
    return CsvRows(options_, std::move(dialect), shared, out).Run();
  }

 private:
  const PipelineOptions& options_;
};

}  // namespace

std::unique_ptr<Decoder> NewCsvDecoder(const PipelineOptions& options) {
  return std::make_unique<CsvDecoder>(options);
}

}  // namespace partingest
