#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>
#include <orc/OrcFile.hh>
#include <ostream>
#include <stdexcept>
#include <string>

#include "absl/strings/escaping.h"
#include "base/paged_memory.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/orc.h"
#include "value_printer.h"

namespace partingest {
namespace orc_format {
namespace {

constexpr uint64_t kMiB = 1 << 20;

absl::Status Unreadable(std::string_view reason) {
  return absl::DataLossError(fmt::format("cannot read the ORC file: {}", reason));
}

// The library passes errors on as exceptions, and rewords them, so the first is kept in `fault`.
void ThrowIfFailed(const absl::Status& status, absl::Status& fault) {
  fault.Update(status);
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

// Holds no more than the file can inflate to, whatever sizes it claims.
class CappedPool final : public orc::MemoryPool {
 public:
  CappedPool(const Limits& limits, uint64_t file_size, absl::Status& fault)
      : memory_(limits.memory, limits.temp_dir),
        room_(std::max(limits.memory, 4 * limits.record_size) + (file_size * limits.expansion)),
        fault_(fault) {}

  char* malloc(uint64_t size) override {
    if (size > room_) {
      ThrowIfFailed(Unreadable("it is damaged, or inflates beyond limits.expansion"), fault_);
    }
    char* const block = static_cast<char*>(memory_.Allocate(size + kHeader));
    if (block == nullptr) ThrowIfFailed(memory_.error(), fault_);
    room_ -= size;
    std::memcpy(block, &size, sizeof size);
    return block + kHeader;
  }

  void free(char* data) override {
    if (data == nullptr) return;
    uint64_t size = 0;
    std::memcpy(&size, data - kHeader, sizeof size);
    room_ += size;
    memory_.Free(data - kHeader);
  }

 private:
  // It holds the size.
  static constexpr size_t kHeader = PagedMemory::kAlignment;

  PagedMemory memory_;
  uint64_t room_;
  absl::Status& fault_;
};

// The library reads each stream of each column apart. One request for a range serves them all.
class RangedStream final : public orc::InputStream {
 public:
  RangedStream(Input& input, uint64_t size, absl::Status& fault)
      : input_(input), size_(size), fault_(fault) {}

  void Prefetch(uint64_t offset, uint64_t size) {
    if (Holds(offset, size)) return;
    held_.resize(size);
    held_at_ = offset;
    ThrowIfFailed(input_.ReadAt(offset, held_), fault_);
  }

  void set_read_size(uint64_t size) { read_size_ = size; }

  uint64_t getLength() const override { return size_; }
  uint64_t getNaturalReadSize() const override { return read_size_; }
  const std::string& getName() const override { return name_; }
  void read(void* buffer, uint64_t size, uint64_t offset) override {
    const std::span<char> out(static_cast<char*>(buffer), size);
    if (Holds(offset, size)) {
      held_.copy(out.data(), size, offset - held_at_);
    } else {
      ThrowIfFailed(input_.ReadAt(offset, out), fault_);
    }
  }

 private:
  bool Holds(uint64_t offset, uint64_t size) const {
    return offset >= held_at_ && size <= held_.size() && offset - held_at_ <= held_.size() - size;
  }

  Input& input_;
  const uint64_t size_;
  absl::Status& fault_;
  const std::string name_ = "the object";
  uint64_t read_size_ = kMiB / 4;
  uint64_t held_at_ = 0;
  std::string held_;
};

class OrcDecoder final : public Decoder {
 public:
  explicit OrcDecoder(const PipelineOptions& options) : limits_(options.limits) {}

  absl::Status Decode(Input& input, RecordWriter& out) override {
    PARTINGEST_ASSIGN_OR_RETURN(const uint64_t size, input.Size());
    absl::Status fault;
    try {
      return size == 0 ? absl::OkStatus() : DecodeOrThrow(input, size, fault, out);
    } catch (const std::exception& exception) {
      PARTINGEST_RETURN_IF_ERROR(fault);
      // The message can quote the file's bytes.
      return Unreadable(absl::CHexEscape(std::string(exception.what()).substr(0, 300)));
    }
  }

 private:
  absl::Status DecodeOrThrow(Input& input, uint64_t size, absl::Status& fault,
                             RecordWriter& out) const {
    constexpr uint64_t kBatchRows = 1024;
    // One thread's share of the memory for stored bytes.
    const uint64_t budget =
        std::clamp(limits_.memory / std::max(1, limits_.threads) / 8, kMiB, 32 * kMiB);
    CappedPool pool(limits_, size, fault);
    auto owned = std::make_unique<RangedStream>(input, size, fault);
    RangedStream& stream = *owned;
    if (size <= kMiB) stream.Prefetch(0, size);
    std::ostream silence(nullptr);
    const std::unique_ptr<orc::Reader> reader = orc::createReader(
        std::move(owned), orc::ReaderOptions().setMemoryPool(pool).setErrorStream(silence));
    const orc::Type& type = reader->getType();
    if (type.getKind() != orc::STRUCT) return Unreadable("its rows are not structs");
    // A column has about three streams.
    stream.set_read_size(std::max(budget / 3 / (type.getMaximumColumnId() + 1), kMiB / 64));

    const ValuePrinter printer(type);
    internal::RecordText text(limits_.record_size);
    const std::unique_ptr<orc::RowReader> rows = reader->createRowReader(orc::RowReaderOptions());
    const std::unique_ptr<orc::ColumnVectorBatch> batch = rows->createRowBatch(kBatchRows);
    uint64_t count = 0;
    for (uint64_t index = 0, end = 0; index < reader->getNumberOfStripes(); ++index) {
      const auto stripe = reader->getStripe(index);
      if (stripe->getLength() <= budget) stream.Prefetch(stripe->getOffset(), stripe->getLength());
      for (end += stripe->getNumberOfRows(); count < end && rows->next(*batch);) {
        for (uint64_t row = 0; row < batch->numElements; ++row, ++count) {
          printer.Print(*batch, row, text);
          PARTINGEST_RETURN_IF_ERROR(text.Finish(out));
        }
      }
    }
    if (count == reader->getNumberOfRows()) return absl::OkStatus();
    return Unreadable(fmt::format("it has {} of its {} rows", count, reader->getNumberOfRows()));
  }

  const Limits& limits_;
};

}  // namespace
}  // namespace orc_format

Format OrcFormat() {
  return {.name = "orc", .new_decoder = [](const PipelineOptions& options) {
            return std::make_unique<orc_format::OrcDecoder>(options);
          }};
}

}  // namespace partingest
