#include "source/listing/object_lists.h"

#include "base/packing.h"
#include "base/status.h"

namespace partingest {
namespace {

absl::Status StreamPacked(std::string_view packed, PageVisitor visit) {
  constexpr size_t kPageSize = 1000;
  std::vector<ObjectInfo> page;
  while (!packed.empty()) {
    ObjectInfo& object = page.emplace_back();
    object.key = UnpackText(packed);
    object.version = UnpackText(packed);
    object.size = static_cast<uint64_t>(UnpackInteger(packed));
    object.modified = absl::FromUnixMicros(UnpackInteger(packed));
    if (page.size() == kPageSize || packed.empty()) {
      PARTINGEST_RETURN_IF_ERROR(visit(page));
      page.clear();
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ObjectLists::Add(const std::string& name, const ObjectInfo& object) {
  std::string& packed = lists_[name].newest;
  const size_t before = packed.size();
  PackText(object.key, packed);
  PackText(object.version, packed);
  PackInteger(static_cast<int64_t>(object.size), packed);
  PackInteger(absl::ToUnixMicros(object.modified), packed);
  held_ += packed.size() - before;
  return held_ > memory_ ? Spill() : absl::OkStatus();
}

absl::Status ObjectLists::Spill() {
  if (file_ == nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(file_, TempFile::Create(temp_dir_));
  }
  for (auto& [name, list] : lists_) {
    if (list.newest.empty()) continue;
    PARTINGEST_ASSIGN_OR_RETURN(const uint64_t offset, file_->Append(list.newest));
    list.extents.emplace_back(offset, list.newest.size());
    std::string().swap(list.newest);
  }
  held_ = 0;
  return absl::OkStatus();
}

absl::Status ObjectLists::Stream(const std::string& name, PageVisitor visit) const {
  const auto found = lists_.find(name);
  if (found == lists_.end()) return absl::OkStatus();
  std::string packed;
  for (const auto& [offset, size] : found->second.extents) {
    packed.resize(size);
    PARTINGEST_RETURN_IF_ERROR(file_->ReadAt(offset, packed));
    PARTINGEST_RETURN_IF_ERROR(StreamPacked(packed, visit));
  }
  return StreamPacked(found->second.newest, visit);
}

}  // namespace partingest
