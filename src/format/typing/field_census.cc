#include "format/typing/field_census.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "base/text.h"

namespace partingest {
namespace {

constexpr size_t kMostNodes = 2000;

}  // namespace

bool LooksLikeData(std::string_view name) {
  return name.size() > 64 || name.find('@') != std::string_view::npos ||
         std::ranges::count_if(name, IsDecimalDigit) >= 5;
}

FieldCensus::Node* FieldCensus::FindChild(Node& parent, std::string_view name) {
  if (LooksLikeData(name)) name = "*";
  std::vector<Node*>& children = parent.children;
  // Mostly a few fields are missing, and it comes soon after.
  for (size_t step = 0; step < children.size(); ++step) {
    const size_t place = (parent.next + step) % children.size();
    if (children[place]->name != name) continue;
    parent.next = place + 1;
    return children[place];
  }
  if (nodes_.size() == kMostNodes) {
    parent.closed = &parent != &root_;
    return nullptr;
  }
  Node& node = nodes_.emplace_back(Node{.name = std::string(name), .path = parent.path});
  node.path.append(&parent == &root_ || name == "[]" ? "" : ".").append(name);
  node.closed = std::ranges::count(hidden_, absl::StrReplaceAll(node.path, {{"[]", ""}})) > 0;
  children.push_back(&node);
  return &node;
}

void FieldCensus::Merge(const FieldSightings& sightings) {
  for (const auto& [path, sighting] : sightings) {
    if (beside_.size() >= kMostNodes && sighting.misfit.empty() && !beside_.contains(path))
      continue;
    FieldSighting& known = beside_[path];
    known.kinds |= sighting.kinds;
    if (!sighting.misfit.empty()) known.misfit = sighting.misfit;
  }
}

std::shared_ptr<const FieldSightings> FieldCensus::Take() {
  const bool alike = last_ != nullptr && beside_.empty() &&
                     std::ranges::equal(nodes_, last_kinds_, {}, &Node::kinds);
  if (!alike) {
    FieldSightings sightings = beside_;
    last_kinds_.clear();
    for (const Node& node : nodes_) {
      if (node.kinds != 0) sightings[node.path].kinds |= node.kinds;
      last_kinds_.push_back(node.kinds);
    }
    last_ = std::make_shared<const FieldSightings>(std::move(sightings));
  }
  for (Node& node : nodes_) node.kinds = 0;
  return std::exchange(beside_, {}).empty() ? last_ : std::exchange(last_, nullptr);
}

}  // namespace partingest
