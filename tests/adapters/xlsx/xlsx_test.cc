#include "partingest/xlsx.h"

#include <string>
#include <utility>

#include "fmt/format.h"
#include "format/decode_support.h"
#include "support/packed.h"

namespace partingest::testing {
namespace {

using ::testing::HasSubstr;

std::string Text(std::string_view text) {
  return fmt::format("<c t='inlineStr'><is><t>{}</t></is></c>", text);
}

std::string Number(std::string_view value, int style = 0) {
  return fmt::format("<c s='{}'><v>{}</v></c>", style, value);
}

std::string Row(const std::string& cells) { return "<row>" + cells + "</row>"; }

DecodedObject Read(const std::string& bytes, RecordOptions records = {}) {
  records.columns.insert(records.columns.begin(), {"a"});
  return Decode(bytes, {.records = std::move(records)}, SIZE_MAX, {}, {XlsxFormat()});
}

// What the column "a" gets of one cell.
std::string ValueOf(const std::string& cell, WorkbookParts parts = {}) {
  parts.sheets = {{"S", Row(Text("a") + Text("b")) + Row(cell + Text("x"))}};
  return Cells(Read(Workbook(parts)));
}

TEST(XlsxTest, ReadsEveryKindOfCell) {
  const WorkbookParts parts{
      .strings =
          "<si><t/></si><si><r><t>送</t></r><r><t>信, \"a\"</t></r><rPh><t>ソ</t></rPh></si>"};
  EXPECT_EQ(ValueOf("<c t='s'><v>1</v></c>", parts), "送信, \"a\"");
  EXPECT_EQ(ValueOf("<c t='s'><v>0</v></c>", parts), "NULL");
  EXPECT_EQ(ValueOf(Text(" a_x000D_\nb _x005F_x000D_ &amp;\\")), " a\r\nb _x000D_ &\\");
  EXPECT_EQ(ValueOf("<c t='b'><v>1</v></c>"), "TRUE");
  EXPECT_EQ(ValueOf("<c t='e'><f>1/0</f><v>#DIV/0!</v></c>"), "#DIV/0!");
  EXPECT_EQ(ValueOf("<c t='str'><f>A1</f><v/></c>"), "NULL");
  EXPECT_EQ(ValueOf(Number("1.1000000000000001")), "1.1");
  EXPECT_EQ(ValueOf(Number("1.5E+18")), "1500000000000000000");
  EXPECT_EQ(ValueOf(Number("9007199254740993")), "9007199254740993");
}

TEST(XlsxTest, AFormatTellsDatesFromNumbers) {
  const auto styled = [](std::string_view value, int id, std::string_view code = "",
                         std::string properties = "") {
    const std::string declared = fmt::format("<numFmt numFmtId='200' formatCode='{}'/>", code);
    return ValueOf(Number(value, 1),
                   {.styles = fmt::format(
                        "<numFmts>{}</numFmts><cellStyleXfs><xf numFmtId='14'/></cellStyleXfs>"
                        "<cellXfs><xf/><xf numFmtId='{}'/></cellXfs>",
                        declared, id),
                    .properties = std::move(properties)});
  };
  EXPECT_EQ(styled("46237", 14), "2026-08-03");
  EXPECT_EQ(styled("46237.416666666664", 14), "2026-08-03 10:00:00");
  EXPECT_EQ(styled("46237", 22), "2026-08-03 00:00:00");
  EXPECT_EQ(styled("44775", 14, "", "<workbookPr date1904='1'/>"), "2026-08-03");
  EXPECT_EQ(styled("0.75", 20), "18:00:00");
  EXPECT_EQ(styled("1.5", 200, "[h]:mm"), "36:00:00");
  EXPECT_EQ(styled("46237", 200, "[$-409]mmm\\ yy;@"), "2026-08-03");
  EXPECT_EQ(styled("46237", 200, "[Red]#,##0 \"days\""), "46237");
  EXPECT_EQ(styled("46237", 200, "General"), "46237");
  EXPECT_EQ(styled("501", 200, "00000"), "00501");
  EXPECT_EQ(styled("0.125", 9), "0.125");
}

TEST(XlsxTest, ASheetHasATitleGapsAndTotalsAsCsvHas) {
  const std::string sheet = Row(Text("Report")) + "<row r='3'>" + Text("a") + Text("b") +
                            Text("n") + "</row>" + Row(Text("x;y")) +
                            Row(Text("z") + "<c r='C5'><v>1.5</v></c>") + Row(Text("Total"));
  const RecordOptions records{
      .csv = {.delimiter = ';', .encoding = "latin-1", .decimal_comma = true, .skip_footer = 1},
      .columns = {{"n", {ColumnType::kDouble}}}};
  EXPECT_EQ(Cells(Read(Workbook({.sheets = {{"S", sheet}}}), records)), "x;y|NULL z|1.5");
}

TEST(XlsxTest, SheetsAreMembers) {
  const auto sheet = [](const char* value) { return Row(Text("a")) + Row(Text(value)); };
  const std::string book = Workbook(
      {.sheets = {{"Jan", sheet("1")}, {"Empty", ""}, {"~Old", sheet("2")}, {"Feb", sheet("3")}}});
  EXPECT_EQ(Cells(Read(book)), "1 3");
  EXPECT_EQ(Cells(Read(book, {.members = {"~Old", "F*"}})), "2 3");
  const std::string zip = Packed({{"r.xlsx", book}}, "zip");
  EXPECT_EQ(Cells(Read(zip, {.members = {"*.xlsx"}})), "1 3");
  EXPECT_EQ(Cells(Read(zip, {.members = {"*.xlsx/Jan"}})), "1");
  EXPECT_THAT(Reason(Read(zip, {.id = {"id"}, .members = {"*.xlsx/Jan"}})),
              HasSubstr(R"(zip member "r.xlsx", sheet "Jan": )"));
  EXPECT_ERROR(Read(book, {.members = {"March"}}).counts, kDataLoss, "\"Jan\"");
}

TEST(XlsxTest, ReadsASheetLargerThanItsBuffers) {
  WorkbookParts parts{.sheets = {{"S", Row(Text("a"))}}};
  for (int n = 0; n < 30'000; ++n) {
    parts.strings += fmt::format("<si><t>{:0100}</t></si>", n);
    parts.sheets[0].second += Row(fmt::format("<c t='s'><v>{}</v></c>", 29'999 - n));
  }
  const DecodedObject object = Read(Workbook(parts));
  ASSERT_EQ(object.rows.size(), 30'000) << object.counts.status();
  for (const auto& row : object.rows) ASSERT_EQ(std::stoi(row.columns[0]), 30'000 - row.number);
}

TEST(XlsxTest, DamageFailsTheObject) {
  for (const auto& [cell, reason] : PackedFiles{{"<c><f>A1</f></c>", "never calculated"},
                                                {"<c t='s'><v>7</v></c>", "not there"},
                                                {"<c r='B2'/><c r='A2'/>", "out of order"},
                                                {"<c>", "not valid XML"}}) {
    EXPECT_THAT(ValueOf(cell), HasSubstr(reason));
  }
  const std::string book = Workbook({.sheets = {{"S", Row(Text("a")) + Row(Text("x"))}}});
  for (size_t size = 60; size < book.size(); size += 7) {
    EXPECT_ERROR(Read(book.substr(0, size)).counts, kDataLoss) << size;
  }
  EXPECT_ERROR(Read(Packed({{"_rels/.rels", "<!DOCTYPE a><a/>"}}, "zip")).counts, kDataLoss,
               "DOCTYPE");
  EXPECT_ERROR(Read(Workbook({})).counts, kDataLoss, "no sheet");
}

}  // namespace
}  // namespace partingest::testing
