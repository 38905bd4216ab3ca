#include <algorithm>
#include <charconv>
#include <string>

#include "base/status.h"
#include "cell_text.h"
#include "fmt/format.h"
#include "package.h"
#include "partingest/xlsx.h"
#include "workbook.h"
#include "xml_reader.h"

namespace partingest {
namespace xlsx {
namespace {

constexpr int64_t kMostRows = int64_t{1} << 24;
constexpr int64_t kMostColumns = 16'384;

// 28 for "AB7", and 0 for nothing.
int64_t ColumnOf(std::string_view reference) {
  int64_t column = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c < 'A' || c > 'Z') break;
    column = (column * 26) + (c - 'A' + 1);
  }
  return column;
}

// Gives a sheet as the CSV that a spreadsheet program would save, but for how values are spelled.
class SheetReader final : public XmlReader {
 public:
  SheetReader(Package& package, const std::string& part, Workbook& workbook, bool decimal_comma)
      : XmlReader(package, part), workbook_(workbook), decimal_comma_(decimal_comma) {}

  absl::StatusOr<size_t> Read(std::span<char> out) {
    if (served_ == csv_.size()) {
      csv_.clear();
      served_ = 0;
      while (csv_.empty() && !ended()) PARTINGEST_RETURN_IF_ERROR(Step());
    }
    const size_t size = csv_.copy(out.data(), out.size(), served_);
    served_ += size;
    return size;
  }

 private:
  void Start(std::string_view name, const Attributes& attributes) override {
    if (name == "c") {
      StartCell(attributes);
    } else if (name == "f") {
      has_formula_ = true;
    } else if (name == "row") {
      const int64_t row = attributes.Number("r") < 0 ? row_ + 1 : attributes.Number("r");
      if (row <= row_ || row > kMostRows) return Fail(Unreadable("its rows are out of order"));
      csv_.append(row - row_ - 1, '\n');
      row_ = row;
      column_ = 0;
      written_ = 1;
    } else if (name == "dimension") {
      // Formatting whole rows makes it claim every column.
      const std::string_view range = attributes.Text("ref");
      const int64_t width = ColumnOf(range.substr(range.find(':') + 1));
      if (width < 256) width_ = width;
    }
  }

  void End(std::string_view name) override {
    if (name == "c") EndCell();
    if (name == "row") {
      width_ = std::max(width_, written_);
      csv_.append(width_ - written_, ',').push_back('\n');
    }
    if (csv_.size() > (size_t{256} << 10)) Pause();
  }

  void StartCell(const Attributes& attributes) {
    const int64_t named = ColumnOf(attributes.Text("r"));
    const int64_t column = named == 0 ? column_ + 1 : named;
    if (column <= column_ || column > kMostColumns) Fail(Unreadable("its cells are out of order"));
    column_ = column;
    type_ = attributes.Text("t");
    const int64_t style = std::max<int64_t>(attributes.Number("s"), 0);
    style_ = style < std::ssize(workbook_.styles) ? workbook_.styles[style] : NumberStyle();
    has_formula_ = false;
    text().clear();
  }

  void EndCell() {
    std::string& value = text();
    const auto fail = [&](std::string_view problem) {
      Fail(Unreadable(fmt::format("the cell in row {}, column {} {}", row_, column_, problem)));
    };
    if (value.empty()) {
      if (has_formula_ && type_ != "str") {
        fail("has a formula that was never calculated: open and save it in a spreadsheet program");
      }
    } else if (type_ == "s") {
      int64_t index = -1;
      std::from_chars(value.data(), value.data() + value.size(), index);
      const std::optional<std::string_view> shared = workbook_.strings.Find(index);
      shared ? Write(*shared) : fail("refers to a text that is not there");
    } else if (type_ == "b") {
      Write(value == "0" || value == "false" ? "FALSE" : "TRUE");
    } else if (type_.empty() || type_ == "n") {
      Write(NumberText(value, style_, workbook_.from_1904, decimal_comma_));
    } else {
      UnescapeControls(value);
      Write(value);
    }
  }

  void Write(std::string_view cell) {
    if (cell.empty()) return;
    csv_.append(std::max<int64_t>(column_ - written_, 0), ',');
    written_ = column_;
    if (!cell.starts_with(' ') && cell.find_first_of(",\"\r\n") == std::string_view::npos) {
      csv_.append(cell);
      return;
    }
    csv_.push_back('"');
    for (const char c : cell) csv_.append(c == '"' ? 2 : 1, c);
    csv_.push_back('"');
  }

  Workbook& workbook_;
  const bool decimal_comma_;
  std::string csv_;
  size_t served_ = 0;
  // All count from 1: the current cell, the last column that the row's text has reached, and the
  // widest row so far.
  int64_t row_ = 0;
  int64_t column_ = 0;
  int64_t written_ = 1;
  int64_t width_ = 0;
  std::string type_;
  NumberStyle style_;
  bool has_formula_ = false;
};

absl::Status ReadSheets(Input& input, const PipelineOptions& options,
                        absl::FunctionRef<absl::Status(const Sheet&)> visit) {
  PARTINGEST_ASSIGN_OR_RETURN(const uint64_t size, input.Size());
  Package package(input, size, options.limits);
  Workbook workbook(options.limits);
  PARTINGEST_RETURN_IF_ERROR(ReadWorkbook(package, workbook));
  for (const auto& [name, hidden, part] : workbook.sheets) {
    SheetReader reader(package, part, workbook, options.records.csv.decimal_comma);
    PARTINGEST_RETURN_IF_ERROR(
        visit({name, hidden, [&](std::span<char> out) { return reader.Read(out); }}));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace xlsx

Format XlsxFormat() { return {.name = "xlsx", .read_sheets = xlsx::ReadSheets}; }

}  // namespace partingest
