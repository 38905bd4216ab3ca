#include "services/pipeline_file/environment.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest {
namespace {

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

absl::StatusOr<std::string_view> TakeVariable(std::string_view& text) {
  const size_t close = text.find('}');
  const std::string name(text.substr(2, close - 2));
  if (close == std::string_view::npos || name.empty() ||
      !std::ranges::all_of(name, IsWordCharacter)) {
    return absl::InvalidArgumentError(
        "\"${\" must start a variable such as ${NAME}; write \"$${\" for the text itself");
  }
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): only reads.
  if (value == nullptr) {
    return absl::InvalidArgumentError(fmt::format("the environment variable {} is not set", name));
  }
  text.remove_prefix(close + 1);
  return std::string_view(value);
}

// Only whole words count, or a value such as "1" would garble the message.
bool StartsWithWord(std::string_view text, std::string_view word) {
  return absl::StartsWithIgnoreCase(internal::ToAbsl(text), internal::ToAbsl(word)) &&
         (text.size() == word.size() || !IsWordCharacter(text[word.size()]));
}

}  // namespace

absl::StatusOr<std::string> Environment::Expand(std::string_view text) {
  std::string expanded;
  for (std::string_view rest = text; !rest.empty();) {
    if (rest.starts_with("$${")) {
      expanded += "${";
      rest.remove_prefix(3);
    } else if (rest.starts_with("${")) {
      PARTINGEST_ASSIGN_OR_RETURN(const std::string_view value, TakeVariable(rest));
      expanded += value;
    } else {
      expanded += rest.front();
      rest.remove_prefix(1);
    }
  }
  if (!expanded.empty() && expanded != text) expansions_.emplace_back(expanded, text);
  return expanded;
}

absl::Status Environment::Conceal(const absl::Status& status) const {
  const std::string_view message = internal::Message(status);
  // The setting's name comes first and stays.
  size_t at = std::min(message.find(": "), message.size());
  std::string concealed(message.substr(0, at));
  while (at < message.size()) {
    const std::pair<std::string, std::string>* longest = nullptr;
    for (const auto& expansion : expansions_) {
      if ((at == 0 || !IsWordCharacter(message[at - 1])) &&
          StartsWithWord(message.substr(at), expansion.first) &&
          (longest == nullptr || expansion.first.size() > longest->first.size())) {
        longest = &expansion;
      }
    }
    concealed += longest != nullptr ? std::string_view(longest->second) : message.substr(at, 1);
    at += longest != nullptr ? longest->first.size() : 1;
  }
  return {status.code(), concealed};
}

}  // namespace partingest
