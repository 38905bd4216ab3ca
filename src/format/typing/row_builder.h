#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "format/typing/converter.h"
#include "format/typing/shaper.h"
#include "model/batch_builder.h"
#include "model/table_rules.h"
#include "partingest/options.h"

namespace partingest {

// Makes a row's id, time and declared columns of the cells that a shaper gives.
class RowBuilder {
 public:
  static constexpr size_t kLongestId = 1024;
  // What a cell takes in a batch, without its text.
  static constexpr size_t kCellSize = sizeof(int64_t) + 1;
  // Beside the places of the declared columns.
  static constexpr size_t kIdPlace = SIZE_MAX;
  static constexpr size_t kTimePlace = SIZE_MAX - 1;

  // Some of a row's values.
  struct Part {
    void Remove(size_t place) {
      id = id && place != kIdPlace;
      time = time && place != kTimePlace;
      std::erase(columns, place);
    }

    bool id = true;
    bool time = true;
    std::vector<size_t> columns;
  };

  // A value of the row that is made of one cell.
  struct Reader {
    size_t place = 0;
    ColumnType type;
    bool required = false;
    // Null for the id.
    Converter* converter = nullptr;
  };

  // The references outlive it; of `rules`, its sets need to.
  RowBuilder(const PipelineOptions& options, const TableRules& rules, absl::TimeZone zone,
             FieldMap& fields, Shaper& shaper);

  const Part& whole() const { return whole_; }
  // None if a value is also made of other cells, or may have been erased.
  std::vector<Reader> ReadersOf(const Cell& cell);

  // False if the record is a reject; problem() then says why.
  bool Convert(const Part& part);
  const std::string& problem() const { return problem_; }

  // Of the converted row: how many values stay in `_rest` for want of fitting, and whether it has
  // one that was erased.
  size_t rescued() const { return rescued_.size(); }
  bool IsErased() { return !erasures_.empty() && HasErasedValue(); }

  // Appends the converted row, and returns about how many bytes it takes. An empty `rest` is null.
  size_t AppendTo(BatchBuilder& batch, const Part& part, int64_t number,
                  std::string_view rest) const;

 private:
  struct Output {
    const Column* column;
    const Cell* cell;
    Converter converter;
    bool required = false;
    Value value;
    // A column that repeats the record's time.
    bool is_time = false;
    // Whether a value that does not fit could stay in `_rest`, and set if it does.
    bool rescuable = false;
    Slot* rescue = nullptr;
  };

  struct IdPart {
    std::string_view path;
    const Cell* cell;
  };

  struct Erasure {
    const ErasedSet* set;
    // Null for the id.
    const Output* output;
    // Set if values were erased before the column was hashed as it is now.
    const Cell* plain;
  };

  void AddErasures(const TableRules& rules, const Shaper& shaper);
  bool HasErasedValue();
  bool ConvertId();
  bool CheckIdPart(const IdPart& part);
  bool ConvertOutput(Output& output);
  bool RescueOrFail(Output& output, bool storable, bool fits);
  bool Fail(std::string problem);

  FieldCensus& census_;
  JsonParser json_;
  Column time_column_;
  std::vector<IdPart> id_parts_;
  std::optional<Output> time_;
  std::vector<Output> columns_;
  Part whole_;
  std::vector<Erasure> erasures_;
  std::optional<TextHasher> keyed_;

  std::string_view id_;
  std::string composite_id_;
  std::vector<Slot*> rescued_;
  std::string problem_;
};

}  // namespace partingest
