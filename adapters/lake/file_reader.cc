#include "file_reader.h"

#include <parquet/column_reader.h>
#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <string>
#include <utility>

#include "base/status.h"
#include "base/stop.h"
#include "fmt/format.h"
#include "store_io.h"

namespace partingest::lake {
namespace {

constexpr int64_t kChunkRows = 1024;
constexpr int64_t kChunkBytes = 1 << 20;

bool CanRead(const parquet::ColumnDescriptor& stored, const ColumnType& type) {
  using parquet::Type;
  const Type::type physical = stored.physical_type();
  if (stored.max_repetition_level() != 0 || stored.max_definition_level() > 1) return false;
  switch (type.kind) {
    case ColumnType::kInt64:
      return physical == Type::INT64 || physical == Type::INT32;
    case ColumnType::kDouble:
      return physical == Type::DOUBLE;
    case ColumnType::kDecimal:
      return stored.logical_type()->is_decimal() && stored.type_scale() == type.scale;
    case ColumnType::kBool:
      return physical == Type::BOOLEAN;
    case ColumnType::kTimestamp:
      return physical == Type::INT64 || physical == Type::INT96;
    case ColumnType::kDate:
      return physical == Type::INT32;
    case ColumnType::kString:
    case ColumnType::kJson:
      break;
  }
  return physical == Type::BYTE_ARRAY;
}

// Turns one column of a row group into cells, a chunk at a time.
class ColumnDecoder {
 public:
  ColumnDecoder(std::shared_ptr<parquet::ColumnReader> column, const ColumnType& type)
      : column_(std::move(column)), type_(type), is_text_(IsText(type)) {
    if (const auto& logical = *column_->descr()->logical_type(); logical.is_timestamp()) {
      unit_ = static_cast<const parquet::TimestampLogicalType&>(logical).time_unit();
    }
  }

  // They last until the next call.
  Cells Next(size_t rows) {
    valid_.resize(rows);
    words_.resize(rows);
    bytes_.clear();
    switch (column_->type()) {
      case parquet::Type::BOOLEAN:
        Read<parquet::BoolReader>();
        break;
      case parquet::Type::INT32:
        Read<parquet::Int32Reader>();
        break;
      case parquet::Type::INT64:
        Read<parquet::Int64Reader>();
        break;
      case parquet::Type::INT96:
        Read<parquet::Int96Reader>();
        break;
      case parquet::Type::DOUBLE:
        Read<parquet::DoubleReader>();
        break;
      case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        Read<parquet::FixedLenByteArrayReader>();
        break;
      default:
        Read<parquet::ByteArrayReader>();
    }
    return Cells::Of({valid_.data(), words_.data(), bytes_.data()});
  }

 private:
  template <typename Reader>
  void Read() {
    std::array<typename Reader::T, kChunkRows> values;
    std::array<int16_t, kChunkRows> levels;
    for (int64_t row = 0; row < std::ssize(valid_);) {
      int64_t present = 0;
      const int64_t count = static_cast<Reader&>(*column_).ReadBatch(
          std::ssize(valid_) - row, levels.data(), nullptr, values.data(), &present);
      if (count == 0) throw parquet::ParquetException("a column ends early");
      uint8_t* const valid = &valid_[row];
      int64_t* const words = &words_[row];
      row += count;
      if (present == count) {
        std::fill_n(valid, count, 1);
        for (int64_t i = 0; i < count; ++i) words[i] = Word(values[i]);
        continue;
      }
      for (int64_t i = 0, next = 0; i < count; ++i) {
        valid[i] = levels[i] != 0 ? 1 : 0;
        words[i] = levels[i] != 0 ? Word(values[next++]) : std::ssize(bytes_);
      }
    }
  }

  int64_t Word(bool value) { return value ? 1 : 0; }
  int64_t Word(double value) { return std::bit_cast<int64_t>(value); }
  int64_t Word(int32_t value) { return Word(int64_t{value}); }
  int64_t Word(int64_t value) {
    if (is_text_) return Decimal(value);
    if (unit_ == Unit::MILLIS) return static_cast<int64_t>(static_cast<uint64_t>(value) * 1000);
    return unit_ == Unit::NANOS ? (value / 1000) - (value % 1000 < 0 ? 1 : 0) : value;
  }
  int64_t Word(const parquet::Int96& value) { return parquet::Int96GetMicroSeconds(value); }
  int64_t Word(const parquet::FixedLenByteArray& value) {
    return Word(parquet::ByteArray(column_->descr()->type_length(), value.ptr));
  }
  int64_t Word(const parquet::ByteArray& value) {
    if (type_.kind != ColumnType::kDecimal)
      return std::ssize(bytes_.append(std::string_view(value)));
    absl::uint128 bits = value.len > 0 && value.ptr[0] >= 0x80 ? absl::Uint128Max() : 0;
    for (uint32_t i = 0; i < value.len; ++i) bits = (bits << 8) | value.ptr[i];
    return Decimal(static_cast<absl::int128>(bits));
  }

