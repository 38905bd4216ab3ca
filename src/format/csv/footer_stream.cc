#include "format/csv/footer_stream.h"

#include <algorithm>
#include <string>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest {
namespace {

// Where the last line of `text` starts, if `text` stops before its line end.
size_t LastLineStart(std::string_view text) { return text.find_last_of("\r\n") + 1; }

// A line with an odd number of quotes closes a field that an earlier line opened, if one near does.
size_t LastRowStart(std::string_view text, bool quoting) {
  constexpr int kMostLines = 40;
  const size_t line = LastLineStart(text);
  size_t start = line;
  for (int lines = 0; quoting && lines < kMostLines; ++lines) {
    if (std::ranges::count(text.substr(start), '"') % 2 == 0) return start;
    if (start == 0) break;
    start = LastLineStart(text.substr(0, start - 1));
  }
  return line;
}

size_t SizeAboveFooter(std::string_view text, const CsvOptions& csv) {
  const std::string blanks = " \t\r\n,;|\"\x1A" + csv.long_delimiter + csv.delimiter.value_or(',');
  for (int rows = csv.skip_footer.value_or(0); rows > 0 && !text.empty(); --rows) {
    const size_t filled = text.find_last_not_of(blanks);
    if (filled == std::string_view::npos) return 0;
    text = text.substr(0, text.find_first_of("\r\n", filled));
    text = text.substr(0, LastRowStart(text, csv.quoting && csv.escape.value_or('"') == '"'));
  }
  return text.size();
}

}  // namespace

absl::StatusOr<size_t> FooterStream::Read(std::span<char> out) {
  const size_t held = static_cast<size_t>(csv_.skip_footer.value_or(0) + 64) << 12;
  if (!left_ && !in_.Has(held + 1)) {
    PARTINGEST_RETURN_IF_ERROR(in_.status());
    const size_t size = SizeAboveFooter(in_.view(), csv_);
    if (size == 0 && began_) {
      return in_.Damaged(
          fmt::format("the rows of records.csv.skip_footer take more than {} KiB", held >> 10));
    }
    left_ = size;
  }
  began_ = true;
  const size_t size = std::min(out.size(), left_ ? *left_ : in_.view().size() - held);
  in_.Skip(in_.view().copy(out.data(), size));
  if (left_) *left_ -= size;
  return size;
}

}  // namespace partingest
