#pragma once

// A custom exactly-once sink: each table is one text file, FOLDER/TABLE.txt.
//
// Exactly once needs rows and marks to change together. Here both are in the same file, and a
// writer takes a lock, writes a whole new file and renames it over the old one. In a database, a
// transaction does that job. Every call holds the table in memory, which suits small tables only.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/sink.h"
#include "partingest/sink_rules.h"

namespace example {
namespace text_file {

using partingest::ColumnType;
using partingest::Row;
using partingest::TableSpec;
using partingest::Value;

// Part 1: a row as text.

// By column name. A null has no entry, so adding a column changes no row.
using Cells = std::map<std::string, std::string>;

struct Print {
  std::string operator()(std::monostate /*null*/) const { return ""; }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::string_view text) const { return std::string(text); }
  // Unlike a stream, to_chars gives digits that read back as exactly the same number.
  std::string operator()(auto number) const {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
  }
};

template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// A cell that someone has edited to another type reads as text.
inline Value Parse(std::string_view text, ColumnType::Kind kind) {
  if (kind == ColumnType::kBool && (text == "true" || text == "false")) return text == "true";
  if (kind == ColumnType::kDouble) {
    if (const auto number = ParseNumber<double>(text)) return *number;
  }
  if (kind == ColumnType::kInt64 || kind == ColumnType::kTimestamp || kind == ColumnType::kDate) {
    if (const auto number = ParseNumber<int64_t>(text)) return *number;
  }
  return text;
}

inline Cells ToCells(const TableSpec& spec, const Row& row) {
  Cells cells = {{"_source", std::string(row.source)},
                 {"_partition", std::string(row.partition)},
                 {"_key", std::string(row.key)},
                 {"_version", std::string(row.version)},
                 {"_row", std::to_string(row.number)},
                 {"_rank_time", std::to_string(absl::ToUnixMicros(row.rank_time))},
                 {"_commit", std::to_string(row.commit)}};
  if (row.id) cells["_id"] = *row.id;
  if (row.time) cells["_time"] = std::to_string(absl::ToUnixMicros(*row.time));
  if (row.rest) cells["_rest"] = *row.rest;
  for (size_t i = 0; i < row.values.size(); ++i) {
    if (std::holds_alternative<std::monostate>(row.values[i])) continue;
    cells[spec.columns[i].name] = std::visit(Print(), row.values[i]);
  }
  return cells;
}

// The row borrows from both `cells` and `values`.
inline Row ToRow(const TableSpec& spec, const Cells& cells, std::vector<Value>& values) {
  const auto cell = [&](const std::string& name) -> std::optional<std::string_view> {
    const auto found = cells.find(name);
    if (found == cells.end()) return std::nullopt;
    return found->second;
  };
  const auto text = [&](const char* name) { return cell(name).value_or(""); };
  const auto number = [&](const char* name) {
    return ParseNumber<int64_t>(text(name)).value_or(0);
  };
  values.clear();
  for (const partingest::Column& column : spec.columns) {
    const auto stored = cell(column.name);
    values.push_back(stored ? Parse(*stored, column.type.kind) : Value());
  }
  return {
      .values = values,
      .id = cell("_id"),
      .time = cell("_time") ? std::optional(absl::FromUnixMicros(number("_time"))) : std::nullopt,
      .rest = cell("_rest"),
      .source = text("_source"),
      .partition = text("_partition"),
      .key = text("_key"),
      .version = text("_version"),
      .number = number("_row"),
      .rank_time = absl::FromUnixMicros(number("_rank_time")),
      .commit = number("_commit")};
}

// Part 2: a table as a file.

struct Table {
  int64_t& Mark(std::string_view source, std::string_view partition) {
    return marks[{std::string(source), std::string(partition)}];
  }

