#include "state/seen_fields.h"

#include <algorithm>

namespace partingest {
namespace {

constexpr size_t kMostSeenFields = 1000;

bool MergeFirstDays(const std::map<std::string, int32_t>& other,
                    std::map<std::string, int32_t>& days) {
  const size_t before = days.size();
  for (const auto& [name, day] : other) {
    int32_t& first = days.try_emplace(name, day).first->second;
    first = std::min(first, day);
  }
  return days.size() > before;
}

bool MergeField(const SeenField& other, FieldsNote& note) {
  auto own = std::ranges::lower_bound(note.fields, other.path, {}, &SeenField::path);
  if (own == note.fields.end() || own->path != other.path) {
    if (note.fields.size() >= kMostSeenFields) return false;
    note.fields.insert(own, other);
    return true;
  }
  const int32_t last = std::max(own->last, other.last);
  const auto shifted = [last](const SeenField& field) {
    return last - field.last < 64 ? field.days << (last - field.last) : 0;
  };
  own->days = shifted(*own) | shifted(other);
  own->last = last;
  const bool new_kind = MergeFirstDays(other.kinds, own->kinds);
  return MergeFirstDays(other.misfits, own->misfits) || new_kind;
}

}  // namespace

bool AddSightings(const FieldSightings& sightings, internal::Day day, FieldsNote& note) {
  if (sightings.empty()) return false;
  bool news = MergeField({.kinds = {{"object", day}}, .last = day, .days = 1}, note);
  for (const auto& [path, sighting] : sightings) {
    SeenField seen{.path = path, .last = day, .days = 1};
    for (size_t bit = 0; bit < kFieldKindNames.size(); ++bit) {
      if (((sighting.kinds >> bit) & 1U) != 0) seen.kinds.emplace(kFieldKindNames[bit], day);
    }
    if (!sighting.misfit.empty()) seen.misfits[sighting.misfit] = day;
    news = MergeField(seen, note) || news;
  }
  return news;
}

void MergeFields(const FieldsNote& other, FieldsNote& note) {
  for (const SeenField& field : other.fields) MergeField(field, note);
}

}  // namespace partingest
