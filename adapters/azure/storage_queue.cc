#include "storage_queue.h"

#include <algorithm>
#include <azure/core/exception.hpp>
#include <mutex>
#include <utility>

#include "azure_options.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "client.h"
#include "common/store_options.h"
#include "fmt/format.h"
#include "partingest/azure_queue.h"
#include "partingest/clock.h"
#include "pop_receipts.h"
#include "queue_client.h"

namespace partingest {
namespace azure {
namespace {

constexpr int kMostMessagesInAnAnswer = 32;
constexpr int kQueueRequestsAtOnce = 8;
constexpr absl::Duration kPauseBetweenPolls = absl::Seconds(1);

class StorageQueue final : public Queue {
 public:
  StorageQueue(std::string url, AzureOptions access)
      : url_(std::move(url)),
        access_(std::move(access)),
        secrets_(SecretsIn(access_.connection_string + access_.sas_token)) {
    secrets_.push_back(access_.account_key);
  }

  absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) override {
    receipts_.ForgetAbandoned();
    std::vector<QueueMessage> messages;
    const absl::Time end = clock_->Now() + request.wait;
    while (!request.stop.stop_requested()) {
      PARTINGEST_RETURN_IF_ERROR(Attempt("receive from", [&](const QueueClient& client) {
        messages = client.GetMessages(std::min(request.max_messages, kMostMessagesInAnAnswer),
                                      std::max(request.visibility, absl::Seconds(1)));
      }));
      const absl::Duration left = end - clock_->Now();
      if (!messages.empty() || left <= absl::ZeroDuration()) break;
      clock_->SleepFor(std::min(left, kPauseBetweenPolls), request.stop);
    }
    for (QueueMessage& message : messages) {
      message.receipt = PopReceipts::ReceiptOf({message.id, message.receipt});
    }
    return messages;
  }

  std::vector<absl::Status> Delete(std::span<const std::string> receipts) override {
    return ForEach("delete from", receipts,
                   [&](const QueueClient& client, const std::string& receipt, const auto& newest) {
                     client.DeleteMessage(newest.id, newest.pop_receipt);
                     receipts_.Forget(receipt);
                   });
  }

  std::vector<absl::Status> Extend(std::span<const std::string> receipts,
                                   absl::Duration visibility) override {
    return ForEach("change visibility in", receipts,
                   [&](const QueueClient& client, const std::string& receipt, const auto& newest) {
                     receipts_.Replace(
                         receipt,
                         client.UpdateVisibility(newest.id, newest.pop_receipt, visibility),
                         visibility);
                   });
  }

 private:
  absl::Status Connect() {
    const std::scoped_lock lock(mutex_);
    try {
      if (!client_) client_ = std::make_unique<QueueClient>(url_, access_);
      return absl::OkStatus();
    } catch (const core::Credentials::AuthenticationException&) {
      return CaughtStatus(secrets_);
    } catch (...) {
      // The SDK's own words could quote any part of the setting.
      return absl::InvalidArgumentError("the SDK refuses the URL or the connection string");
    }
  }

  absl::Status Explain(const core::RequestFailedException& failure) const {
    absl::Status status = CaughtStatus(secrets_);
    if (failure.ErrorCode == "MessageNotFound" || failure.ErrorCode == "PopReceiptMismatch") {
      return absl::AbortedError(status.message());
    }
    if (failure.StatusCode != core::Http::HttpStatusCode::Forbidden) return status;
    return {status.code(),
            fmt::format("{}; the source's credentials must also cover the queue, which a "
                        "container's SAS does not",
                        internal::Message(status))};
  }

  template <typename Call>
  absl::Status Attempt(std::string_view operation, const Call& call) {
    absl::Status status = Connect();
    try {
      if (status.ok()) call(*client_);
    } catch (const core::RequestFailedException& failure) {
      status = Explain(failure);
    } catch (...) {
      status = CaughtStatus(secrets_);
    }
    return internal::Annotate(status, fmt::format("{} {}", operation, url_));
  }

  // After a request fails, those not yet begun share its fate and do not each wait for a timeout.
  template <typename Call>
  std::vector<absl::Status> ForEach(std::string_view operation,
                                    std::span<const std::string> receipts, const Call& call) {
    std::mutex failure_mutex;
    absl::Status failure;
    const auto attempt = [&](const std::string& receipt) {
      const PopReceipts::Delivery newest = receipts_.Newest(receipt);
      if (newest.pop_receipt.empty()) return absl::AbortedError("the receipt is not this queue's");
      if (const std::scoped_lock lock(failure_mutex); !failure.ok()) return failure;
      absl::Status status =
          Attempt(operation, [&](const QueueClient& client) { call(client, receipt, newest); });
      const std::scoped_lock lock(failure_mutex);
      if (!absl::IsAborted(status)) failure.Update(status);
      return status;
    };
    std::vector<absl::Status> statuses(receipts.size());
    {
      ThreadPool pool(kQueueRequestsAtOnce);
      for (size_t i = 0; i < receipts.size(); ++i) {
        pool.Post(0, [&, i] { statuses[i] = attempt(receipts[i]); });
      }
    }
    return statuses;
  }

  const std::string url_;
  const AzureOptions access_;
  std::vector<std::string> secrets_;
  const std::shared_ptr<Clock> clock_ = NewSystemClock();
  PopReceipts receipts_;
  std::mutex mutex_;
  // Set once, under `mutex_`.
  std::unique_ptr<QueueClient> client_;
};

std::string WithoutLastSlashes(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  return url;
}

// Where requests go.
absl::StatusOr<std::string> ResolveQueueUrl(const QueueOptions& queue) {
  std::string url = WithoutLastSlashes(queue.url);
  const std::string name = url.substr(url.rfind('/') + 1);
  if (!internal::IsPlainHttpUrl(url) || std::ranges::count(url, '/') < 3 ||
      !internal::IsName(name, "-")) {
    return absl::InvalidArgumentError(
        "the queue of an Azure source has the form https://ACCOUNT.queue.core.windows.net/NAME, "
        "with no SAS or other query");
  }
  if (queue.endpoint.empty()) return url;
  if (!internal::IsPlainHttpUrl(queue.endpoint)) {
    return absl::InvalidArgumentError(
        "a queue's endpoint starts with http:// or https://, and has no credentials or query");
  }
  return WithoutLastSlashes(queue.endpoint) + '/' + name;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Queue>> OpenQueueForSource(const QueueOptions& queue,
                                                          const SourceOptions& source) {
  PARTINGEST_ASSIGN_OR_RETURN(AzureOptions access, ParseOptions(source.url, source.options));
  return NewAzureQueue(queue, std::move(access));
}

}  // namespace azure

absl::StatusOr<std::shared_ptr<Queue>> NewAzureQueue(const QueueOptions& queue,
                                                     AzureOptions access) {
  PARTINGEST_ASSIGN_OR_RETURN(std::string url, azure::ResolveQueueUrl(queue));
  constexpr internal::StoreSettings kAccess("Azure");
  PARTINGEST_RETURN_IF_ERROR(kAccess.CheckTimeout("connect_timeout", access.connect_timeout));
  PARTINGEST_RETURN_IF_ERROR(kAccess.CheckTimeout("stall_timeout", access.stall_timeout));
  // A container may be public, but no queue is.
  access.anonymous = false;
  PARTINGEST_ASSIGN_OR_RETURN(access, azure::ResolveAccount(std::move(access)));
  return std::make_shared<azure::StorageQueue>(std::move(url), std::move(access));
}

}  // namespace partingest