  std::string identity;  // Empty if the table does not exist.
  std::string kind;      // Its mode, and whether it has ids.
  std::map<std::string, std::string> column_types;
  std::map<std::pair<std::string, std::string>, int64_t> marks;
  std::vector<Cells> rows;
};

// Needs no lock, because a file is never changed once it has the table's name.
inline absl::StatusOr<Table> Load(const std::string& path) {
  Table table;
  std::ifstream in(path);
  if (!in && errno == ENOENT) return table;
  if (!in) return absl::ErrnoToStatus(errno, "cannot open " + path);
  for (std::string word, a, b; in >> word;) {
    if (word == "end") return table;
    if (word == "row") {
      table.rows.emplace_back();
      continue;
    }
    in >> std::quoted(a) >> std::quoted(b);
    if (word == "table") {
      table = {a, b, {}, {}, {}};
    } else if (word == "column") {
      table.column_types[a] = b;
    } else if (word == "mark") {
      in >> table.Mark(a, b);
    } else if (word == "cell" && !table.rows.empty()) {
      table.rows.back()[a] = b;
    } else {
      break;
    }
  }
  return absl::DataLossError(path + " is damaged");
}

// A file descriptor that closes itself. Closing it also releases its lock.
struct Descriptor {
  Descriptor(const std::string& path, int flags)
      : fd(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (fd >= 0) close(fd);
  }

  const int fd;
};

// After a crash at any point, the file is either all old or all new.
inline absl::Status Save(const Table& table, const std::string& path) {
  const std::string draft = path + ".new";
  std::ofstream out(draft);
  const auto write = [&](const char* word, const std::string& a, const std::string& b) -> auto& {
    return out << word << ' ' << std::quoted(a) << ' ' << std::quoted(b);
  };
  write("table", table.identity, table.kind) << '\n';
  for (const auto& [name, type] : table.column_types) write("column", name, type) << '\n';
  for (const auto& [of, mark] : table.marks)
    write("mark", of.first, of.second) << ' ' << mark << '\n';
  for (const Cells& cells : table.rows) {
    out << "row\n";
    for (const auto& [name, text] : cells) write("  cell", name, text) << '\n';
  }
  out << "end\n";
  out.close();
  // The first fsync makes the content durable, and the second the new name.
  if (!out || fsync(Descriptor(draft, O_RDONLY).fd) != 0 ||
      rename(draft.c_str(), path.c_str()) != 0 ||
      fsync(Descriptor(std::filesystem::path(path).parent_path(), O_RDONLY).fd) != 0) {
    return absl::UnavailableError("cannot write " + path);
  }
  return absl::OkStatus();
}

// Part 3: the three modes.

inline void KeepOneRowPerId(const TableSpec& spec, std::vector<Cells>& rows) {
  std::map<std::string, Cells> winners;
  std::vector<Value> a, b;
  for (Cells& row : rows) {
    Cells& winner = winners[row["_id"]];
    if (winner.empty() || !Outranks(spec, ToRow(spec, winner, a), ToRow(spec, row, b))) {
      winner = std::move(row);
    }
  }
  rows.clear();
  for (auto& [id, winner] : winners) rows.push_back(std::move(winner));
}

inline absl::Status Apply(const partingest::Change& change, std::vector<Cells>& rows) {
  using partingest::Mode;
  const TableSpec& spec = change.table;
  std::vector<Cells> added;
  absl::Status status = change.ForEachRow([&](const Row& row) {
    added.push_back(ToCells(spec, row));
    return absl::OkStatus();
  });
  if (!status.ok()) return status;

  std::set<std::string_view> keys;
  for (const partingest::ChangedObject& object : change.objects) keys.insert(object.key);
  std::vector<Value> values;
  std::erase_if(rows, [&](const Cells& cells) {
    const Row row = ToRow(spec, cells, values);
    if (spec.mode == Mode::kMerge || row.source != change.source) return false;
    return spec.mode == Mode::kAppend ? keys.contains(row.key) : row.partition == change.partition;
  });
  if (spec.mode == Mode::kReplace && spec.has_id) KeepOneRowPerId(spec, added);
  rows.insert(rows.end(), added.begin(), added.end());
  if (spec.mode == Mode::kMerge) KeepOneRowPerId(spec, rows);
  return absl::OkStatus();
}

// Part 4: the sink.

// Any number of threads and processes on one machine may share a folder, which must exist.
class TextFileSink final : public partingest::Sink {
 public:
  explicit TextFileSink(std::filesystem::path folder) : folder_(std::move(folder)) {}

