#include "format/compression/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>

#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/compression/endian.h"
#include "format/typing/json_parser.h"

namespace partingest {
namespace {

// What archivers and Hadoop add: "__MACOSX/._a.csv", ".DS_Store", ".a.csv.crc".
bool IsHiddenEntry(std::string_view name) {
  const std::string_view file = name.substr(name.find_last_of("/\\") + 1);
  return (file.empty() && !name.empty()) || file.starts_with('.') ||
         name.starts_with("__MACOSX/") || name.find("/__MACOSX/") != std::string_view::npos;
}

// Older archivers write names in a code page.
std::string AsStorable(const char* text) {
  std::string storable = text != nullptr ? text : "";
  if (!IsStorableText(storable)) {
    std::ranges::replace_if(storable, [](char c) { return (c & 0x80) != 0; }, '?');
  }
  return storable;
}

// The library spells names in the thread's locale.
int NextHeaderInUtf8(archive* reader, archive_entry** entry) {
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(kUtf8);
  const int result = archive_read_next_header(reader, entry);
  uselocale(previous);
  return result;
}

}  // namespace

ArchiveReader::ArchiveReader(Window& in, Compression kind)
    : in_(in), kind_(kind), archive_(nullptr, archive_read_free) {}

std::string_view ArchiveReader::kind_name() const {
  if (IsArchive(kind_)) return kind_ == Compression::kZip ? "zip" : "tar";
  return kind_ == Compression::kBzip2 ? "bzip2" : "lz4";
}

void ArchiveReader::CatchUp() {
  const int64_t taken = std::max<int64_t>(archive_filter_bytes(archive_.get(), -1), passed_);
  in_.Skip(static_cast<size_t>(taken - passed_));
  passed_ = taken;
}

absl::Status ArchiveReader::Failure() const {
  const std::string detail = AsStorable(archive_error_string(archive_.get()));
  return in_.Damaged(
      fmt::format("the {} data is {}{}{}", kind_name(),
                  ran_out_ ? "truncated or corrupt" : "corrupt or fails its checksum",
                  detail.empty() ? "" : ": ", TrimEnd(detail)));
}

absl::Status ArchiveReader::Open() {
  archive_.reset(archive_read_new());
  shown_ = passed_ = entries_ = 0;
  archive* const reader = archive_.get();
  int result = ARCHIVE_OK;
  if (IsArchive(kind_)) {
    result = kind_ == Compression::kZip ? archive_read_support_format_zip_streamable(reader)
                                        : archive_read_support_format_tar(reader);
  } else {
    archive_read_support_format_raw(reader);
    archive_read_support_format_empty(reader);
    // Anything but ARCHIVE_OK means that it would run another program.
    result = kind_ == Compression::kBzip2 ? archive_read_support_filter_bzip2(reader)
                                          : archive_read_support_filter_lz4(reader);
  }
  if (result != ARCHIVE_OK) {
    return absl::UnimplementedError(fmt::format("this build's libarchive lacks {}", kind_name()));
  }
  const auto show = [](archive*, void* context, const void** block) -> la_ssize_t {
    auto& self = *static_cast<ArchiveReader*>(context);
    self.CatchUp();
    const auto held = static_cast<size_t>(self.shown_ - self.passed_);
    self.ran_out_ = !self.in_.Has(held + 1);
    const std::string_view fresh = self.in_.view().substr(held);
    self.shown_ += std::ssize(fresh);
    *block = fresh.data();
    return std::ssize(fresh);
  };
  if (archive_read_open(reader, this, nullptr, show, nullptr) != ARCHIVE_OK) return Failure();
  if (IsArchive(kind_) || archive_filter_count(reader) > 1) return absl::OkStatus();
  return in_.Damaged(
      fmt::format("the {} data is truncated or corrupt, or garbage follows it", kind_name()));
}

absl::StatusOr<bool> ArchiveReader::ReadHeader() {
  const int64_t before = archive_filter_bytes(archive_.get(), -1);
  archive_entry* entry = nullptr;
  const int result = NextHeaderInUtf8(archive_.get(), &entry);
  if (result == ARCHIVE_EOF) {
    const bool marked = archive_filter_bytes(archive_.get(), -1) - before >= 512;
    if (kind_ == Compression::kTar && !marked) return in_.Damaged("the tar data is truncated");
    return false;
  }
  // A warning is about a name or the like.
  if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return Failure();
  ++entries_;
  name_ = AsStorable(archive_entry_pathname(entry));
  if (name_.starts_with("./")) name_.erase(0, 2);
  is_data_ = archive_entry_filetype(entry) == AE_IFREG && !IsHiddenEntry(name_) &&
             archive_entry_hardlink(entry) == nullptr;
  if (kind_ != Compression::kZip) return true;

  const std::string member = "zip member " + QuoteExcerpt(name_);
  if (archive_entry_is_encrypted(entry) != 0) {
    return in_.Damaged(member + ": the zip data is encrypted");
  }
  // The other methods take whatever memory the file asks for.
  const std::string_view method = archive_format_name(archive_.get());
  for (const std::string_view known : {"(uncompressed)", "(deflation)", "(bzip)"}) {
    if (method.ends_with(known)) return true;
  }
  return in_.Damaged(
      fmt::format("{}: its method is {}; only deflate and bzip2 are supported", member, method));
}

// It comes last, and lists every file, so it shows one that was passed over.
absl::Status ArchiveReader::SkipZipDirectory() {
  for (bool ended = false; !ended;) {
    const std::string_view record = in_.Peek(46);
    const auto field = [&](size_t at) {
      return LittleEndian(record.substr(std::min(at, record.size()), 2));
    };
    size_t size = 4;
    if (record.starts_with("PK\x01\x02")) {
      size = 46 + field(28) + field(30) + field(32);
      --entries_;
    } else if (record.starts_with("PK\x06\x06") || record.starts_with("PK\x06\x07")) {
      size = record[3] == 6 ? 12 + field(4) : 20;
    } else if (record.starts_with("PK\x05\x06")) {
      size = 22 + field(20);
      ended = true;
    } else if (record.size() >= size) {
      return in_.Damaged("the zip data is corrupt, or garbage follows it");
    }
    if (!in_.Has(size)) return in_.Damaged("the zip data is truncated");
    in_.Skip(size);
  }
  if (entries_ == 0) return absl::OkStatus();
  return in_.Damaged("the zip directory does not match the archive's files");
}

absl::Status ArchiveReader::Close() {
  CatchUp();
  archive_.reset();
  if (kind_ == Compression::kZip) PARTINGEST_RETURN_IF_ERROR(SkipZipDirectory());
  while (in_.Has(1) && in_.view()[0] == '\0') in_.Skip(1);
  if (!in_.Has(1) ||
      DetectCompression(in_.Peek(kCompressionHeadSize)).value_or(Compression::kNone) == kind_) {
    return in_.status();
  }
  return in_.Damaged(fmt::format("the {} data is corrupt, or garbage follows it", kind_name()));
}

absl::StatusOr<bool> ArchiveReader::NextEntry() {
  while (archive_ != nullptr || in_.Has(1)) {
    if (archive_ == nullptr) PARTINGEST_RETURN_IF_ERROR(Open());
    PARTINGEST_ASSIGN_OR_RETURN(const bool found, ReadHeader());
    if (found) return true;
    PARTINGEST_RETURN_IF_ERROR(Close());
  }
  PARTINGEST_RETURN_IF_ERROR(in_.status());
  return false;
}

absl::StatusOr<size_t> ArchiveReader::Read(std::span<char> out) {
  while (true) {
    const la_ssize_t size =
        archive_ != nullptr ? archive_read_data(archive_.get(), out.data(), out.size()) : 0;
    if (size < 0) return Failure();
    if (size > 0 || IsArchive(kind_)) return static_cast<size_t>(size);
    PARTINGEST_ASSIGN_OR_RETURN(const bool found, NextEntry());
    if (!found) return 0;
  }
}

}  // namespace partingest
