#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/short_text.h"
#include "model/field_kinds.h"

namespace partingest {

// Some objects have addresses or ids as their keys, which are no fields and may be personal.
bool LooksLikeData(std::string_view name);

// Notes every field of one object after another, nested ones too, with the kinds of its values. A
// field that is as before costs one comparison.
class FieldCensus {
 public:
  struct Node {
    std::string name;
    std::string path;
    // Nothing below it is noted.
    bool closed = false;
    unsigned kinds = 0;
    std::vector<Node*> children;
    // The child that is likeliest to come next.
    size_t next = 0;
  };

  // It does not look below `hidden` paths.
  explicit FieldCensus(std::vector<std::string> hidden) : hidden_(std::move(hidden)) {}

  Node* root() { return &root_; }

  // Null if `parent` is, or nothing more is noted there. Nodes last as long as the census.
  Node* Child(Node* parent, std::string_view name) {
    if (parent == nullptr || parent->closed) return nullptr;
    if (parent->next >= parent->children.size()) parent->next = 0;
    const bool foreseen =
        !parent->children.empty() && SameText(parent->children[parent->next]->name, name);
    return foreseen ? parent->children[parent->next++] : FindChild(*parent, name);
  }

  // What a record shows counts only once it is kept.
  void StartRecord() { pending_.clear(); }
  void Note(Node* node, unsigned kind) {
    if (node != nullptr && (node->kinds & kind) != kind) pending_.emplace_back(node, kind);
  }
  void KeepRecord() {
    for (const auto& [node, kind] : pending_) node->kinds |= kind;
  }
  void NoteMisfit(const std::string& path, const ColumnType& type) {
    beside_[path].misfit = ToString(type);
  }
  // Notes what another census has taken.
  void Merge(const FieldSightings& sightings);

  // What it has noted since the last call. Objects that are alike share one.
  std::shared_ptr<const FieldSightings> Take();

 private:
  Node* FindChild(Node& parent, std::string_view name);

  const std::vector<std::string> hidden_;
  Node root_;
  std::deque<Node> nodes_;
  std::vector<std::pair<Node*, unsigned>> pending_;
  // What is not in the nodes: misfits, and whatever was merged.
  FieldSightings beside_;
  // The last answer, and each node's kinds in it.
  std::shared_ptr<const FieldSightings> last_;
  std::vector<unsigned> last_kinds_;
};

}  // namespace partingest
