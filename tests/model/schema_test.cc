#include "partingest/schema.h"

#include <limits>
#include <vector>

#include "conformance/test_macros.h"

namespace partingest {
namespace {

using namespace std::string_view_literals;

void ExpectAscending(const std::vector<Value>& values, const ColumnType& type) {
  for (size_t a = 0; a < values.size(); ++a) {
    for (size_t b = 0; b < values.size(); ++b) {
      EXPECT_TRUE(Compare(values[a], values[b], type) == (a <=> b)) << a << " with " << b;
    }
  }
}

TEST(Schema, TypesReadBackAsTheyAreSpelled) {
  for (const char* name :
       {"string", "int64", "double", "decimal(38,0)", "bool", "timestamp", "date", "json"}) {
    ASSERT_OK_AND_ASSIGN(const ColumnType type, ParseColumnType(name));
    EXPECT_EQ(ToString(type), name);
  }
}

TEST(Schema, ABadTypeIsNamed) {
  for (const char* name : {"int", "decimal", "decimal(39,0)", "decimal(2,3)", "decimal(,)", ""}) {
    EXPECT_ERROR(ParseColumnType(name), kInvalidArgument, name);
  }
}

TEST(Schema, TimesAreSpelledInUtc) {
  const ColumnType timestamp{.kind = ColumnType::kTimestamp};
  EXPECT_EQ(ToString(int64_t{1'785'751'200'250'000}, timestamp), "2026-08-03T10:00:00.250000Z");
  EXPECT_EQ(ToString(int64_t{-1}, timestamp), "1969-12-31T23:59:59.999999Z");
  EXPECT_EQ(ToString(int64_t{-719'162}, {.kind = ColumnType::kDate}), "0001-01-01");
}

TEST(Schema, ValuesOrderWithNullFirst) {
  ExpectAscending({{}, "-10.00"sv, "-9.50"sv, "-0.01"sv, "0.00"sv, "9.50"sv, "10.00"sv},
                  {.kind = ColumnType::kDecimal, .precision = 4, .scale = 2});
  ExpectAscending({{}, ""sv, "10"sv, "9"sv, "z"sv, "é"sv}, {.kind = ColumnType::kString});
  using Limits = std::numeric_limits<double>;
  ExpectAscending({{}, -Limits::infinity(), 0.5, Limits::infinity(), Limits::quiet_NaN()},
                  {.kind = ColumnType::kDouble});
}

}  // namespace
}  // namespace partingest
