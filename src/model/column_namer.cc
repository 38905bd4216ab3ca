#include "model/column_namer.h"

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "fmt/format.h"

namespace partingest {

ColumnNamer::ColumnNamer(std::span<const Column> taken) {
  for (const Column& column : taken) taken_.insert(absl::AsciiStrToLower(column.name));
}

std::string ColumnNamer::Name(std::string_view field) {
  constexpr size_t kLongestStem = 58;
  std::string stem;
  for (const char c : field) {
    const bool refused =
        absl::ascii_iscntrl(c) || std::string_view(" .,;{}()=").find(c) != std::string_view::npos;
    if (!refused && (c != '_' || !stem.empty())) {
      stem += c;
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  if (!field.ends_with('_') && stem.ends_with('_')) stem.pop_back();
  if (stem.find_first_not_of("0123456789") == std::string::npos) stem.insert(0, "field_");
  stem = std::string(Utf8Prefix(stem, kLongestStem));
  std::string name = stem;
  for (int n = 2; !taken_.insert(absl::AsciiStrToLower(name)).second; ++n) {
    name = fmt::format("{}_{}", stem, n);
  }
  return name;
}

}  // namespace partingest
