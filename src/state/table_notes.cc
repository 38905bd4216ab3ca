#include "state/table_notes.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "base/status.h"
#include "nlohmann/json.hpp"

namespace partingest {
namespace {

constexpr int kTableNoteFormat = 1;

// Names, keys and versions need not be UTF-8.
std::string AsNoteText(std::string_view bytes) { return absl::CHexEscape(internal::ToAbsl(bytes)); }
std::string FromNoteText(const nlohmann::json& text) {
  std::string bytes;
  absl::CUnescape(text.get<std::string>(), &bytes);
  return bytes;
}

std::string NoteHead(std::string_view kind, nlohmann::json head) {
  head["format"] = kTableNoteFormat;
  head["kind"] = kind;
  return head.dump() + '\n';
}

std::string LowerName(std::string_view column) {
  return AsNoteText(absl::AsciiStrToLower(internal::ToAbsl(column)));
}

}  // namespace

std::string KeyNoteText(std::string_view key_check) {
  return NoteHead("key", {{"check", key_check}});
}

std::string EraseNoteText(std::string_view source, const Column& column,
                          std::span<const ErasedHash> hashes) {
  return NoteHead("erase", {{"source", AsNoteText(source)},
                            {"column", LowerName(column.name)},
                            {"hash", column.hash}})
      .append(reinterpret_cast<const char*>(hashes.data()), hashes.size_bytes());
}

std::string ErasedNoteText(std::string_view column, const PartitionsBySource& partitions,
                           bool anywhere) {
  nlohmann::json by_source = nlohmann::json::object();
  for (const auto& [source, labels] : partitions) {
    for (const std::string& label : labels)
      by_source[AsNoteText(source)].push_back(AsNoteText(label));
  }
  return NoteHead(
      "erased", {{"column", LowerName(column)}, {"partitions", by_source}, {"anywhere", anywhere}});
}

std::string RetractNoteText(std::string_view source, std::string_view key,
                            const Retraction& retraction) {
  return NoteHead("retract", {{"source", AsNoteText(source)},
                              {"key", AsNoteText(key)},
                              {"version", AsNoteText(retraction.version)},
                              {"digest", retraction.digest}});
}

std::string ColumnsNoteText(std::string_view source, std::span<const Column> columns) {
  nlohmann::json list;
  for (const Column& column : columns) {
    list.push_back({{"name", column.name}, {"type", ToString(column.type)}, {"from", column.from}});
  }
  return NoteHead("columns", {{"source", AsNoteText(source)}, {"columns", list}});
}

absl::Status RulesReader::Add(std::string_view note) try {
  const size_t end = std::min(note.find('\n'), note.size());
  const nlohmann::json head = nlohmann::json::parse(note.substr(0, end));
  const std::string kind = head.at("format") == kTableNoteFormat ? head.at("kind") : "";
  const bool own = head.value("source", "") == AsNoteText(source_);
  if (kind == "key") {
    rules_.key_check = head.at("check");
  } else if (kind == "erase") {
    const std::string column = FromNoteText(head.at("column"));
    ErasedValues& erased = rules_.erased[column];
    erased.hashes |= 1U << (head.at("hash").get<unsigned>() % 8);
    erased.own = erased.own || own;
    std::vector<ErasedHash>& hashes = added_[column];
    const size_t count = (std::max(note.size(), end + 1) - end - 1) / sizeof(ErasedHash);
    hashes.resize(hashes.size() + count);
    if (count > 0)
      std::memcpy(&hashes[hashes.size() - count], &note[end + 1], count * sizeof(ErasedHash));
    rules_.erasing.push_back(column);
  } else if (kind == "erased") {
    std::erase(rules_.erasing, FromNoteText(head.at("column")));
    ErasedRows& rows = rules_.erasures.emplace_back(
        ErasedRows{.note = rules_.notes, .anywhere = head.at("anywhere")});
    for (const nlohmann::json& label :
         head.at("partitions").value(AsNoteText(source_), nlohmann::json::array())) {
      rows.partitions.push_back(FromNoteText(label));
    }
  } else if (kind == "retract") {
    const Retraction retraction{FromNoteText(head.at("version")), head.at("digest")};
    if (own) rules_.retracted.emplace(FromNoteText(head.at("key")), retraction);
  } else if (kind == "columns") {
    for (const nlohmann::json& column : own ? head.at("columns") : nlohmann::json::array()) {
      PARTINGEST_ASSIGN_OR_RETURN(const ColumnType type,
                                  ParseColumnType(column.at("type").get<std::string>()));
      rules_.evolved.push_back(
          {.name = column.at("name"), .type = type, .from = column.at("from")});
    }
  } else {
    return absl::FailedPreconditionError(
        "the table has a note in a format that is newer than this release reads: upgrade "
        "partingest");
  }
  ++rules_.notes;
  return absl::OkStatus();
} catch (const nlohmann::json::exception& error) {
  return absl::DataLossError(std::string("the table has a damaged note: ") + error.what());
}

TableRules RulesReader::Finish() && {
  for (auto& [column, hashes] : added_) {
    std::shared_ptr<const ErasedSet>& set = rules_.erased[column].set;
    if (set != nullptr) hashes.insert(hashes.end(), set->hashes().begin(), set->hashes().end());
    set = std::make_shared<const ErasedSet>(std::exchange(hashes, {}));
  }
  return std::move(rules_);
}

}  // namespace partingest
