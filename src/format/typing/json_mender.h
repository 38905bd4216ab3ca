#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace partingest {

// Makes valid JSON of what `records.json.lenient` allows, in one text, piece by piece.
class JsonMender {
 public:
  // How much must be left for Append to make progress, unless the text ends.
  static constexpr size_t kLookAhead = 12;

  // Returns how much of `text` it took. `last`: nothing follows, so it takes all.
  size_t Append(std::string_view text, bool last, std::string& out);

 private:
  bool in_string_ = false;
  bool value_may_start_ = false;
};

}  // namespace partingest
