#include "data_file.h"

#include <arrow/memory_pool.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/exception.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "base/status.h"
#include "base/time_text.h"
#include "fmt/format.h"
#include "lake/bounds.h"
#include "lake/parquet_io.h"
#include "lake/store_io.h"
#include "location.h"

namespace partingest::iceberg {

namespace {

// The columns of a file of position deletes.
constexpr int kPathId = 2147483546;
constexpr int kPositionId = 2147483545;
// As other engines do, a manifest describes only a table's first columns, and the start of a text.
constexpr size_t kColumnsDescribed = 32;
constexpr size_t kTextInBounds = 64;

std::string NewPath(const TableSchema& schema, Day day, std::string_view ending) {
  internal::TimeText text;
  return fmt::format("{}/data/dt={}/{}{}", schema.location,
                     day == kNoDay ? "null" : internal::FormatDate(day, text), lake::RandomUuid(),
                     ending);
}

std::string BoundOf(const lake::Bounds::End& end, ColumnType::Kind kind) {
  if (const auto* text = std::get_if<std::string>(&end)) return *text;
  if (const auto* real = std::get_if<double>(&end)) return lake::PlainBytes(*real);
  const int64_t integer = std::get<int64_t>(end);
  return kind == ColumnType::kDate ? lake::PlainBytes(static_cast<Day>(integer))
                                   : lake::PlainBytes(integer);
}

std::string EncodeDeletes(const std::string& path, const std::vector<int64_t>& positions) {
  using parquet::LogicalType;
  using parquet::schema::PrimitiveNode;
  constexpr auto kRequired = parquet::Repetition::REQUIRED;
  const auto root = parquet::schema::GroupNode::Make(
      "table", kRequired,
      {PrimitiveNode::Make("file_path", kRequired, LogicalType::String(), parquet::Type::BYTE_ARRAY,
                           -1, kPathId),
       PrimitiveNode::Make("pos", kRequired, LogicalType::None(), parquet::Type::INT64, -1,
                           kPositionId)});
  const auto output = std::make_shared<lake::StringOutput>();
  const auto writer = parquet::ParquetFileWriter::Open(
      output, std::static_pointer_cast<parquet::schema::GroupNode>(root),
      parquet::WriterProperties::Builder()
          .memory_pool(arrow::system_memory_pool())
          ->compression(parquet::Compression::SNAPPY)
          ->disable_dictionary("pos")
          ->enable_page_checksum()
          ->build());
  parquet::RowGroupWriter* const group = writer->AppendRowGroup();
  const std::vector<parquet::ByteArray> paths(positions.size(), parquet::ByteArray(path));
  static_cast<parquet::ByteArrayWriter*>(group->NextColumn())
      ->WriteBatch(std::ssize(paths), nullptr, nullptr, paths.data());
  static_cast<parquet::Int64Writer*>(group->NextColumn())
      ->WriteBatch(std::ssize(positions), nullptr, nullptr, positions.data());
  writer->Close();
  return std::move(output->bytes);
}

// Sets the positions that one row group of deletes gives for `path`.
void MarkPositions(parquet::RowGroupReader& group, const std::string& path,
                   std::vector<bool>& marks) {
  constexpr int64_t kBatch = 1024;
  const auto paths = std::dynamic_pointer_cast<parquet::ByteArrayReader>(group.Column(0));
  const auto positions = std::dynamic_pointer_cast<parquet::Int64Reader>(group.Column(1));
  if (!paths || !positions)
    throw parquet::ParquetException("it does not start with file_path and pos");
  std::array<int16_t, kBatch> levels;
  std::array<parquet::ByteArray, kBatch> names;
  std::array<int64_t, kBatch> places;
  for (int64_t count = 0;
       paths->ReadBatch(kBatch, levels.data(), nullptr, names.data(), &count) > 0;) {
    for (int64_t done = 0, more = 0; done < count; done += more) {
      positions->ReadBatch(count - done, levels.data(), nullptr, &places[done], &more);
      if (more == 0) throw parquet::ParquetException("a position is missing");
    }
    for (int64_t i = 0; i < count; ++i) {
      if (std::string_view(names[i]) == path && places[i] >= 0 && places[i] < std::ssize(marks))
        marks[places[i]] = true;
    }
  }
}

}  // namespace

DataFile::DataFile(EntryPtr its_entry, const TableSchema& schema) : entry(std::move(its_entry)) {
  key = KeyOf(entry->path, schema.location);
  day = entry->day;
  size = entry->size;
  for (size_t i = 0; i < own_ids.size(); ++i)
    own_ids[i] = schema.FieldId(static_cast<lake::Own>(i));
}

DataFile DataFile::New(const lake::WrittenFile& written, const TableSchema& schema) {
  Entry entry{.path = NewPath(schema, written.day, ".parquet"),
              .day = written.day,
              .rows = written.rows,
              .size = written.size};
  for (size_t i = 0; i < written.bounds.size(); ++i) {
    const bool is_own = i == schema.day || std::ranges::count(schema.own, i) > 0;
    if (!is_own && i >= kColumnsDescribed) continue;
    const int id = schema.field_ids[i];
    const ColumnType::Kind kind = schema.columns[i].type.kind;
    entry.values.emplace_back(id, written.rows);
    entry.nulls.emplace_back(id, written.bounds[i].nulls());
    const auto ends = written.bounds[i].Ends(is_own ? lake::Bounds::kLongestText : kTextInBounds);
    if (!ends) continue;
    if (kind == ColumnType::kDouble) entry.nans.emplace_back(id, 0);
    entry.lower.emplace_back(id, BoundOf(ends->first, kind));
    entry.upper.emplace_back(id, BoundOf(ends->second, kind));
  }
  return {std::make_shared<const Entry>(std::move(entry)), schema};
}

bool DataFile::MayLoseRowsTo(const Entry& other) const {
  if (other.day != day || other.sequence < entry->sequence) return false;
  if (!other.referenced.empty()) return other.referenced == entry->path;
  return other.RangeOf(kPathId).Overlaps({entry->path, entry->path});
}

void DataFile::Add(EntryPtr other, const TableSchema& schema) {
  const std::string its_key = KeyOf(other->path, schema.location);
  deletes[its_key] = std::move(other);
}

DataFile DataFile::With(const std::vector<bool>& marks, const TableSchema& schema,
                        std::string& bytes) const {
  std::vector<int64_t> positions;
  for (int64_t row = 0; row < std::ssize(marks); ++row) {
    if (marks[row]) positions.push_back(row);
  }
  bytes = EncodeDeletes(entry->path, positions);
  DataFile file(entry, schema);
  file.Add(std::make_shared<const Entry>(Entry{.content = kPositionDeletes,
                                               .path = NewPath(schema, day, "-deletes.parquet"),
                                               .day = day,
                                               .rows = std::ssize(positions),
                                               .size = std::ssize(bytes),
                                               .lower = {{kPathId, entry->path}},
                                               .upper = {{kPathId, entry->path}},
                                               .referenced = entry->path}),
           schema);
  return file;
}

std::string DataFile::Identity() const {
  std::string identity = key;
  for (const auto& [its_key, other] : deletes) identity.append(1, '\0').append(its_key);
  return identity;
}

absl::StatusOr<std::vector<bool>> DataFile::ReadMarks(ObjectStore& store, size_t rows) const {
  constexpr size_t kMemory = size_t{1} << 20;
  std::vector<bool> marks(rows);
  for (const auto& [its_key, other] : deletes) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto input,
                                lake::ParquetInput::Open(store, its_key, kMemory));
    for (int group = 0; group < input->metadata().num_row_groups(); ++group) {
      PARTINGEST_RETURN_IF_ERROR(
          input->ReadGroup(group, std::array{0, 1}, [&](parquet::RowGroupReader& reader) {
            MarkPositions(reader, entry->path, marks);
            return absl::OkStatus();
          }));
    }
  }
  return marks;
}

}  // namespace partingest::iceberg
