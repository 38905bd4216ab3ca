#include "format/typing/field_map.h"

#include "base/status.h"
#include "base/text.h"

namespace partingest {

FieldMap::FieldMap(const std::vector<std::string>& hidden) : census_(hidden) {
  for (const std::string& path : hidden) {
    AddPath(path).omitted = true;
    for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
      AddPath(std::string_view(path).substr(0, dot)).holds_omitted = true;
    }
  }
}

Slot& FieldMap::AddPath(std::string_view path) {
  if (Slot* known = root_.Find(path)) return *known;
  Slot& slot = slots_.emplace_back(Slot{.path = std::string(path)});
  root_.below.emplace_back(path, &slot);
  for (size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
    AddPath(path.substr(0, dot)).below.emplace_back(path.substr(dot + 1), &slot);
  }
  return slot;
}

void FieldMap::StartRecord() {
  // Records that use data as keys never stop bringing new names.
  constexpr size_t kMostFieldBytes = size_t{4} << 20;
  if (field_bytes_ > kMostFieldBytes) ForgetFields();
  for (const auto& [path, slot] : root_.below) slot->cell.kind = Cell::kAbsent;
  census_.StartRecord();
  last_ = &start_;
}

TopField& FieldMap::Intern(std::string_view name) {
  if (const auto known = by_name_.find(internal::ToAbsl(name)); known != by_name_.end()) {
    return *known->second;
  }
  TopField& field = fields_.emplace_back(TopField{.name = std::string(name),
                                                  .slot = root_.Find(name),
                                                  .node = census_.Child(census_.root(), name)});
  by_name_.emplace(field.name, &field);
  field_bytes_ += sizeof(TopField) + name.size();
  return field;
}

void FieldMap::CountUndeclared(const std::string& name, int64_t records) {
  constexpr size_t kMostNames = 1000;
  constexpr size_t kLongestName = 1024;
  if (records == 0) return;
  const std::string kept(Utf8Prefix(name, kLongestName));
  if (undeclared_.size() < kMostNames || undeclared_.contains(kept)) undeclared_[kept] += records;
}

void FieldMap::CollectCounts() {
  for (TopField& field : fields_) {
    if (field.slot == nullptr) CountUndeclared(field.name, std::exchange(field.count, 0));
  }
}

void FieldMap::ForgetFields() {
  CollectCounts();
  by_name_.clear();
  fields_.clear();
  field_bytes_ = 0;
  start_.next = nullptr;
  last_ = &start_;
}

std::map<std::string, int64_t> FieldMap::TakeUndeclared() {
  CollectCounts();
  return std::exchange(undeclared_, {});
}

void FieldMap::ForgetIfMany() {
  // The next object will most likely have the same names. Many would slow each TakeUndeclared.
  constexpr size_t kMostKept = 256;
  if (fields_.size() > kMostKept) ForgetFields();
}

}  // namespace partingest
