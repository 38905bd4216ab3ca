#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/paged_memory.h"
#include "cell_text.h"
#include "package.h"
#include "partingest/options.h"

namespace partingest::xlsx {

// The texts that cells refer to by number. They can be most of a workbook, so they are paged.
class SharedStrings {
 public:
  explicit SharedStrings(const Limits& limits) : memory_(limits.memory, limits.temp_dir) {}
  SharedStrings(const SharedStrings&) = delete;
  SharedStrings& operator=(const SharedStrings&) = delete;
  ~SharedStrings();

  absl::Status Add(std::string_view text);
  std::optional<std::string_view> Find(int64_t index);

 private:
  struct Buffer {
    char* data = nullptr;
    size_t size = 0;
    size_t capacity = 0;
  };

  absl::Status Append(Buffer& buffer, std::string_view bytes);

  PagedMemory memory_;
  Buffer texts_;
  // Where each text ends, as a size_t.
  Buffer ends_;
};

// All that is needed to read a sheet.
struct Workbook {
  struct SheetPart {
    std::string name;
    bool hidden = false;
    std::string part;
  };

  explicit Workbook(const Limits& limits) : strings(limits) {}

  // In the order of their tabs, without charts.
  std::vector<SheetPart> sheets;
  bool from_1904 = false;
  std::vector<NumberStyle> styles;
  SharedStrings strings;
};

absl::Status ReadWorkbook(Package& package, Workbook& workbook);

}  // namespace partingest::xlsx
