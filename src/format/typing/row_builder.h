#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "format/typing/converter.h"
#include "format/typing/field_map.h"
#include "format/typing/json_parser.h"
#include "model/batch_builder.h"
#include "partingest/options.h"

namespace partingest {

// Makes a row's id, time and declared columns of the slots that a record has filled.
class RowBuilder {
 public:
  // Adds the paths that `options` mention to `fields`. Both outlive the builder.
  RowBuilder(const PipelineOptions& options, absl::TimeZone zone, FieldMap& fields);

  // What `from_key` columns read, until the next call.
  void SetKeyFields(std::span<const std::pair<std::string, std::string>> key_fields);

  // False if the record is a reject; problem() then says why.
  bool Convert();
  const std::string& problem() const { return problem_; }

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
  };

  struct IdPart {
    std::string_view path;
    const Cell* cell;
  };

  bool ConvertId();
  bool CheckIdPart(const IdPart& part);
  bool ConvertOutput(Output& output);
  bool Fail(std::string problem);

  JsonParser json_;
  Column time_column_;
  std::vector<IdPart> id_parts_;
  std::optional<Output> time_;
  std::vector<Output> columns_;
  std::vector<Cell> key_cells_;  // By column.

  std::string_view id_;
  std::string composite_id_;
  std::string problem_;
};

}  // namespace partingest
