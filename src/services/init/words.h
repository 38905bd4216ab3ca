#pragma once

// Small tools for judging names and for wording doubts.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace partingest {

using Doubts = std::vector<std::string>;

// "eventID", "event_id" and "Event ID" all give {"event", "id"}.
std::vector<std::string> WordsOf(std::string_view name);

// The same run together: "eventid".
std::string JoinedWordsOf(std::string_view name);

// The place of `word` in `list`, whose words are separated by single spaces.
std::optional<size_t> PlaceIn(std::string_view list, std::string_view word);
inline bool IsIn(std::string_view list, std::string_view word) {
  return PlaceIn(list, word).has_value();
}

// Whether any word of `name` is in `list`.
bool HasWordIn(std::string_view list, std::string_view name);

// `"a", "b", "c" and 4 more`.
std::string QuotedList(const std::vector<std::string>& names);

// At most `count` items, evenly spaced, with the first and the last among them.
template <typename T>
std::vector<T> Spread(std::vector<T> items, size_t count) {
  if (items.size() <= count) return items;
  std::vector<T> chosen;
  chosen.reserve(count);
  for (size_t i = 0; i < count; ++i) chosen.push_back(items[i * (items.size() - 1) / (count - 1)]);
  return chosen;
}

}  // namespace partingest
