#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/short_text.h"
#include "format/typing/cell.h"
#include "format/typing/field_census.h"

namespace partingest {

// A field or dotted path that a setting mentions, or a start of one, and its value in the current
// record.
struct Slot {
  // The slot that a member of this one fills, or null.
  Slot* Find(std::string_view key) const {
    for (const auto& [name, slot] : below) {
      if (SameText(name, key)) return slot;
    }
    return nullptr;
  }

  // Of two ways to spell a path, {"a.b": 1} and {"a": {"b": 2}}, the shallower wins, and among
  // equals the last.
  bool Accepts(int at_depth) const { return cell.kind == Cell::kAbsent || at_depth <= depth; }

  std::string path;
  // Every longer path, by what it adds: "a" has "b" and "b.c", since a key may hold dots.
  std::vector<std::pair<std::string, Slot*>> below;
  // Whether a column takes it whole.
  bool taken = false;
  // Whether it is omitted, and whether something below it is.
  bool omitted = false;
  bool holds_omitted = false;
  // Its value in the current record did not fit its column, and stays in `_rest`.
  bool rescued = false;

  bool in_rest() const { return !omitted && (!taken || rescued); }

  Cell cell;
  int depth = 0;
};

// A name that has been seen at the top level of a record.
struct TopField {
  std::string name;
  Slot* slot = nullptr;
  FieldCensus::Node* node = nullptr;
  // The accepted records that had it.
  int64_t count = 0;
  // The field that followed it last time, and will most likely do so again.
  TopField* next = nullptr;
  // The last record that had it, and its place there, by which a duplicate key is found.
  uint64_t record = 0;
  size_t place = 0;
};

// Connects the fields of records to the settings that mention them, and counts the others.
class FieldMap {
 public:
  // The `hidden` paths are omitted.
  explicit FieldMap(const std::vector<std::string>& hidden = {});

  // Slots last as long as the map. Add them all before the first record.
  Slot& AddPath(std::string_view path);
  const Slot* Find(std::string_view path) const { return root_.Find(path); }
  std::deque<Slot>& slots() { return slots_; }
  FieldCensus& census() { return census_; }

  // Empties the slots. Earlier TopFields may be gone afterwards.
  void StartRecord();
  // The record's next top-level field. Records that keep their order cost one comparison a field.
  TopField& Next(std::string_view name) {
    TopField* field = last_->next;
    if (field == nullptr || !SameText(field->name, name)) field = last_->next = &Intern(name);
    last_ = field;
    return *field;
  }

  void CountUndeclared(const std::string& name, int64_t records);
  // The counts since the last call.
  std::map<std::string, int64_t> TakeUndeclared();
  // Between objects.
  void ForgetIfMany();

 private:
  TopField& Intern(std::string_view name);
  void CollectCounts();
  void ForgetFields();

  std::deque<Slot> slots_;
  Slot root_;
  FieldCensus census_;

  std::deque<TopField> fields_;
  absl::flat_hash_map<absl::string_view, TopField*> by_name_;
  size_t field_bytes_ = 0;
  TopField start_;
  TopField* last_ = &start_;
  std::map<std::string, int64_t> undeclared_;
};

}  // namespace partingest
