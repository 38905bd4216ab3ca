#include <aws/core/platform/Environment.h>
#include <aws/sqs/SQSClient.h>
#include <aws/sqs/model/ChangeMessageVisibilityBatchRequest.h>
#include <aws/sqs/model/DeleteMessageBatchRequest.h>
#include <aws/sqs/model/ReceiveMessageRequest.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "common/store_options.h"
#include "fmt/format.h"
#include "partingest/sqs.h"
#include "s3_options.h"
#include "session.h"

namespace partingest {
namespace s3 {
namespace {

namespace sqs = Aws::SQS::Model;

constexpr int kSqsBatch = 10;

using Receipts = std::span<const std::string>;
using Statuses = std::vector<absl::Status>;

int WholeSeconds(absl::Duration duration) {
  return static_cast<int>(absl::ToInt64Seconds(absl::Ceil(duration, absl::Seconds(1))));
}

// "https://host:port", or empty if the URL has no path after that.
std::string OriginOf(const std::string& url) {
  const size_t scheme = url.find("://");
  const size_t path = scheme == url.npos ? url.npos : url.find('/', scheme + 3);
  return path == url.npos ? "" : url.substr(0, path);
}

Aws::SQS::SQSClientConfiguration ConfigureQueue(const Session& session, const SqsOptions& options) {
  Aws::SQS::SQSClientConfiguration config = session.config();
  Aws::String& endpoint = config.endpointOverride;
  endpoint = options.endpoint;
  for (const char* const name : {"AWS_ENDPOINT_URL_SQS", "AWS_ENDPOINT_URL"}) {
    if (endpoint.empty()) endpoint = Aws::Environment::GetEnv(name);
  }
  // For a queue of AWS's own, the SDK's choice respects the settings for FIPS and IPv6.
  const bool usual = options.url.starts_with("https://sqs.") && !RegionInUrl(options.url).empty();
  if (endpoint.empty() && !usual) endpoint = OriginOf(options.url);
  config.allowSystemProxy = !endpoint.starts_with("http://");
  // No byte moves during a long poll.
  config.requestTimeoutMs += 1000 * WholeSeconds(options.longest_poll);
  return config;
}

QueueMessage MessageOf(const sqs::Message& given) {
  QueueMessage message{
      .id = given.GetMessageId(), .receipt = given.GetReceiptHandle(), .body = given.GetBody()};
  const auto& attributes = given.GetAttributes();
  const auto count = attributes.find(sqs::MessageSystemAttributeName::ApproximateReceiveCount);
  if (count == attributes.end() || !absl::SimpleAtoi(count->second, &message.receive_count)) {
    message.receive_count = 0;
  }
  return message;
}

// A batch is answered with 200 whatever became of its entries, whose ids are their places.
template <typename Result>
Statuses StatusesOfEntries(const Result& result, size_t count) {
  Statuses statuses(count, absl::UnavailableError("the answer leaves out a message"));
  const auto set = [&](const Aws::String& id, const absl::Status& status) {
    if (size_t place = 0; absl::SimpleAtoi(id, &place) && place < count) statuses[place] = status;
  };
  for (const auto& entry : result.GetSuccessful()) set(entry.GetId(), absl::OkStatus());
  for (const sqs::BatchResultErrorEntry& entry : result.GetFailed()) {
    // All that a sender can get wrong in one entry is a receipt that has lapsed.
    set(entry.GetId(),
        {entry.GetSenderFault() ? absl::StatusCode::kAborted : absl::StatusCode::kUnavailable,
         entry.GetCode()});
  }
  return statuses;
}

class SqsQueue final : public Queue {
 public:
  SqsQueue(SqsOptions options, Access access)
      : options_(std::move(options)), access_(std::move(access)) {}

  absl::StatusOr<std::vector<QueueMessage>> Receive(const ReceiveRequest& request) override {
    std::vector<QueueMessage> messages;
    if (request.stop.stop_requested()) return messages;
    const absl::Status status = Attempt(
        [&](const Aws::SQS::SQSClient& client) {
          sqs::ReceiveMessageRequest call;
          call.SetQueueUrl(options_.url);
          call.SetMaxNumberOfMessages(std::min(request.max_messages, kSqsBatch));
          call.SetWaitTimeSeconds(
              WholeSeconds(std::clamp(request.wait, absl::ZeroDuration(), options_.longest_poll)));
          call.SetVisibilityTimeout(WholeSeconds(request.visibility));
          call.AddMessageSystemAttributeNames(
              sqs::MessageSystemAttributeName::ApproximateReceiveCount);
          return client.ReceiveMessage(call);
        },
        [&](const sqs::ReceiveMessageResult& result) {
          for (const sqs::Message& given : result.GetMessages()) {
            messages.push_back(MessageOf(given));
          }
        });
    PARTINGEST_RETURN_IF_ERROR(internal::Annotate(status, "receive from " + options_.url));
    return messages;
  }

