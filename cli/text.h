#pragma once

// Values as text, for people and for JSON.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "base/count_text.h"

namespace partingest::cli {

// Text that is safe on a terminal and stays on one line. Control characters, those that reorder
// text, and bytes that are not UTF-8 become escapes such as \n and \x1b.
std::string Printable(std::string_view text);

bool IsUtf8(std::string_view text);

// The number of characters in UTF-8 text.
size_t Width(std::string_view text);

// A JSON string, quotes included. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

// "512 B", "1.5 MiB".
std::string FormatBytes(int64_t bytes);
// "12 ms", "3.4 s", "2h5m10s".
std::string FormatElapsed(absl::Duration elapsed);
// "2026-08-03T10:00:00Z".
std::string FormatInstant(absl::Time time);

}  // namespace partingest::cli
