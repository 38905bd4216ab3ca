#pragma once

#include <optional>

#include "absl/time/time.h"
#include "model/sweep_model.h"
#include "partingest/layout.h"
#include "partingest/options.h"
#include "state/documents.h"

namespace partingest {

// The times in [begin, end).
struct TimeSpan {
  absl::Time begin;
  absl::Time end;
};

// Keeps a SweepNote's stretches: when each part of history was last listed. There are never more
// than about a hundred, whatever the history, because neighbours with close stamps take the older
// one.
class SweepMap {
 public:
  // `note` outlives it. Begins a run, whose stamp is above every earlier one, and covers all time
  // up to `end`.
  SweepMap(SweepNote& note, absl::Time now, absl::Time end);

  // Makes it one stretch, which keeps its ends: what filled a page once will again.
  void MarkListed(TimeSpan span, absl::Time stamp);

  size_t size() const { return note_.stretches.size(); }
  TimeSpan span(size_t index) const;
  TimeSpan SpanAround(absl::Time time) const;
  absl::Time stamp(size_t index) const { return note_.stretches[index].stamp; }

  // Call it before the note is stored.
  void Compact();

 private:
  SweepNote& note_;
};

// When the sweep last listed the partition that begins at `time`, if it has.
std::optional<absl::Time> LastSwept(const SweepNote& note, absl::Time time);

// Runs that are closer together than this are most likely somebody trying things out.
inline constexpr absl::Duration kShortestSchedule = absl::Seconds(50);

// The usual time between routine runs. Nothing until there have been two.
std::optional<absl::Duration> RunInterval(const SweepNote& note);

// As at the note's last run. Nothing without an interval.
std::optional<SweepModel> ModelOf(const SweepNote& note, const SourceOptions& source,
                                  Period period);

}  // namespace partingest
