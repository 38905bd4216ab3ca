#pragma once

// The table's state at one version, in Parquet.
//
// Ours keep one kind of action in each row group, in order, and say in the footer what each group
// holds, so that a lookup reads one small group however large the table is. Another engine's have
// no such index, and are read through.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "actions.h"
#include "checkpoint_rows.h"
#include "data_file.h"

namespace partingest::delta {

// What a row group can hold. The default is anything.
struct GroupIndex {
  std::string kind;
  // The appIds of `txn` actions, or the source partitions of `add` actions.
  TextRange names;
  Day first_day = kNoDay;
  Day last_day = std::numeric_limits<Day>::max();
};

// Reads what it is asked for, when it is asked. The default one is empty.
class Checkpoint {
 public:
  static absl::StatusOr<Checkpoint> Open(ObjectStore& store, std::span<const ObjectInfo> parts);

  int64_t actions() const { return actions_; }
  bool indexed() const { return indexed_; }

  absl::Status ForEach(std::string_view kind, absl::FunctionRef<absl::Status(Json&)> visit);
  absl::Status ForEachFile(const FileFilter& filter,
                           absl::FunctionRef<absl::Status(const DataFile&)> visit);
  // 0 if there is none.
  absl::StatusOr<int64_t> Txn(const std::string& app_id);

 private:
  struct Group {
    bool MayHold(std::string_view kind) const { return index.kind.empty() || index.kind == kind; }

    ParquetInput* part = nullptr;
    int number = 0;
    int64_t rows = 0;
    GroupIndex index;
    bool txns_read = false;
  };

  std::vector<std::unique_ptr<ParquetInput>> parts_;
  std::vector<Group> groups_;
  int64_t actions_ = 0;
  bool indexed_ = true;
  // Of the groups that have been read: all their txns, and the files of the last few.
  std::unordered_map<std::string, int64_t> txns_;
  std::map<const Group*, std::vector<DataFile>> files_;
};

// Takes the actions kind by kind: txns in order of appId, and files in order of day. It throws
// what the Parquet library does.
class CheckpointWriter {
 public:
  explicit CheckpointWriter(int64_t expected_actions);

  void Add(const char* kind, Json body);
  void AddFile(const DataFile& file);
  std::string Finish();

 private:
  void Hold(Json action, const GroupIndex& index);
  void WriteGroup();

  const size_t group_rows_;
  std::shared_ptr<lake::StringOutput> output_ = std::make_shared<lake::StringOutput>();
  std::unique_ptr<parquet::ParquetFileWriter> writer_;
  Actions held_;
  GroupIndex held_index_;
  Json index_ = Json::array();
};

}  // namespace partingest::delta