  absl::StatusOr<std::string> Open(const TableSpec& spec, bool create) override {
    const std::string kind = std::string(ToString(spec.mode)) + (spec.has_id ? " with ids" : "");
    const auto refuse = [&](const std::string& fact) {
      return absl::FailedPreconditionError("table " + spec.name + " has " + fact +
                                           "; use another table");
    };
    std::string identity;
    const absl::Status status = Update(spec, create, [&](Table& table) {
      if (table.identity.empty()) table = NewTable(kind);
      if (table.kind != kind) return refuse("mode " + table.kind);
      for (const partingest::Column& column : spec.columns) {
        const auto& [name, type] =
            *table.column_types.emplace(column.name, ToString(column.type)).first;
        if (type != ToString(column.type)) return refuse("another type for column " + name);
      }
      identity = table.identity;
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return identity;
  }

  absl::Status Commit(const partingest::Change& change) override {
    return Update(change.table, /*create=*/false, [&](Table& table) {
      int64_t& mark = table.Mark(change.source, change.partition);
      const absl::StatusOr<bool> apply = partingest::ShouldApply(change, mark);
      if (!apply.ok() || !*apply) return apply.status();
      mark = partingest::MarkOfCommit(change.commit);
      return Apply(change, table.rows);
    });
  }

  absl::StatusOr<int64_t> Mark(const TableSpec& spec, std::string_view source,
                               std::string_view partition) override {
    absl::StatusOr<Table> table = Load(PathOf(spec));
    if (!table.ok()) return table.status();
    return table->Mark(source, partition);
  }

  absl::StatusOr<int64_t> Fence(const TableSpec& spec, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    int64_t fenced = 0;
    const absl::Status status = Update(spec, /*create=*/false, [&](Table& table) {
      int64_t& mark = table.Mark(source, partition);
      fenced = mark = partingest::MarkAfterFence(mark, commit);
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return fenced;
  }

  absl::Status Read(const TableSpec& spec, const partingest::RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    const absl::StatusOr<Table> table = Load(PathOf(spec));
    if (!table.ok()) return table.status();
    if (table->identity.empty()) return absl::NotFoundError("no table " + spec.name);
    std::vector<Value> values;
    for (const Cells& cells : table->rows) {
      const Row row = ToRow(spec, cells, values);
      if (!query.source.empty() && row.source != query.source) continue;
      if (!query.id.empty() && row.id != query.id) continue;
      if (row.partition < query.first_partition) continue;
      if (!query.last_partition.empty() && row.partition > query.last_partition) continue;
      if (absl::Status status = visit(row); !status.ok()) return status;
    }
    return absl::OkStatus();
  }

 private:
  // The identity is random, so a pipeline can tell when its table was deleted and made again.
  static Table NewTable(const std::string& kind) {
    std::random_device random;
    Table table = {std::to_string(random()) + "-" + std::to_string(random()), kind, {}, {}, {}};
    for (const partingest::SystemColumn& column : partingest::kSystemColumns) {
      table.column_types.emplace(column.name, ToString(ColumnType{column.kind}));
    }
    return table;
  }

  std::string PathOf(const TableSpec& spec) const { return folder_ / "." / (spec.name + ".txt"); }

  // One transaction: nothing is stored unless `edit` succeeds. The lock dies with its holder.
  absl::Status Update(const TableSpec& spec, bool create,
                      absl::FunctionRef<absl::Status(Table&)> edit) const {
    if (spec.name.find('/') != spec.name.npos) {
      return absl::InvalidArgumentError("sink.table: " + spec.name + " cannot be a file's name");
    }
    const std::string path = PathOf(spec);
    const Descriptor lock(path + ".lock", O_RDWR | O_CREAT);
    if (lock.fd < 0 || flock(lock.fd, LOCK_EX) != 0)
      return absl::ErrnoToStatus(errno, "cannot lock " + path);
    absl::StatusOr<Table> table = Load(path);
    if (!table.ok()) return table.status();
    if (table->identity.empty() && !create) return absl::NotFoundError("no table " + spec.name);
    const absl::Status status = edit(*table);
    return status.ok() ? Save(*table, path) : status;
  }

  const std::filesystem::path folder_;
};

}  // namespace text_file

using text_file::TextFileSink;

}  // namespace example
