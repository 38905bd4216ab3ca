#pragma once

// How each column type is stored.

#include <cstddef>

#include "base/time_text.h"
#include "connection.h"
#include "partingest/batch.h"
#include "partingest/schema.h"

namespace partingest::sqlite {

// A time is written into `scratch`, which must last until the statement has run.
void BindCell(Statement& statement, int index, const ColumnView& column, size_t row,
              ColumnType::Kind kind, internal::TimeText& scratch);

// A cell that holds no value of its type reads as text.
Value ReadCell(const Statement& row, int index, ColumnType::Kind kind);

}  // namespace partingest::sqlite