  int64_t Decimal(absl::int128 unscaled) {
    AppendDecimal(unscaled, type_.scale, bytes_);
    return std::ssize(bytes_);
  }

  using Unit = parquet::LogicalType::TimeUnit;

  std::shared_ptr<parquet::ColumnReader> column_;
  ColumnType type_;
  bool is_text_;
  Unit::unit unit_ = Unit::MICROS;
  std::vector<uint8_t> valid_;
  std::vector<int64_t> words_;
  std::string bytes_;
};

}  // namespace

absl::StatusOr<FileReader> FileReader::Open(const Workspace& space, const StoredFile& file,
                                            size_t memory) {
  PARTINGEST_RETURN_IF_ERROR(CheckStop(space.spec.stop));
  ObjectStore& store = space.store;
  const FileSchema& schema = *space.schema;
  FileReader reader;
  reader.stop_ = space.spec.stop;
  reader.schema_ = &schema;
  PARTINGEST_ASSIGN_OR_RETURN(reader.input_, ParquetInput::Open(store, file.key, memory));
  const parquet::FileMetaData& metadata = reader.input_->metadata();
  for (int group = 0; group < metadata.num_row_groups(); ++group) {
    reader.rows_ += metadata.RowGroup(group)->num_rows();
  }
  reader.leaves_.assign(schema.columns.size(), -1);
  for (int leaf = 0; leaf < metadata.num_columns(); ++leaf) {
    const parquet::schema::Node& node = *metadata.schema()->GetColumnRoot(leaf);
    const std::string& name = node.name();
    const std::optional<size_t> column = schema.FindStored(name, node.field_id());
    if (!column) continue;
    if (!CanRead(*metadata.schema()->Column(leaf), schema.columns[*column].type)) {
      return absl::DataLossError(fmt::format("{} of the table does not hold {} as {}", file.key,
                                             name, ToString(schema.columns[*column].type)));
    }
    reader.leaves_[*column] = leaf;
  }
  if (file.HasMarks()) {
    PARTINGEST_ASSIGN_OR_RETURN(reader.marks_, file.ReadMarks(store, reader.rows_));
  }
  return reader;
}

absl::Status FileReader::ScanKept(const std::vector<bool>& dropped,
                                  absl::FunctionRef<absl::Status(size_t, const Piece&)> visit) {
  std::vector<size_t> columns(leaves_.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<uint32_t> kept;
  return Scan(columns, [&](size_t first, size_t size, Chunk chunk) {
    kept.clear();
    for (uint32_t row = 0; row < size; ++row) {
      if (!IsMarked(first + row) && (dropped.empty() || !dropped[first + row])) kept.push_back(row);
    }
    return visit(size, {chunk, kept});
  });
}

absl::Status FileReader::Scan(std::span<const size_t> columns, Visitor visit,
                              const std::vector<bool>* wanted) {
  std::vector<size_t> stored;
  std::vector<int> leaves;
  for (const size_t column : columns) {
    if (leaves_[column] < 0) continue;
    stored.push_back(column);
    leaves.push_back(leaves_[column]);
  }
  std::vector<Cells> chunk(leaves_.size());
  int64_t end = 0;
  for (int group = 0; group < input_->metadata().num_row_groups(); ++group) {
    const auto about = input_->metadata().RowGroup(group);
    int64_t first = std::exchange(end, end + about->num_rows());
    if (wanted != nullptr &&
        std::find(wanted->begin() + first, wanted->begin() + end, true) == wanted->begin() + end) {
      continue;
    }
    const int64_t step = std::clamp<int64_t>(
        kChunkBytes * about->num_rows() / std::max<int64_t>(about->total_byte_size(), 1), 1,
        kChunkRows);
    const absl::Status scanned =
        input_->ReadGroup(group, leaves, [&](parquet::RowGroupReader& reader) -> absl::Status {
          std::vector<ColumnDecoder> decoders;
          decoders.reserve(stored.size());
          for (const size_t column : stored) {
            decoders.emplace_back(reader.Column(leaves_[column]), schema_->columns[column].type);
          }
          for (; first < end; first += step) {
            PARTINGEST_RETURN_IF_ERROR(CheckStop(stop_));
            const size_t size = std::min(step, end - first);
            for (size_t i = 0; i < stored.size(); ++i) chunk[stored[i]] = decoders[i].Next(size);
            PARTINGEST_RETURN_IF_ERROR(visit(first, size, chunk));
          }
          return absl::OkStatus();
        });
    PARTINGEST_RETURN_IF_ERROR(scanned);
  }
  return absl::OkStatus();
}

}  // namespace partingest::lake
