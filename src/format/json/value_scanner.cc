#include "format/json/value_scanner.h"

#include "base/text.h"

namespace partingest {

ValueScanner::Stop ValueScanner::ScanString(std::string_view text, size_t& at) {
  for (size_t i = at; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n' || (c == '"' && !escaped_)) {
      at = i;
      return c == '"' ? kDone : kBroken;
    }
    escaped_ = c == '\\' && !escaped_;
  }
  at = text.size();
  return kMore;
}

ValueScanner::Stop ValueScanner::Scan(std::string_view text, size_t& at) {
  for (; at < text.size(); ++at) {
    if (in_string_) {
      if (const Stop stop = ScanString(text, at); stop != kDone) return stop;
      in_string_ = false;
      if (depth_ > 0) continue;
      ++at;
      return kDone;
    }
    const char c = text[at];
    if (in_bare_value_) {
      if (c == ',' || c == ']' || c == '}' || IsJsonSpace(c)) return kDone;
      continue;
    }
    switch (c) {
      case '\n':
        at_line_end_ = !at_line_end_;
        if (at_line_end_) return kLineEnd;
        break;
      case ' ':
      case '\t':
      case '\r':
        break;
      case '"':
        in_string_ = true;
        value_may_start_ = false;
        break;
      case '{':
      case '[':
        if (!value_may_start_) return kBroken;
        ++depth_;
        value_may_start_ = c == '[';
        break;
      case '}':
      case ']':
        if (depth_ == 0) return kBroken;
        value_may_start_ = false;
        if (--depth_ > 0) break;
        ++at;
        return kDone;
      case ',':
      case ':':
        if (depth_ == 0) return kBroken;
        value_may_start_ = true;
        break;
      default:
        in_bare_value_ = depth_ == 0;
        value_may_start_ = false;
    }
  }
  return kMore;
}

}  // namespace partingest
