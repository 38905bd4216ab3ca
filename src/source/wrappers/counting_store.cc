#include <iterator>
#include <memory>
#include <utility>

#include "source/wrappers/store_wrapper.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {
namespace {

class CountingStore final : public StoreWrapper {
 public:
  CountingStore(std::shared_ptr<ObjectStore> store, std::shared_ptr<RequestCounts> counts)
      : StoreWrapper(std::move(store)), counts_(std::move(counts)) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    ++counts_->lists;
    absl::StatusOr<ListPage> page = inner().List(request);
    if (page.ok()) counts_->keys_listed += std::ssize(page->objects) + std::ssize(page->prefixes);
    if (page.ok() && !page->next_page.empty() && request.max_entries > 1) {
      const int64_t size = std::ssize(page->objects) + std::ssize(page->prefixes);
      if (size > counts_->page_size) counts_->page_size = size;
    }
    return page;
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    ++counts_->stats;
    return inner().Stat(key);
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    ++counts_->reads;
    absl::StatusOr<size_t> size = inner().Read(object, offset, out);
    if (size.ok()) counts_->bytes_read += static_cast<int64_t>(*size);
    return size;
  }

  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    ++counts_->reads;
    return inner().ReadDecompressed(object, [&](std::string_view piece) {
      counts_->bytes_read += std::ssize(piece);
      return take(piece);
    });
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    ++counts_->puts;
    return inner().PutIfAbsent(key, data);
  }

  absl::Status Delete(std::string_view key) override { return inner().Delete(key); }

 private:
  std::shared_ptr<RequestCounts> counts_;
};

}  // namespace

std::shared_ptr<ObjectStore> WithCounting(std::shared_ptr<ObjectStore> store,
                                          std::shared_ptr<RequestCounts> counts) {
  return std::make_shared<CountingStore>(std::move(store), std::move(counts));
}

}  // namespace partingest
