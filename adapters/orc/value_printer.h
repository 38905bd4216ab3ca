#pragma once

#include <cstdint>
#include <orc/Type.hh>
#include <orc/Vector.hh>
#include <string>
#include <vector>

#include "common/record_text.h"

namespace partingest::orc_format {

// Writes the values of one type as JSON.
class ValuePrinter {
 public:
  explicit ValuePrinter(const orc::Type& type);

  // Throws if the batch contradicts itself.
  void Print(const orc::ColumnVectorBatch& batch, uint64_t row, internal::RecordText& out) const;

 private:
  void PrintStruct(const orc::StructVectorBatch& batch, uint64_t row,
                   internal::RecordText& out) const;
  void PrintList(const orc::ListVectorBatch& batch, uint64_t row, internal::RecordText& out) const;
  void PrintMap(const orc::MapVectorBatch& batch, uint64_t row, internal::RecordText& out) const;

  orc::TypeKind kind_;
  bool small_decimal_;
  std::vector<ValuePrinter> children_;
  // Of a struct: "name":
  std::vector<std::string> keys_;
};

}  // namespace partingest::orc_format
