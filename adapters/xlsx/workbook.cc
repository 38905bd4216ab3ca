#include "workbook.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <utility>

#include "base/status.h"
#include "xml_reader.h"

namespace partingest::xlsx {
namespace {

// For the small parts, of which what matters is in attributes.
class AttributeReader final : public XmlReader {
 public:
  // Returns how many bytes it has kept.
  using Visit = std::function<size_t(std::string_view name, const Attributes&)>;

  AttributeReader(Package& package, std::string part, Visit visit)
      : XmlReader(package, std::move(part)), visit_(std::move(visit)) {}

 private:
  void Start(std::string_view name, const Attributes& attributes) override {
    kept_ += visit_(name, attributes);
    if (kept_ > (size_t{8} << 20)) Fail(Unreadable("it has too many sheets or styles"));
  }

  Visit visit_;
  size_t kept_ = 0;
};

class StringsReader final : public XmlReader {
 public:
  StringsReader(Package& package, std::string part, SharedStrings& strings)
      : XmlReader(package, std::move(part)), strings_(strings) {}

 private:
  void Start(std::string_view /*name*/, const Attributes& /*attributes*/) override {}
  void End(std::string_view name) override {
    if (name != "si") return;
    UnescapeControls(text());
    if (absl::Status added = strings_.Add(text()); !added.ok()) Fail(std::move(added));
    text().clear();
  }

  SharedStrings& strings_;
};

struct Link {
  // The last word of its type, such as "worksheet".
  std::string type;
  std::string part;
};
using Links = std::map<std::string, Link, std::less<>>;

absl::StatusOr<Links> ReadLinks(Package& package, const std::filesystem::path& part) {
  Links links;
  const auto visit = [&](std::string_view name, const Attributes& attributes) -> size_t {
    if (name != "Relationship") return 0;
    const std::string_view id = attributes.Text("Id");
    const std::string_view type = attributes.Text("Type");
    const auto target = (part.parent_path() / attributes.Text("Target")).lexically_normal();
    links[std::string(id)] = {std::string(type.substr(type.rfind('/') + 1)),
                              target.relative_path()};
    return sizeof(Link) + id.size() + type.size() + target.native().size();
  };
  const std::string list = part.parent_path() / "_rels" / (part.filename().string() + ".rels");
  PARTINGEST_RETURN_IF_ERROR(AttributeReader(package, list, visit).ReadAll());
  return links;
}

std::string PartOfType(const Links& links, std::string_view type) {
  const auto link = std::ranges::find_if(links, [&](auto& one) { return one.second.type == type; });
  return link == links.end() ? "" : link->second.part;
}

absl::Status ReadStyles(Package& package, const std::string& part, Workbook& workbook) {
  std::map<int64_t, NumberStyle> declared;
  // Conditional formats and named styles have elements of the same names.
  std::string list;
  const auto visit = [&](std::string_view name, const Attributes& attributes) -> size_t {
    if (name == "numFmts" || name == "cellXfs" || name == "cellStyleXfs" || name == "dxfs") {
      list = name;
    }
    const int64_t id = attributes.Number("numFmtId");
    if (name == "numFmt" && list == "numFmts") {
      declared[id] = StyleOfCode(attributes.Text("formatCode"));
    } else if (name == "xf" && list == "cellXfs") {
      workbook.styles.push_back(declared.contains(id) ? declared[id] : BuiltInStyle(id));
    } else {
      return 0;
    }
    return 4 * sizeof(NumberStyle);
  };
  return AttributeReader(package, part, visit).ReadAll();
}

}  // namespace

SharedStrings::~SharedStrings() {
  for (char* const data : {texts_.data, ends_.data}) {
    if (data != nullptr) memory_.Free(data);
  }
}

absl::Status SharedStrings::Append(Buffer& buffer, std::string_view bytes) {
  if (buffer.data == nullptr || bytes.size() > buffer.capacity - buffer.size) {
    const size_t capacity = std::max<size_t>(2 * (buffer.size + bytes.size()), 4096);
    char* const larger = static_cast<char*>(memory_.Allocate(capacity));
    if (larger == nullptr) return memory_.error();
    for (size_t at = 0; at < buffer.size; memory_.GiveBackIfDue()) {
      at += std::string_view(buffer.data, buffer.size).copy(larger + at, size_t{1} << 20, at);
    }
    if (buffer.data != nullptr) memory_.Free(buffer.data);
    buffer.data = larger;
    buffer.capacity = capacity;
  }
  buffer.size += bytes.copy(buffer.data + buffer.size, bytes.size());
  return absl::OkStatus();
}

absl::Status SharedStrings::Add(std::string_view text) {
  PARTINGEST_RETURN_IF_ERROR(Append(texts_, text));
  const size_t end = texts_.size;
  return Append(ends_, {reinterpret_cast<const char*>(&end), sizeof end});
}

std::optional<std::string_view> SharedStrings::Find(int64_t index) {
  if (index < 0 || std::cmp_greater_equal(index, ends_.size / sizeof(size_t))) return std::nullopt;
  memory_.GiveBackIfDue();
  const auto end_of = [&](int64_t at) {
    size_t end = 0;
    if (at >= 0) std::memcpy(&end, ends_.data + (at * sizeof end), sizeof end);
    return end;
  };
  return std::string_view(texts_.data + end_of(index - 1), end_of(index) - end_of(index - 1));
}

absl::Status ReadWorkbook(Package& package, Workbook& workbook) {
  PARTINGEST_ASSIGN_OR_RETURN(const Links top, ReadLinks(package, ""));
  const std::string main = PartOfType(top, "officeDocument");
  if (main.ends_with(".bin")) return Unreadable("it is a binary one (.xlsb): save it as xlsx");
  if (main.empty()) return Unreadable("it names no main part");
  PARTINGEST_ASSIGN_OR_RETURN(const Links links, ReadLinks(package, main));
  bool linked = true;
  const auto visit = [&](std::string_view name, const Attributes& attributes) -> size_t {
    const std::string_view from_1904 = name == "workbookPr" ? attributes.Text("date1904") : "";
    workbook.from_1904 = workbook.from_1904 || from_1904 == "1" || from_1904 == "true";
    if (name != "sheet") return 0;
    const auto link = links.find(attributes.Text("id"));
    linked = linked && link != links.end();
    if (!linked || link->second.type != "worksheet") return 0;
    const std::string_view state = attributes.Text("state");
    const auto& sheet = workbook.sheets.emplace_back(
        Workbook::SheetPart{std::string(attributes.Text("name")),
                            !state.empty() && state != "visible", link->second.part});
    return sizeof sheet + sheet.name.size() + sheet.part.size();
  };
  PARTINGEST_RETURN_IF_ERROR(AttributeReader(package, main, visit).ReadAll());
  if (!linked) return Unreadable("a sheet is missing");
  if (workbook.sheets.empty())
    return Unreadable("it has no sheet, so it is another kind of document");
  if (const std::string part = PartOfType(links, "styles"); !part.empty()) {
    PARTINGEST_RETURN_IF_ERROR(ReadStyles(package, part, workbook));
  }
  const std::string part = PartOfType(links, "sharedStrings");
  return part.empty() ? absl::OkStatus() : StringsReader(package, part, workbook.strings).ReadAll();
}

}  // namespace partingest::xlsx
