#include "incoming.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "base/status.h"
#include "base/stop.h"
#include "row_spool.h"

namespace partingest::lake {
namespace {

// Pieces that are encoded together, and the memory that they borrow.
class PieceList {
 public:
  void Add(std::vector<Cells> chunk, std::vector<uint32_t> rows) {
    pieces_.push_back(
        {chunks_.emplace_back(std::move(chunk)), rows_.emplace_back(std::move(rows))});
  }

  absl::Status MoveTo(DayWriter& writer) {
    absl::Status added = writer.Add(pieces_);
    pieces_.clear();
    chunks_.clear();
    rows_.clear();
    return added;
  }

 private:
  std::vector<Piece> pieces_;
  std::deque<std::vector<Cells>> chunks_;
  std::deque<std::vector<uint32_t>> rows_;
};

// Most changes have nearly all their rows in one day. Those are encoded as they come: the *main*
// day is the first that has most of a batch. The other rows are spooled, and encoded afterwards.
// Where rows come in long runs of one day, the main day follows them.
class IncomingWriter {
 public:
  IncomingWriter(const Incoming& incoming, StagedFiles& files, const std::vector<bool>& lost,
                 size_t cut)
      : incoming_(incoming),
        files_(files),
        schema_(*files.space().schema),
        lost_(lost),
        cut_(cut),
        places_(VaryingPlaces()),
        spool_(TextFlags(), files.space().spec.memory / 2, files.space().spec.temp_dir) {}

  absl::Status Write() {
    for (const Incoming::Part& part : incoming_.parts()) {
      PARTINGEST_RETURN_IF_ERROR(part.change->batches.Scan([&](std::span<const Batch> batches) {
        size_t longest = 0;
        for (const Batch& batch : batches) longest = std::max(longest, batch.size);
        all_valid_.resize(std::max(longest, all_valid_.size()), 1);
        for (const Batch& batch : batches) PARTINGEST_RETURN_IF_ERROR(Take(part, batch));
        return EncodeWaiting();
      }));
    }
    if (main_) {
      PARTINGEST_RETURN_IF_ERROR(Finish(*main_));
    }
    std::vector<Day> days;
    std::vector<size_t> memory;
    for (const auto& [day, bytes] : spool_.Sizes()) {
      if (main_ && day == main_->day()) continue;
      days.push_back(day);
      memory.push_back(StagedFiles::MemoryToCopy(schema_, bytes / 2, files_.file_bytes()));
    }
    const Workspace& space = files_.space();
    return space.workers.ForEach(space.computing(), memory, space.spec.memory / 2, [&](size_t i) {
      DayWriter writer(files_, days[i]);
      return Finish(writer);
    });
  }

 private:
  // The columns that differ between the rows of an object, in the order of ViewsOf.
  std::vector<size_t> VaryingPlaces() const {
    std::vector<size_t> places;
    for (const Own own : {kId, kTime, kRow, kRest}) places.push_back(schema_.own[own]);
    for (const auto& place : schema_.Places(incoming_.spec())) places.push_back(place.value());
    return places;
  }

  std::vector<ColumnView> ViewsOf(const Batch& batch) const {
    const std::array<ColumnView, 4> own = {
        batch.id, batch.time, {all_valid_.data(), batch.numbers}, batch.rest};
    std::vector<ColumnView> views(places_.size());
    std::ranges::copy(batch.columns, std::ranges::copy(own, views.begin()).out);
    return views;
  }

  std::vector<uint8_t> TextFlags() const {
    std::vector<uint8_t> flags;
    flags.reserve(places_.size());
    for (const size_t place : places_) flags.push_back(IsText(schema_.columns[place].type) ? 1 : 0);
    return flags;
  }

  std::vector<Cells> ChunkOf(size_t object_index, std::span<const ColumnView> views) const {
    const Incoming::Object& object = incoming_.objects()[object_index];
    const Incoming::Part& part = incoming_.parts()[object.part];
    std::vector<Cells> chunk(schema_.columns.size());
    chunk[schema_.own[kSource]] = incoming_.source().cells();
    chunk[schema_.own[kPartition]] = part.partition.cells();
    chunk[schema_.own[kCommit]] = Cells::Constant(part.change->commit);
    chunk[schema_.own[kKey]] = object.key.cells();
    chunk[schema_.own[kVersion]] = object.version.cells();
    chunk[schema_.own[kRankTime]] = Cells::Constant(object.rank_micros);
    for (size_t i = 0; i < places_.size(); ++i) chunk[places_[i]] = Cells::Of(views[i]);
    return chunk;
  }

