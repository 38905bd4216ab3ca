#pragma once

// Archives, workbooks and rarer compressions, as libarchive writes them.

#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <utility>
#include <vector>

namespace partingest::testing {

using PackedFiles = std::vector<std::pair<std::string, std::string>>;

// `format` and `filter` are libarchive's names, such as "ustar" and "xz". "raw" takes one file.
inline std::string Packed(const PackedFiles& files, const char* format,
                          const char* filter = nullptr, const char* options = "") {
  std::string bytes;
  archive* const writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  archive_write_set_options(writer, options);
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto append = [](archive*, void* out, const void* data, size_t size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const auto& [name, content] : files) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

// The XML within each part's outermost element.
struct WorkbookParts {
  // By name. One that starts with '~' is hidden.
  PackedFiles sheets;
  std::string strings;
  std::string styles;
  std::string properties;
};

inline std::string Workbook(const WorkbookParts& parts) {
  const auto link = [](const std::string& id, const std::string& type, const std::string& target) {
    return "<Relationship Id='" + id + "' Type='a/" + type + "' Target='" + target + "'/>";
  };
  std::string tabs;
  std::string links = link("a", "sharedStrings", "/xl/s.xml") + link("b", "styles", "styles.xml");
  PackedFiles files = {
      {"[Content_Types].xml", "<Types/>"},
      {"_rels/.rels", "<R>" + link("a", "officeDocument", "xl/workbook.xml") + "</R>"},
      {"xl/s.xml", "<sst>" + parts.strings + "</sst>"},
      {"xl/styles.xml", "<styleSheet>" + parts.styles + "</styleSheet>"}};
  for (const auto& [name, xml] : parts.sheets) {
    const std::string id = std::to_string(files.size());
    tabs.append("<sheet name='").append(name).append("' r:id='").append(id);
    tabs.append(name.starts_with('~') ? "' state='hidden'/>" : "'/>");
    links += link(id, "worksheet", "sheets/" + id + ".xml");
    files.emplace_back("xl/sheets/" + id + ".xml", "<x:worksheet>" + xml + "</x:worksheet>");
  }
  files.emplace_back("xl/workbook.xml", "<workbook>" + parts.properties + tabs + "</workbook>");
  files.emplace_back("xl/_rels/workbook.xml.rels", "<R>" + links + "</R>");
  return Packed(files, "zip");
}

}  // namespace partingest::testing
