#include "format/compression/zip_reader.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>

#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/compression/endian.h"
#include "format/typing/json_parser.h"

namespace partingest {
namespace {

constexpr std::string_view kZipEntry = "PK\x03\x04";
constexpr std::string_view kZipDescriptor = "PK\x07\x08";
constexpr std::string_view kZipListing = "PK\x01\x02";
constexpr std::string_view kZip64End = "PK\x06\x06";
constexpr std::string_view kZip64Locator = "PK\x06\x07";
constexpr std::string_view kZipEnd = "PK\x05\x06";
// In place of a size that needs 64 bits.
constexpr uint64_t kZip64Mark = 0xFFFFFFFF;

uint64_t ZipField(std::string_view record, size_t offset, size_t size) {
  return LittleEndian(record.substr(offset, size));
}

// The uncompressed size in a header's extra fields, if they hold Zip64's.
std::optional<uint64_t> Zip64Size(std::string_view extra) {
  while (extra.size() >= 12) {
    if (ZipField(extra, 0, 2) == 1) return ZipField(extra, 4, 8);
    extra.remove_prefix(std::min<size_t>(extra.size(), 4 + ZipField(extra, 2, 2)));
  }
  return std::nullopt;
}

// Folders, and what archivers and Hadoop add: "__MACOSX/._a.csv", ".DS_Store", ".a.csv.crc".
bool IsHiddenEntry(std::string_view name) {
  const std::string_view file = name.substr(name.find_last_of("/\\") + 1);
  return (file.empty() && !name.empty()) || file.starts_with('.') ||
         name.starts_with("__MACOSX/") || name.find("/__MACOSX/") != std::string_view::npos;
}

// Older archivers write names in a code page.
std::string EntryLabel(std::string name) {
  if (!IsStorableText(name)) {
    std::ranges::replace_if(name, [](char c) { return c == 0 || (c & 0x80) != 0; }, '?');
  }
  return "zip member " + QuoteExcerpt(name);
}

}  // namespace

absl::StatusOr<std::string_view> ZipReader::Take(size_t size) {
  const std::string_view bytes = in_.Peek(size);
  if (bytes.size() < size) return in_.Damaged("the zip data is truncated");
  in_.Skip(size);
  return bytes;
}

absl::StatusOr<bool> ZipReader::NextFile() {
  PARTINGEST_RETURN_IF_ERROR(SkipEntry());
  while (true) {
    while (closed_ && in_.Has(1) && in_.view()[0] == '\0') in_.Skip(1);
    if (closed_ && !in_.Has(1) && in_.status().ok()) return false;
    closed_ = false;
    if (const std::string_view signature = in_.Peek(4); signature != kZipEntry) {
      PARTINGEST_RETURN_IF_ERROR(SkipDirectoryRecord(signature));
      continue;
    }
    PARTINGEST_RETURN_IF_ERROR(StartEntry());
    if (!entry_->hidden) return true;
    PARTINGEST_RETURN_IF_ERROR(SkipEntry());
  }
}

absl::Status ZipReader::StartEntry() {
  constexpr uint64_t kStored = 0;
  constexpr uint64_t kDeflated = 8;
  PARTINGEST_ASSIGN_OR_RETURN(const std::string_view header, Take(30));
  const uint64_t flags = ZipField(header, 6, 2);
  const uint64_t method = ZipField(header, 8, 2);
  Entry entry{.deflated = method == kDeflated,
              .has_descriptor = (flags & 8) != 0,
              .crc = ZipField(header, 14, 4),
              .size = ZipField(header, 22, 4)};
  const size_t name_size = ZipField(header, 26, 2);
  PARTINGEST_ASSIGN_OR_RETURN(const std::string_view tail,
                              Take(name_size + ZipField(header, 28, 2)));
  const std::string_view name = tail.substr(0, name_size);
  label_ = EntryLabel(std::string(name));
  if ((flags & 1) != 0) return in_.Damaged(label_ + ": the zip data is encrypted");
  if (method != kStored && method != kDeflated) {
    return in_.Damaged(
        fmt::format("{}: the zip data uses method {}; only deflate is supported", label_, method));
  }
  entry.hidden = IsHiddenEntry(name);
  if (const std::optional<uint64_t> size = Zip64Size(tail.substr(name_size))) {
    entry.zip64 = true;
    if (entry.size == kZip64Mark) entry.size = *size;
  }
  if (entry.deflated) inflater_.Start();
  entry_ = entry;
  crc_ = 0;
  size_ = 0;
  ++unlisted_;
  return absl::OkStatus();
}

absl::StatusOr<size_t> ZipReader::ReadStored(std::span<char> out) {
  size_t size = 0;
  if (!entry_->has_descriptor) {
    if (size_ == entry_->size) return 0;
    if (!in_.Has(1)) return in_.Damaged("the zip data is truncated");
    size = std::min<uint64_t>(in_.view().size(), entry_->size - size_);
  } else {
    // Only a descriptor that matches what came before it marks the end.
    if (!in_.Has(12)) return in_.Damaged("the zip data is truncated or corrupt");
    const std::string_view ahead = in_.view().substr(0, out.size() + 12);
    if (ahead.starts_with(kZipDescriptor) && ZipField(ahead, 4, 4) == crc_ &&
        ZipField(ahead, 8, 4) == static_cast<uint32_t>(size_)) {
      return 0;
    }
    size = std::min(ahead.find(kZipDescriptor, 1), ahead.size() - kZipDescriptor.size());
  }
  return in_.Read(out.first(std::min(size, out.size())));
}

absl::StatusOr<size_t> ZipReader::Read(std::span<char> out) {
  if (!entry_) return 0;
  PARTINGEST_ASSIGN_OR_RETURN(const size_t size,
                              entry_->deflated ? inflater_.Read(out) : ReadStored(out));
  crc_ = crc32_gzip_refl(crc_, reinterpret_cast<const uint8_t*>(out.data()), size);
  size_ += size;
  if (size == 0) PARTINGEST_RETURN_IF_ERROR(EndEntry());
  return size;
}

absl::Status ZipReader::EndEntry() {
  Entry entry = *entry_;
  entry_.reset();
  if (entry.has_descriptor) {
    if (in_.Peek(4) == kZipDescriptor) in_.Skip(4);
    const size_t width = entry.zip64 || size_ >= kZip64Mark ? 8 : 4;
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view descriptor, Take(4 + (2 * width)));
    entry.crc = ZipField(descriptor, 0, 4);
    entry.size = ZipField(descriptor, 4 + width, width);
  }
  if (entry.crc == crc_ && entry.size == size_) return absl::OkStatus();
  return in_.Damaged("the zip data fails its checksum");
}

absl::Status ZipReader::SkipEntry() {
  std::array<char, 4096> unused{};
  while (entry_) PARTINGEST_RETURN_IF_ERROR(Read(unused).status());
  return absl::OkStatus();
}

absl::Status ZipReader::SkipDirectoryRecord(std::string_view signature) {
  if (signature == kZipListing) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view record, Take(46));
    --unlisted_;
    return Take(ZipField(record, 28, 2) + ZipField(record, 30, 2) + ZipField(record, 32, 2))
        .status();
  }
  if (signature == kZip64End) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view record, Take(12));
    return Take(ZipField(record, 4, 2)).status();
  }
  if (signature == kZip64Locator) return Take(20).status();
  if (signature.size() < 4) return in_.Damaged("the zip data is truncated");
  if (signature != kZipEnd) return in_.Damaged("the zip data is corrupt, or garbage follows it");
  if (unlisted_ != 0) return in_.Damaged("the zip directory does not match the archive's files");
  PARTINGEST_ASSIGN_OR_RETURN(const std::string_view record, Take(22));
  closed_ = true;
  return Take(ZipField(record, 20, 2)).status();
}

}  // namespace partingest
