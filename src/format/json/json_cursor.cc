#include "format/json/json_cursor.h"

#include <algorithm>

#include "base/text.h"
#include "format/typing/rejects.h"

namespace partingest {

size_t JsonCursor::After(size_t offset, std::string_view spaces) {
  const size_t limit = offset + (size_t{1} << 20);
  while (offset < limit && in_.Has(offset + 1) &&
         spaces.find(view()[offset]) != std::string_view::npos) {
    ++offset;
  }
  return offset;
}

int JsonCursor::SkipSpace() {
  while (in_.Has(1) && IsJsonSpace(view()[0])) Skip(1);
  return At(0);
}

ValueScanner::Stop JsonCursor::Scan(ValueScanner& scanner, size_t& size, size_t limit) {
  while (size <= limit && in_.Has(size + 1)) {
    const ValueScanner::Stop stop = scanner.Scan(view().substr(0, limit + 1), size);
    if (stop != ValueScanner::kMore) return stop;
  }
  return ValueScanner::kMore;
}

ValueScanner::Stop JsonCursor::ScanLines(ValueScanner& scanner, size_t& size, size_t limit) {
  ValueScanner::Stop stop = ValueScanner::kLineEnd;
  while (stop == ValueScanner::kLineEnd) stop = Scan(scanner, size, limit);
  return stop;
}

ValueScanner::Stop JsonCursor::SkipToStop(ValueScanner& scanner) {
  ValueScanner::Stop stop = ValueScanner::kMore;
  while (stop == ValueScanner::kMore && in_.Has(1)) {
    size_t size = 0;
    stop = scanner.Scan(view(), size);
    Skip(size);
  }
  return stop;
}

ValueScanner::Stop JsonCursor::SkipValue(ValueScanner& scanner) {
  ValueScanner::Stop stop = ValueScanner::kLineEnd;
  while (stop == ValueScanner::kLineEnd) stop = SkipToStop(scanner);
  return stop;
}

void JsonCursor::StartKeeping() {
  keeping_ = true;
  kept_.clear();
}

void JsonCursor::Keep(size_t size) {
  kept_.append(view().substr(0, std::min(size, kLongestRaw + 1 - kept_.size())));
}

std::string_view JsonCursor::StopKeeping() {
  keeping_ = false;
  return kept_.size() > kLongestRaw ? kept_ : TrimEnd(kept_);
}

}  // namespace partingest
