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
  // The references outlive it; of `rules`, its sets need to.
  RowBuilder(const PipelineOptions& options, const TableRules& rules, absl::TimeZone zone,
             FieldMap& fields, Shaper& shaper);

  // False if the record is a reject; problem() then says why.
  bool Convert();
  const std::string& problem() const { return problem_; }

  // Of the converted row: how many values stay in `_rest` for want of fitting, and whether it has
  // one that was erased.
  size_t rescued() const { return rescued_.size(); }
  bool IsErased() { return !erasures_.empty() && HasErasedValue(); }

  // Appends the converted row, and returns about how many bytes it takes. An empty `rest` is null.
  size_t AppendTo(BatchBuilder& batch, int64_t number, std::string_view rest) const;

 private:
  struct Output {
    const Column* column;
    const Cell* cell;
    Converter converter;
    Value value;
    // A column that repeats the record's time.
    bool is_time = false;
    // Set if a value that does not fit can stay in `_rest`.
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
  bool Fail(std::string problem);

  FieldCensus& census_;
  JsonParser json_;
  Column time_column_;
  std::vector<IdPart> id_parts_;
  std::optional<Output> time_;
  std::vector<Output> columns_;
  std::vector<Erasure> erasures_;
  std::optional<TextHasher> keyed_;

  std::string_view id_;
  std::string composite_id_;
  std::vector<Slot*> rescued_;
  std::string problem_;
};

}  // namespace partingest