  absl::Status Take(const Incoming::Part& part, const Batch& batch) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(files_.space().spec.stop));
    if (batch.size == 0) return absl::OkStatus();
    if (main_ && position_ <= cut_ && cut_ - position_ < batch.size) {
      PARTINGEST_RETURN_IF_ERROR(EncodeWaiting());
      PARTINGEST_RETURN_IF_ERROR(main_->EndFile());
    }
    days_.resize(batch.size);
    for (size_t row = 0; row < batch.size; ++row) days_[row] = incoming_.DayOf(part, batch, row);
    const std::vector<ColumnView> views = ViewsOf(batch);
    size_t bytes = 0;
    for (size_t i = 0; i < views.size(); ++i) {
      const bool is_text = IsText(schema_.columns[places_[i]].type);
      bytes += sizeof(Cells) + (is_text ? views[i].words[batch.size - 1] : 8 * batch.size);
    }
    if (const Day middle = days_[batch.size / 2];
        2 * std::ranges::count(days_, middle) > std::ssize(days_)) {
      PARTINGEST_RETURN_IF_ERROR(FollowRun(middle, bytes));
    }
    std::vector<uint32_t> main_rows;
    main_rows.reserve(batch.size);
    other_rows_.clear();
    for (uint32_t row = 0; row < batch.size; ++row, ++position_) {
      if (!lost_.empty() && lost_[position_]) continue;
      (main_ && days_[row] == main_->day() ? main_rows : other_rows_).push_back(row);
    }

    const size_t object = part.first_object + batch.object;
    PARTINGEST_RETURN_IF_ERROR(
        spool_.Add(static_cast<uint32_t>(object), views, other_rows_, days_));
    if (main_rows.empty()) return absl::OkStatus();
    waiting_.Add(ChunkOf(object, views), std::move(main_rows));
    waiting_bytes_ += bytes;
    return waiting_bytes_ >= files_.file_bytes() / 8 ? EncodeWaiting() : absl::OkStatus();
  }

  // A change of the main day ends a file, so it takes a run that is about as long as one: this run,
  // or the one before.
  absl::Status FollowRun(Day day, size_t bytes) {
    const bool was_long = run_bytes_ >= files_.file_bytes();
    run_bytes_ = (std::exchange(run_day_, day) == day ? run_bytes_ : 0) + bytes;
    if (main_ && (main_->day() == day || !was_long)) return absl::OkStatus();
    PARTINGEST_RETURN_IF_ERROR(EncodeWaiting());
    if (main_) PARTINGEST_RETURN_IF_ERROR(main_->EndFile());
    main_.emplace(files_, day);
    return absl::OkStatus();
  }

  absl::Status EncodeWaiting() {
    waiting_bytes_ = 0;
    return main_ ? waiting_.MoveTo(*main_) : absl::OkStatus();
  }

  // Adds the day's spooled rows, and ends its file.
  absl::Status Finish(DayWriter& writer) const {
    const auto encode = [&](std::span<const ColumnView> views,
                            std::span<const RowSpool::Run> runs) {
      PieceList pieces;
      for (const RowSpool::Run& run : runs) {
        std::vector<uint32_t> rows(run.size);
        std::iota(rows.begin(), rows.end(), run.first);
        pieces.Add(ChunkOf(run.tag, views), std::move(rows));
      }
      return pieces.MoveTo(writer);
    };
    PARTINGEST_RETURN_IF_ERROR(spool_.Read(writer.day(), encode));
    return writer.EndFile();
  }

  const Incoming& incoming_;
  StagedFiles& files_;
  const FileSchema& schema_;
  const std::vector<bool>& lost_;
  const size_t cut_;
  const std::vector<size_t> places_;
  RowSpool spool_;

  std::optional<DayWriter> main_;
  // The latest batches that were mostly of one day.
  Day run_day_ = kNoDay;
  size_t run_bytes_ = 0;
  PieceList waiting_;
  size_t waiting_bytes_ = 0;
  size_t position_ = 0;
  std::vector<uint8_t> all_valid_;
  // Of the last batch.
  std::vector<Day> days_;
  std::vector<uint32_t> other_rows_;
};

}  // namespace

Incoming::Incoming(std::span<const Change* const> changes, bool days_by_arrival)
    : days_by_arrival_(days_by_arrival), source_(changes.front()->source) {
  for (const Change* change : changes) {
    parts_.push_back({change, Text(change->partition), internal::DayOfLabel(change->partition),
                      objects_.size()});
    for (const ChangedObject& object : change->objects) {
      objects_.push_back({parts_.size() - 1, Text(object.key), Text(object.version),
                          absl::ToUnixMicros(object.rank_time)});
    }
  }
}

absl::Status Incoming::Scan(
    absl::FunctionRef<absl::Status(const Part&, const Batch&)> visit) const {
  for (const Part& part : parts_) {
    PARTINGEST_RETURN_IF_ERROR(part.change->batches.Scan([&](std::span<const Batch> batches) {
      for (const Batch& batch : batches) {
        PARTINGEST_RETURN_IF_ERROR(CheckStop(spec().stop));
        PARTINGEST_RETURN_IF_ERROR(visit(part, batch));
      }
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

absl::Status Incoming::WriteTo(StagedFiles& files, const std::vector<bool>& lost,
                               size_t cut) const {
  PARTINGEST_RETURN_IF_ERROR(IncomingWriter(*this, files, lost, cut).Write());
  return files.Await();
}

}  // namespace partingest::lake
