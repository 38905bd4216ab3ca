#include "base/temp_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

namespace partingest {
namespace {

absl::Status SpillError(const std::string& action, const std::string& folder, int error) {
  return absl::ResourceExhaustedError(
      "cannot " + action + " a spill file in " + folder +
      " (limits.temp_dir): " + std::generic_category().message(error));
}

}  // namespace

absl::StatusOr<std::unique_ptr<TempFile>> TempFile::Create(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return SpillError("create", folder, error.value());
  std::string path = folder + "/partingest-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return SpillError("create", folder, errno);
  unlink(path.c_str());
  return std::unique_ptr<TempFile>(new TempFile(descriptor, folder));
}

TempFile::TempFile(int descriptor, std::string folder)
    : descriptor_(descriptor), folder_(std::move(folder)) {}

TempFile::~TempFile() { close(descriptor_); }

absl::StatusOr<void*> TempFile::Map(size_t size) {
  // Or a full disk would show as a signal, when a page is touched.
  int error = EINTR;
  while (error == EINTR) error = posix_fallocate(descriptor_, 0, static_cast<off_t>(size));
  if (error != 0) return SpillError("write", folder_, error);
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) return SpillError("map", folder_, errno);
  size_ = size;
  return start;
}

absl::StatusOr<uint64_t> TempFile::Append(std::string_view data) {
  const uint64_t start = size_.fetch_add(data.size());
  for (size_t done = 0; done < data.size();) {
    const std::string_view left = data.substr(done);
    const ssize_t n =
        pwrite(descriptor_, left.data(), left.size(), static_cast<off_t>(start + done));
    if (n < 0 && errno != EINTR) return SpillError("write", folder_, errno);
    if (n > 0) done += static_cast<size_t>(n);
  }
  return start;
}

absl::Status TempFile::ReadAt(uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t n = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
    if (n < 0 && errno == EINTR) continue;
    if (n <= 0) return SpillError("read", folder_, n < 0 ? errno : EIO);
    offset += static_cast<uint64_t>(n);
    out = out.subspan(static_cast<size_t>(n));
  }
  return absl::OkStatus();
}

}  // namespace partingest
