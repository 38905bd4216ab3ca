#include "change_plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"
#include "common/sql_tables.h"

namespace partingest::lake {

ChangePlan::ChangePlan(const Incoming& incoming) : incoming_(incoming), ids_(spec().memory / 2) {
  for (const Incoming::Part& part : incoming.parts()) keys_[part.partition.stored];
  for (const Incoming::Object& object : incoming.objects()) {
    const Incoming::Part& part = incoming.parts()[object.part];
    if (spec().mode == Mode::kAppend) keys_[part.partition.stored].insert(object.key.stored);
    if (!internal::HasUniqueIds(spec())) continue;
    AppendOrigin(object.rank_micros, incoming.source().stored, object.key.stored,
                 part.change->commit, origins_.emplace_back());
    if (const int64_t micros = object.rank_micros % 1000; micros > 0) {
      by_rounded_rank_.emplace(object.rank_micros - micros + 1000, &object);
    }
  }
}

// Trino rounds a Delta table's timestamps to milliseconds when it rewrites a file. A row whose rank
// went up would outrank the object that it came from, and could never be loaded again.
int64_t ChangePlan::RankOfStored(const FileSchema& schema, Chunk chunk, size_t row) const {
  const auto& own = schema.own;
  const int64_t rank = chunk[own[kRankTime]].integer(row);
  for (auto [next, end] = by_rounded_rank_.equal_range(rank); next != end; ++next) {
    const Incoming::Object& object = *next->second;
    if (chunk[own[kKey]].text(row) == object.key.stored &&
        chunk[own[kVersion]].text(row) == object.version.stored &&
        chunk[own[kSource]].text(row) == incoming_.source().stored) {
      return object.rank_micros;
    }
  }
  return rank;
}

absl::Status ChangePlan::Survey() {
  if (!internal::HasUniqueIds(spec())) return absl::OkStatus();
  std::unordered_map<Day, Bounds> bounds;
  PARTINGEST_RETURN_IF_ERROR(incoming_.Scan([&](const Incoming::Part& part, const Batch& batch) {
    Day last = kNoDay;
    Bounds* range = nullptr;
    for (size_t row = 0; row < batch.size; ++row) {
      const Day day = ScopeOf(part, batch, row);
      const std::string_view id = batch.id.text(row);
      if (range == nullptr || day != last) {
        range = &bounds.try_emplace(last = day, ColumnType::kString).first->second;
      }
      range->Add(id);
      ids_.Add(HashOfId(day, id));
    }
    rows_ += batch.size;
    return absl::OkStatus();
  }));
  ids_.Seal();
  for (const auto& [day, ids] : bounds) {
    TextRange& range = id_ranges_[day];
    if (const auto ends = ids.Ends(Bounds::kLongestText)) {
      range = {std::get<std::string>(ends->first), std::get<std::string>(ends->second)};
    }
  }
  return absl::OkStatus();
}

FileFilter ChangePlan::Scope() const {
  if (!merges()) {
    return {.partitions =
                TextRange{std::string(keys_.begin()->first), std::string(keys_.rbegin()->first)}};
  }
  std::set<Day> days;
  for (const auto& [day, range] : id_ranges_) days.insert(day);
  return {.days = std::move(days)};
}

bool ChangePlan::HoldsFor(const Files& files) const {
  size_t touched = 0;
  for (const FilePtr& file : files) {
    const std::string identity = file->Identity();
    if (!examined_.contains(identity)) return false;
    touched += touched_.count(identity);
  }
  return decided_ && touched == touched_.size();
}

void ChangePlan::Forget() {
  decided_ = false;
  examined_.clear();
  touched_.clear();
}

absl::StatusOr<bool> ChangePlan::Update(const Workspace& space, const Files& files) {
  std::unordered_set<std::string> live;
  Files unread;
  for (const FilePtr& file : files) {
    const std::string& identity = *live.insert(file->Identity()).first;
    if (!examined_.contains(identity) && MayConcern(*file)) unread.push_back(file);
  }
  const size_t gone =
      std::erase_if(touched_, [&](const auto& entry) { return !live.contains(entry.first); });
  examined_ = std::move(live);
  Files earlier;
  for (const auto& [identity, touched] : touched_) earlier.push_back(touched.file);

  Contest contest(origins_, std::max<size_t>(spec().memory / 4, 4096), spec().temp_dir);
  positions_ = rows_;
  PARTINGEST_RETURN_IF_ERROR(
      ForEachReader(space, unread, [&](const FilePtr& file, FileReader& reader) -> absl::Status {
        PARTINGEST_ASSIGN_OR_RETURN(std::vector<bool> rows, RowsConcerned(reader, file->day));
        if (rows.empty()) return absl::OkStatus();
        Touched touched{.file = file, .marks = reader.marks()};
        (merges() ? touched.concerned : touched.dropped) = std::move(rows);
        if (merges()) PARTINGEST_RETURN_IF_ERROR(EnterStored(reader, touched, contest));
        const std::scoped_lock lock(mutex_);
        touched_[file->Identity()] = std::move(touched);
        return absl::OkStatus();
      }));
  const bool is_first = !std::exchange(decided_, true);
  if (!is_first && gone == 0 && touched_.size() == earlier.size()) return false;

  if (merges()) {
    PARTINGEST_RETURN_IF_ERROR(
        ForEachReader(space, earlier, [&](const FilePtr& file, FileReader& reader) {
          return EnterStored(reader, touched_.at(file->Identity()), contest);
        }));
  }
  if (merges() || (is_first && internal::HasUniqueIds(spec()))) {
    PARTINGEST_RETURN_IF_ERROR(Decide(contest));
  }
  return true;
}

absl::Status ChangePlan::Decide(Contest& contest) {
  if (ids_.AnyHasRival()) PARTINGEST_RETURN_IF_ERROR(EnterIncoming(contest));
  lost_.assign(positions_, false);
  PARTINGEST_RETURN_IF_ERROR(contest.Decide(lost_, spec().stop));
  if (merges()) {
    for (auto& [identity, touched] : touched_) {
      const auto first = lost_.begin() + static_cast<ptrdiff_t>(touched.position);
      touched.dropped.assign(first, first + std::ssize(touched.concerned));
    }
  }
  lost_.resize(rows_);
  return absl::OkStatus();
}

absl::Status ChangePlan::EnterIncoming(Contest& contest) {
  const std::optional<size_t> order_by = spec().order_by;
  std::string order;
  size_t position = 0;
  return incoming_.Scan([&](const Incoming::Part& part, const Batch& batch) {
    Entrant entrant{.object = static_cast<int32_t>(part.first_object + batch.object)};
    for (size_t row = 0; row < batch.size; ++row, ++position) {
      const auto hash = [&] { return HashOfId(ScopeOf(part, batch, row), batch.id.text(row)); };
      if (!ids_.HasRival(position, hash)) continue;
      entrant.day = ScopeOf(part, batch, row);
      entrant.id = batch.id.text(row);
      entrant.hash = hash();
      entrant.number = batch.numbers[row];
      entrant.position = position;
      if (order_by) {
        order.clear();
        AppendOrder(Cells::Of(batch.columns[*order_by]), row, spec().columns[*order_by].type,
                    order);
        entrant.order = order;
      }
      PARTINGEST_RETURN_IF_ERROR(contest.Enter(entrant));
    }
    return absl::OkStatus();
  });
}

absl::Status ChangePlan::EnterStored(FileReader& reader, Touched& touched, Contest& contest) {
  const std::optional<size_t> order_by = spec().order_by;
  const auto& own = reader.schema().own;
  std::vector<size_t> columns = {own[kId],  own[kRankTime], own[kSource],
                                 own[kKey], own[kCommit],   own[kRow]};
  if (!by_rounded_rank_.empty()) columns.push_back(own[kVersion]);
  if (order_by) columns.push_back(reader.schema().Find(spec().columns[*order_by].name).value());
  const Day day = touched.file->day;
  {
    const std::scoped_lock lock(mutex_);
    touched.position = std::exchange(positions_, positions_ + touched.concerned.size());
  }
  std::string order;
  std::string origin;
  const auto enter = [&](size_t first, size_t size, Chunk chunk) {
    const std::scoped_lock lock(mutex_);
    for (size_t row = 0; row < size; ++row) {
      if (!touched.concerned[first + row]) continue;
      order.clear();
      if (order_by) AppendOrder(chunk[columns.back()], row, spec().columns[*order_by].type, order);
      origin.clear();
      AppendOrigin(RankOfStored(reader.schema(), chunk, row), chunk[own[kSource]].text(row),
                   chunk[own[kKey]].text(row), chunk[own[kCommit]].integer(row), origin);
      const std::string_view id = chunk[own[kId]].text(row);
      PARTINGEST_RETURN_IF_ERROR(contest.Enter({.hash = HashOfId(day, id),
                                                .day = day,
                                                .id = id,
                                                .order = order,
                                                .origin = origin,
                                                .number = chunk[own[kRow]].integer(row),
                                                .position = touched.position + first + row}));
    }
    return absl::OkStatus();
  };
  return reader.Scan(columns, enter, &touched.concerned);
}

bool ChangePlan::MayConcern(const StoredFile& file) const {
  if (merges()) return file.RangeOf(kId).Overlaps(id_ranges_.at(file.day));
  const std::string& source = incoming_.source().stored;
  if (!file.RangeOf(kSource).Overlaps({source, source})) return false;
  const TextRange partitions = file.RangeOf(kPartition);
  const TextRange keys = file.RangeOf(kKey);
  for (auto change = keys_.lower_bound(partitions.first);
       change != keys_.end() && change->first <= partitions.last; ++change) {
    if (spec().mode == Mode::kReplace) return true;
    const auto next = change->second.lower_bound(keys.first);
    if (next != change->second.end() && *next <= keys.last) return true;
  }
  return false;
}

absl::Status ChangePlan::ForEachReader(
    const Workspace& space, const Files& files,
    absl::FunctionRef<absl::Status(const FilePtr&, FileReader&)> use) {
  constexpr size_t kDecoderBytes = 512 << 10;
  const size_t window = space.spec.memory / 16;
  std::vector<size_t> memory;
  memory.reserve(files.size());
  for (const FilePtr& file : files) {
    memory.push_back(kDecoderBytes + (2 * std::min<size_t>(file->size, window)));
  }
  return space.workers.ForEach(
      space.requesting(), memory, space.spec.memory / 2, [&](size_t i) -> absl::Status {
        PARTINGEST_ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(space, *files[i], window));
        return use(files[i], reader);
      });
}

