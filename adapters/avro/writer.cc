#include "writer.h"

#include <isa-l/igzip_lib.h>

#include <memory>
#include <random>
#include <stdexcept>

#include "header.h"

namespace partingest::avro {
namespace {

std::string Deflate(std::string_view bytes) {
  // With this room it can fall back to stored blocks.
  std::string out(bytes.size() + (bytes.size() / 1000) + 1024, '\0');
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
  stream->avail_in = static_cast<uint32_t>(bytes.size());
  stream->next_out = reinterpret_cast<uint8_t*>(out.data());
  stream->avail_out = static_cast<uint32_t>(out.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::runtime_error("deflate failed");
  out.resize(stream->total_out);
  return out;
}

}  // namespace

void AppendLong(int64_t value, std::string& out) {
  uint64_t zigzag = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) out.push_back(static_cast<char>(zigzag | 0x80));
  out.push_back(static_cast<char>(zigzag));
}

void AppendBytes(std::string_view bytes, std::string& out) {
  AppendLong(std::ssize(bytes), out);
  out.append(bytes);
}

std::string EncodeContainer(std::map<std::string, std::string> header, size_t count,
                            std::string_view records) {
  header["avro.codec"] = "deflate";
  std::string file(kMagic);
  AppendLong(std::ssize(header), file);
  for (const auto& [name, value] : header) {
    AppendBytes(name, file);
    AppendBytes(value, file);
  }
  AppendLong(0, file);
  std::random_device random;
  std::string sync(kSyncSize, '\0');
  for (char& byte : sync) byte = static_cast<char>(random());
  file += sync;
  if (count == 0) return file;
  AppendLong(static_cast<int64_t>(count), file);
  AppendBytes(Deflate(records), file);
  return file + sync;
}

}  // namespace partingest::avro
