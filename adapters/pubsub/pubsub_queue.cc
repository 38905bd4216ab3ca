#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "common/store_options.h"
#include "fmt/format.h"
#include "partingest/pubsub.h"
#include "subscriber.h"

namespace partingest {
namespace pubsub {
namespace {

// The most that the service gives at once. As many receipts also fit in one request.
constexpr int kBatch = 1000;
constexpr absl::Duration kLongestVisibility = absl::Minutes(10);
// The service needs time to find messages, and Google advises against asking it not to wait.
constexpr absl::Duration kShortestPoll = absl::Seconds(1);
constexpr absl::Duration kLongestPoll = absl::Minutes(1);

absl::Status CheckVisibility(absl::Duration visibility) {
  if (visibility <= kLongestVisibility) return absl::OkStatus();
  return absl::InvalidArgumentError("the visibility of Pub/Sub's messages must be at most 10m");
}

class PubSubQueue final : public Queue {
 public:
  explicit PubSubQueue(PubSubOptions options) : options_(std::move(options)) {}

  absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) override {
    absl::StatusOr<std::vector<QueueMessage>> messages = PullAndHide(request);
    PARTINGEST_RETURN_IF_ERROR(Label("receive from", messages.status()));
    return messages;
  }

  std::vector<absl::Status> Delete(std::span<const std::string> receipts) override {
    return InBatches("delete from", receipts, [](Subscriber& subscriber, auto batch) {
      return subscriber.Acknowledge(batch);
    });
  }

  std::vector<absl::Status> Extend(std::span<const std::string> receipts,
                                   absl::Duration visibility) override {
    if (const absl::Status checked = CheckVisibility(visibility); !checked.ok()) {
      return {receipts.size(), checked};
    }
    return InBatches("change visibility in", receipts, [&](Subscriber& subscriber, auto batch) {
      return subscriber.ModifyAckDeadline(batch, visibility);
    });
  }

 private:
  absl::Status Label(std::string_view operation, const absl::Status& status) const {
    return internal::Annotate(status, fmt::format("{} {}", operation, options_.subscription));
  }

  absl::StatusOr<Subscriber*> Connect() {
    const std::scoped_lock lock(mutex_);
    if (subscriber_ == nullptr) {
      PARTINGEST_ASSIGN_OR_RETURN(subscriber_, Subscriber::Open(options_));
    }
    return subscriber_.get();
  }

  absl::StatusOr<std::vector<QueueMessage>> PullAndHide(const ReceiveRequest& request) {
    PARTINGEST_RETURN_IF_ERROR(CheckVisibility(request.visibility));
    if (request.stop.stop_requested()) return std::vector<QueueMessage>();
    PARTINGEST_ASSIGN_OR_RETURN(Subscriber* const subscriber, Connect());
    PARTINGEST_ASSIGN_OR_RETURN(
        std::vector<QueueMessage> messages,
        subscriber->Pull(std::min(request.max_messages, kBatch),
                         std::clamp(request.wait, kShortestPoll, kLongestPoll), request.stop));
    if (messages.empty()) return messages;
    std::vector<std::string> receipts;
    receipts.reserve(messages.size());
    for (const QueueMessage& message : messages) receipts.push_back(message.receipt);
    // A message whose own receipt is refused only comes again sooner.
    PARTINGEST_RETURN_IF_ERROR(
        subscriber->ModifyAckDeadline(receipts, request.visibility).status());
    return messages;
  }

  // After a request fails, the rest share its fate and do not each wait for a timeout.
  template <typename Send>
  std::vector<absl::Status> InBatches(std::string_view operation,
                                      std::span<const std::string> receipts, const Send& send) {
    std::vector<absl::Status> statuses;
    const auto send_next = [&]() -> absl::Status {
      const std::span<const std::string> rest = receipts.subspan(statuses.size());
      PARTINGEST_ASSIGN_OR_RETURN(Subscriber* const subscriber, Connect());
      PARTINGEST_ASSIGN_OR_RETURN(
          const std::vector<absl::Status> entries,
          send(*subscriber, rest.first(std::min<size_t>(rest.size(), kBatch))));
      statuses.insert(statuses.end(), entries.begin(), entries.end());
      return absl::OkStatus();
    };
    while (statuses.size() < receipts.size()) {
      if (const absl::Status sent = send_next(); !sent.ok()) statuses.resize(receipts.size(), sent);
    }
    for (absl::Status& status : statuses) status = Label(operation, status);
    return statuses;
  }

  const PubSubOptions options_;
  std::mutex mutex_;
  std::unique_ptr<Subscriber> subscriber_;
};

bool IsSubscription(const std::string& name) {
  const std::vector<std::string> parts = absl::StrSplit(name, '/');
  // A project's id may start with its domain and a colon.
  return parts.size() == 4 && parts[0] == "projects" && parts[2] == "subscriptions" &&
         !parts[1].empty() && !parts[3].empty() && internal::IsName(name, "/-._~+%:");
}

std::string DefaultEndpoint() {
  const std::string emulator = internal::Variable("PUBSUB_EMULATOR_HOST");
  return emulator.empty() ? "https://pubsub.googleapis.com" : "http://" + emulator;
}

}  // namespace
}  // namespace pubsub

absl::StatusOr<std::shared_ptr<Queue>> NewPubSubQueue(PubSubOptions options) {
  if (!pubsub::IsSubscription(options.subscription)) {
    return absl::InvalidArgumentError(
        "the queue of a GCS source is a Pub/Sub subscription, of the form "
        "projects/PROJECT/subscriptions/NAME");
  }
  std::string& endpoint = options.endpoint;
  if (endpoint.empty()) endpoint = pubsub::DefaultEndpoint();
  while (endpoint.ends_with('/')) endpoint.pop_back();
  if (!internal::IsPlainHttpUrl(endpoint) || std::ranges::count(endpoint, '/') != 2) {
    return absl::InvalidArgumentError(
        "Pub/Sub's endpoint has the form https://HOST or http://HOST:PORT, and "
        "PUBSUB_EMULATOR_HOST the form HOST:PORT");
  }
  PARTINGEST_RETURN_IF_ERROR(
      internal::StoreSettings("Pub/Sub").CheckTimeout("stall_timeout", options.stall_timeout));
  return std::make_shared<pubsub::PubSubQueue>(std::move(options));
}

}  // namespace partingest
