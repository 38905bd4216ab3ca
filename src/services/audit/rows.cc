#include "services/audit/rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <set>

#include "base/packing.h"
#include "services/audit/json_values.h"

namespace partingest {
namespace {

// A cell is the index of its alternative, then its value.
void PackCell(const Value& value, std::string& out) {
  out.push_back(static_cast<char>(value.index()));
  if (const auto* flag = std::get_if<bool>(&value)) PackInteger(*flag ? 1 : 0, out);
  if (const auto* integer = std::get_if<int64_t>(&value)) PackInteger(*integer, out);
  if (const auto* real = std::get_if<double>(&value))
    PackInteger(std::bit_cast<int64_t>(*real), out);
  if (const auto* text = std::get_if<std::string_view>(&value)) PackText(*text, out);
}

Value UnpackCell(std::string_view& in) {
  const auto index = static_cast<size_t>(static_cast<unsigned char>(in.front()));
  in.remove_prefix(1);
  if (index == Value(false).index()) return UnpackInteger(in) != 0;
  if (index == Value(int64_t{0}).index()) return UnpackInteger(in);
  if (index == Value(0.0).index()) return std::bit_cast<double>(UnpackInteger(in));
  if (index == Value(std::string_view()).index()) return UnpackText(in);
  return {};
}

template <typename T>
std::optional<T> UnpackOptional(std::string_view& in) {
  const Value value = UnpackCell(in);
  const T* held = std::get_if<T>(&value);
  return held != nullptr ? std::optional(*held) : std::nullopt;
}

bool SameCell(const Value& a, const Value& b, ColumnType::Kind kind) {
  if (a == b) return true;
  if (a.index() != b.index()) return false;
  if (const auto* real = std::get_if<double>(&a)) {
    return std::isnan(*real) && std::isnan(std::get<double>(b));
  }
  const auto* text = std::get_if<std::string_view>(&a);
  if (kind != ColumnType::kJson || text == nullptr) return false;
  const std::optional<std::string> canonical = CanonicalJson(*text);
  return canonical && canonical == CanonicalJson(std::get<std::string_view>(b));
}

// Ranking reads no other cell than `order_by`, so all may be null, in `values`, if that one is.
Row Rankable(const TableSpec& table, Row row, std::vector<Value>& values) {
  if (!table.order_by) return row;
  const ColumnType::Kind kind = table.columns[*table.order_by].type.kind;
  const bool takes_text =
      kind == ColumnType::kString || kind == ColumnType::kDecimal || kind == ColumnType::kJson;
  if (!takes_text && std::holds_alternative<std::string_view>(row.values[*table.order_by])) {
    values.resize(row.values.size());
    row.values = values;
  }
  return row;
}

}  // namespace

void PackRow(const Row& row, std::string& out) {
  const size_t start = out.size();
  PackInteger(0, out);  // Its size, known below.
  PackCell(row.id ? Value(*row.id) : Value(), out);
  PackCell(row.time ? Value(absl::ToUnixMicros(*row.time)) : Value(), out);
  PackCell(row.rest ? Value(*row.rest) : Value(), out);
  for (const std::string_view text : {row.source, row.partition, row.key, row.version}) {
    PackText(text, out);
  }
  for (const int64_t number : {row.number, absl::ToUnixMicros(row.rank_time), row.commit}) {
    PackInteger(number, out);
  }
  for (const Value& value : row.values) PackCell(value, out);
  const auto size = static_cast<int64_t>(out.size() - start - sizeof(int64_t));
  std::memcpy(&out[start], &size, sizeof size);
}

HeldRow::HeldRow(std::string_view& in) {
  std::string_view packed = UnpackText(in);
  bytes_.assign(packed.begin(), packed.end());
  packed = {bytes_.data(), bytes_.size()};
  row_.id = UnpackOptional<std::string_view>(packed);
  if (const auto time = UnpackOptional<int64_t>(packed)) row_.time = absl::FromUnixMicros(*time);
  row_.rest = UnpackOptional<std::string_view>(packed);
  for (std::string_view* text : {&row_.source, &row_.partition, &row_.key, &row_.version}) {
    *text = UnpackText(packed);
  }
  row_.number = UnpackInteger(packed);
  row_.rank_time = absl::FromUnixMicros(UnpackInteger(packed));
  row_.commit = UnpackInteger(packed);
  while (!packed.empty()) values_.push_back(UnpackCell(packed));
  row_.values = values_;
}

bool StoredRowOutranks(const TableSpec& table, const Row& a, const Row& b) {
  std::vector<Value> nulls;
  return Outranks(table, Rankable(table, a, nulls), Rankable(table, b, nulls));
}

void KeepBest(const TableSpec& table, HeldRow rival, std::optional<HeldRow>& best) {
  if (!best || Outranks(table, *rival, **best)) best = std::move(rival);
}

RowComparer::RowComparer(const TableSpec& left, const TableSpec& right,
                         std::vector<std::string> ignored)
    : columns_(left.columns), ignored_(std::move(ignored)) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto twin = std::ranges::find(right.columns, columns_[i].name, &Column::name);
    if (twin != right.columns.end() && twin->type == columns_[i].type) {
      pairs_.emplace_back(i, static_cast<size_t>(twin - right.columns.begin()));
    }
  }
}

std::vector<std::string> RowComparer::Differences(const Row& left, const Row& right) const {
  std::vector<std::string> names;
  for (const auto& [own, other] : pairs_) {
    if (!SameCell(left.values[own], right.values[other], columns_[own].type.kind)) {
      names.push_back(columns_[own].name);
    }
  }
  if (left.id != right.id) names.emplace_back("_id");
  if (left.time != right.time) names.emplace_back("_time");
  if (left.rest != right.rest)
    CompareRest(left.rest.value_or("{}"), right.rest.value_or("{}"), names);
  return names;
}

void RowComparer::CompareRest(std::string_view left, std::string_view right,
                              std::vector<std::string>& names) const {
  auto own = CanonicalFields(left);
  auto other = CanonicalFields(right);
  if (!own || !other) {
    names.emplace_back("_rest");
    return;
  }
  std::set<std::string> differing;
  for (const auto& [name, value] : *own) {
    const auto twin = other->extract(name);
    if (twin.empty() || twin.mapped() != value) differing.insert(name);
  }
  for (const auto& field : *other) differing.insert(field.first);
  for (const std::string& name : ignored_) differing.erase(name);
  for (const std::string& name : differing) names.push_back("_rest." + name);
}

void AddFinding(Findings<Discrepancy>& findings, const Row& row, std::vector<std::string> columns) {
  AddFinding(findings, Discrepancy{.id = std::string(row.id.value_or("")),
                                   .key = std::string(row.key),
                                   .row = row.number,
                                   .columns = std::move(columns)});
}

}  // namespace partingest
