#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/checked.h"
#include "conformance/test_macros.h"
#include "fmt/format.h"
#include "partingest/testing/ledger_conformance.h"

namespace partingest::testing {

// A handle on new storage, and short ways to ask it about the pipeline "p". Each call must succeed.
class LedgerProbe {
 public:
  using Names = std::vector<std::string>;

  static constexpr absl::Time kNow = absl::FromUnixSeconds(1'785'000'000);
  static constexpr absl::Time kExpiry = absl::FromUnixSeconds(1'785'000'300);

  explicit LedgerProbe(const LedgerUnderTest& ledger)
      : connect_(ledger.NewStorage()), ledger_(connect_()) {}

  Ledger* operator->() const { return ledger_.get(); }
  std::shared_ptr<Ledger> Connect() const { return connect_(); }
  // Replaces the handle, as a restart would.
  void Reconnect() {
    ledger_.reset();
    ledger_ = connect_();
  }

  Lease Take(std::string_view partition = "d", std::string_view pipeline = "p") const {
    return Checked(ledger_->Acquire(pipeline, partition, kNow, kExpiry));
  }

  void Commit(const Lease& lease, int64_t commit, const LedgerUpdate& update = {}) const {
    EXPECT_OK(ledger_->Intend(lease, commit, update));
    EXPECT_OK(ledger_->Settle(lease));
  }

  PartitionRecord Partition(const std::string& label = "d", std::string_view pipeline = "p") const {
    const auto found = Checked(ledger_->ListPartitions(pipeline, {.first = label, .last = label}));
    EXPECT_EQ(found.size(), 1U) << label;
    return found.empty() ? PartitionRecord() : found.front();
  }

  Names Labels(const PartitionQuery& query = {}) const {
    Names labels;
    for (const auto& found : Checked(ledger_->ListPartitions("p", query))) {
      labels.push_back(found.label);
    }
    return labels;
  }

  // Each as "key@version".
  Names Objects(const ObjectQuery& query = {.partition = "d"}) const {
    Names objects;
    for (const auto& found : Checked(ledger_->ListObjects("p", query))) {
      objects.push_back(fmt::format("{}@{}", found.key, found.version));
    }
    return objects;
  }

  // Each as "key@version#row".
  Names Rejects(const RejectQuery& query = {.partition = "d"}) const {
    Names rejects;
    for (const auto& found : Checked(ledger_->ListRejects("p", query))) {
      rejects.push_back(fmt::format("{}@{}#{}", found.key, found.version, found.row));
    }
    return rejects;
  }

 private:
  LedgerUnderTest::Connect connect_;
  std::shared_ptr<Ledger> ledger_;
};

}  // namespace partingest::testing