absl::StatusOr<std::vector<bool>> ChangePlan::RowsConcerned(FileReader& reader, Day day) {
  const auto& own = reader.schema().own;
  if (merges()) {
    return reader.Select(std::array{own[kId]}, [&](Chunk chunk, size_t row) {
      const Cells& ids = chunk[own[kId]];
      return !ids.is_null(row) && ids_.Challenge(HashOfId(day, ids.text(row)));
    });
  }
  const bool appends = spec().mode == Mode::kAppend;
  std::vector<size_t> columns = {own[kSource], own[kPartition]};
  if (appends) columns.push_back(own[kKey]);
  // Rows come in runs of one partition and key.
  std::optional<std::pair<std::string, std::string>> run;
  bool is_changed = false;
  return reader.Select(columns, [&](Chunk chunk, size_t row) {
    const std::string_view partition = chunk[own[kPartition]].text(row);
    const std::string_view key = chunk[own[kKey]].text(row);
    if (!run || run->first != partition || run->second != key) {
      run.emplace(partition, key);
      const auto change = keys_.find(partition);
      is_changed = change != keys_.end() && (!appends || change->second.contains(key));
    }
    return is_changed && chunk[own[kSource]].text(row) == incoming_.source().stored;
  });
}

}  // namespace partingest::lake