  Statuses Delete(Receipts receipts) override {
    return InBatches("delete from", receipts, [&](const auto& client, Receipts batch) {
      sqs::DeleteMessageBatchRequest call;
      call.SetQueueUrl(options_.url);
      for (size_t i = 0; i < batch.size(); ++i) {
        call.AddEntries(sqs::DeleteMessageBatchRequestEntry()
                            .WithId(std::to_string(i))
                            .WithReceiptHandle(batch[i]));
      }
      return client.DeleteMessageBatch(call);
    });
  }

  Statuses Extend(Receipts receipts, absl::Duration visibility) override {
    return InBatches("change visibility in", receipts, [&](const auto& client, Receipts batch) {
      sqs::ChangeMessageVisibilityBatchRequest call;
      call.SetQueueUrl(options_.url);
      for (size_t i = 0; i < batch.size(); ++i) {
        call.AddEntries(sqs::ChangeMessageVisibilityBatchRequestEntry()
                            .WithId(std::to_string(i))
                            .WithReceiptHandle(batch[i])
                            .WithVisibilityTimeout(WholeSeconds(visibility)));
      }
      return client.ChangeMessageVisibilityBatch(call);
    });
  }

 private:
  struct Sdk {
    Sdk(const SqsOptions& options, const Access& access)
        : session(access),
          client(session.credentials(), nullptr, ConfigureQueue(session, options)) {}

    Session session;
    Aws::SQS::SQSClient client;
  };

  Sdk& Connect() {
    const std::scoped_lock lock(mutex_);
    if (sdk_ == nullptr) sdk_.reset(new Sdk(options_, access_));
    return *sdk_;
  }

  // Makes one request with `send`, and gives its result to `take`.
  template <typename Send, typename Take>
  absl::Status Attempt(const Send& send, const Take& take) {
    try {
      Sdk& sdk = Connect();
      PARTINGEST_RETURN_IF_ERROR(sdk.session.Authenticate());
      const auto outcome = send(sdk.client);
      if (!outcome.IsSuccess()) return sdk.session.Explain(Failure::From(outcome.GetError()));
      take(outcome.GetResult());
      return absl::OkStatus();
    } catch (const std::exception& exception) {
      return absl::InternalError(exception.what());
    }
  }

  // After a request fails, the rest share its fate and do not each wait for a timeout.
  template <typename Send>
  Statuses InBatches(std::string_view operation, Receipts receipts, const Send& send) {
    Statuses statuses;
    while (statuses.size() < receipts.size()) {
      const Receipts rest = receipts.subspan(statuses.size());
      const Receipts batch = rest.first(std::min<size_t>(rest.size(), kSqsBatch));
      const absl::Status status =
          Attempt([&](const Aws::SQS::SQSClient& client) { return send(client, batch); },
                  [&](const auto& result) {
                    const Statuses entries = StatusesOfEntries(result, batch.size());
                    statuses.insert(statuses.end(), entries.begin(), entries.end());
                  });
      if (!status.ok()) statuses.resize(receipts.size(), status);
    }
    const std::string context = fmt::format("{} {}", operation, options_.url);
    for (absl::Status& status : statuses) status = internal::Annotate(status, context);
    return statuses;
  }

  const SqsOptions options_;
  const Access access_;
  std::mutex mutex_;
  std::unique_ptr<Sdk, DeleteUnlessExiting> sdk_;
};

absl::Status CheckQueueOptions(const SqsOptions& options) {
  if (!internal::IsPlainHttpUrl(options.url) || OriginOf(options.url).empty()) {
    return absl::InvalidArgumentError(
        "a queue's URL has the form https://sqs.REGION.amazonaws.com/ACCOUNT/NAME, with no "
        "credentials or query");
  }
  if (!options.endpoint.empty() && !internal::IsPlainHttpUrl(options.endpoint)) {
    return absl::InvalidArgumentError(
        "a queue's endpoint starts with http:// or https://, and has no credentials or query");
  }
  if (options.longest_poll < absl::Seconds(1) || options.longest_poll > absl::Seconds(20)) {
    return absl::InvalidArgumentError("a queue's longest poll must be between 1s and 20s");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Queue>> NewQueue(SqsOptions options, Access access) {
  PARTINGEST_RETURN_IF_ERROR(CheckQueueOptions(options));
  if (std::string region = RegionInUrl(options.url); !region.empty()) {
    access.region = std::move(region);
  }
  // A bucket may be public, but the queue of its events is the reader's own.
  access.anonymous = false;
  PARTINGEST_ASSIGN_OR_RETURN(access, ResolveAccess(std::move(access)));
  return std::make_shared<SqsQueue>(std::move(options), std::move(access));
}

}  // namespace
}  // namespace s3

absl::StatusOr<std::shared_ptr<Queue>> NewSqsQueue(SqsOptions options, S3Options access) {
  return s3::NewQueue(std::move(options), {std::move(access)});
}

absl::StatusOr<std::shared_ptr<Queue>> NewSqsQueueForSource(SqsOptions options,
                                                            const SourceOptions& source) {
  absl::StatusOr<s3::Access> access = s3::ParseOptions(source.url, source.options);
  PARTINGEST_RETURN_IF_ERROR(internal::Annotate(access.status(), "a queue needs a source in S3"));
  return s3::NewQueue(std::move(options), *std::move(access));
}

}  // namespace partingest
