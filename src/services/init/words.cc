#include "services/init/words.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "fmt/format.h"

namespace partingest {

std::vector<std::string> WordsOf(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) {
      const bool hump = absl::ascii_isupper(c) && !absl::ascii_isupper(previous);
      if (hump || !absl::ascii_isalnum(previous)) words.emplace_back();
      words.back() += absl::ascii_tolower(c);
    }
    previous = c;
  }
  return words;
}

std::string JoinedWordsOf(std::string_view name) {
  std::string joined;
  for (const std::string& word : WordsOf(name)) joined += word;
  return joined;
}

std::optional<size_t> PlaceIn(std::string_view list, std::string_view word) {
  for (size_t place = 0; !list.empty(); ++place) {
    const std::string_view entry = list.substr(0, list.find(' '));
    if (entry == word) return place;
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
  }
  return std::nullopt;
}

bool HasWordIn(std::string_view list, std::string_view name) {
  return std::ranges::any_of(WordsOf(name),
                             [&](const std::string& word) { return IsIn(list, word); });
}

std::string QuotedList(const std::vector<std::string>& names) {
  constexpr size_t kShown = 3;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i) {
    list += fmt::format("{}\"{}\"", i == 0 ? "" : ", ", names[i]);
  }
  if (names.size() > kShown) list += fmt::format(" and {} more", names.size() - kShown);
  return list;
}

}  // namespace partingest
