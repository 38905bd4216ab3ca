#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "format/typing/field_map.h"
#include "format/typing/json_text.h"
#include "partingest/decoder.h"
#include "partingest/options.h"

namespace partingest {

// Fills the slots that parsing a record leaves absent: those of paths that go into an array, or
// into a string or a cell that holds JSON.
class PathOpener {
 public:
  explicit PathOpener(const PipelineOptions& options) : held_(options) {}

  // Once `fields` has all its slots.
  void Watch(FieldMap& fields);

  // Of the current record. The cells last until the next call.
  void Open(RecordWriter& warnings) {
    if (!parents_.empty()) OpenAll(warnings);
  }

 private:
  struct Parent {
    Slot* slot = nullptr;
    bool indexed = false;
    std::string json;
  };

  void OpenAll(RecordWriter& warnings);
  void Fill(std::string_view json, const Slot& slot);
  Cell CellOf(std::string_view value);

  HeldJson held_;
  // Each comes before those below it.
  std::vector<Parent> parents_;
  std::deque<std::string> unescaped_;
};

}  // namespace partingest
