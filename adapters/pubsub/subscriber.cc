#include "subscriber.h"

#include <google/cloud/grpc_error_delegate.h>
#include <google/pubsub/v1/pubsub.grpc.pb.h>
#include <grpcpp/grpcpp.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "access_tokens.h"
#include "base/status.h"
#include "common/certificates.h"

namespace partingest::pubsub {
namespace {

namespace api = ::google::pubsub::v1;

using Receipts = std::span<const std::string>;
using Statuses = std::vector<absl::Status>;

// One message may have 10 MB, which is above gRPC's own limit.
constexpr int kLargestAnswer = 32 << 20;
// How often a wait for a connection looks for a stop.
constexpr absl::Duration kConnectingTick = absl::Milliseconds(100);

int Milliseconds(absl::Duration duration) {
  return static_cast<int>(absl::ToInt64Milliseconds(duration));
}

// gRPC takes the authorities as one text. Without any, it uses those that it was built with.
absl::StatusOr<std::string> TrustedAuthorities() {
  const internal::Certificates trusted = internal::HostCertificates();
  std::string authorities;
  const auto add = [&](const std::filesystem::path& path) {
    const std::ifstream file(path);
    std::ostringstream text;
    if (text << file.rdbuf()) authorities += text.str() + '\n';
  };
  add(trusted.file);
  if (!trusted.file.empty() && authorities.empty()) {
    return absl::UnauthenticatedError("cannot read the certificate authorities in " + trusted.file +
                                      "; set SSL_CERT_FILE to a file of PEM certificates");
  }
  for (const auto folder : absl::StrSplit(trusted.folder, ':', absl::SkipEmpty())) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(std::string(folder), error), end;
         !error && entry != end; entry.increment(error)) {
      if (entry->path().extension() == ".0") add(entry->path());
    }
  }
  return authorities;
}

absl::Status StatusOfCall(const grpc::Status& result) {
  using Code = absl::StatusCode;
  const std::string text = result.error_message();
  switch (const auto code = static_cast<Code>(result.error_code())) {
    case Code::kOk:
    case Code::kFailedPrecondition:
    case Code::kInvalidArgument:
    case Code::kNotFound:
    case Code::kPermissionDenied:
    case Code::kResourceExhausted:
    case Code::kUnauthenticated:
    case Code::kUnimplemented:
      return {code, text};
    default:
      return internal::CertificateFailure(text).value_or(absl::UnavailableError(text));
  }
}

// A subscription with exactly-once delivery fails the request, and names the receipts that are to
// blame. The others have taken effect.
absl::StatusOr<Statuses> StatusesOfReceipts(const grpc::Status& result, Receipts receipts) {
  const google::cloud::ErrorInfo details =
      google::cloud::MakeStatusFromRpcError(result).error_info();
  if (details.reason() == "EXACTLY_ONCE_ACKID_FAILURE") {
    Statuses statuses(receipts.size());
    for (size_t i = 0; i < receipts.size(); ++i) {
      const auto blamed = details.metadata().find(receipts[i]);
      if (blamed == details.metadata().end()) continue;
      statuses[i] = blamed->second.starts_with("TRANSIENT") ? absl::UnavailableError(blamed->second)
                                                            : absl::AbortedError(blamed->second);
    }
    return statuses;
  }
  // All that a sender can get wrong here is a receipt, and that must not pass for a wrong setting.
  const absl::Status status = StatusOfCall(result);
  if (absl::IsInvalidArgument(status)) {
    return Statuses(receipts.size(), absl::AbortedError(status.message()));
  }
  PARTINGEST_RETURN_IF_ERROR(status);
  return Statuses(receipts.size());
}

QueueMessage MessageOf(const api::ReceivedMessage& given) {
  const api::PubsubMessage& message = given.message();
  return {.id = message.message_id(),
          .receipt = given.ack_id(),
          .body = message.data(),
          .receive_count = given.delivery_attempt(),
          .attributes = {message.attributes().begin(), message.attributes().end()}};
}

class GrpcSubscriber final : public Subscriber {
 public:
  // `tokens` is empty for an emulator.
  GrpcSubscriber(PubSubOptions options, std::shared_ptr<grpc::Channel> channel, AccessTokens tokens)
      : options_(std::move(options)),
        channel_(std::move(channel)),
        stub_(api::Subscriber::NewStub(channel_)),
        tokens_(std::move(tokens)) {}

  absl::StatusOr<std::vector<QueueMessage>> Pull(int max_messages, absl::Duration wait,
                                                 const std::stop_token& stop) override {
    std::vector<QueueMessage> messages;
    grpc::ClientContext context;
    PARTINGEST_RETURN_IF_ERROR(Prepare(context, wait, stop));
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    api::PullRequest request;
    request.set_subscription(options_.subscription);
    request.set_max_messages(max_messages);
    api::PullResponse response;
    const grpc::Status result = stub_->Pull(&context, request, &response);
    // A request has no field for its wait, so an empty poll usually ends at its deadline.
    const bool nothing_came = result.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED &&
                              channel_->GetState(false) == GRPC_CHANNEL_READY;
    if (!nothing_came && !stop.stop_requested()) PARTINGEST_RETURN_IF_ERROR(StatusOfCall(result));
    for (const api::ReceivedMessage& given : response.received_messages()) {
      messages.push_back(MessageOf(given));
    }
    return messages;
  }

  absl::StatusOr<Statuses> Acknowledge(Receipts receipts) override {
    return Send(&api::Subscriber::Stub::Acknowledge, api::AcknowledgeRequest(), receipts);
  }

  absl::StatusOr<Statuses> ModifyAckDeadline(Receipts receipts, absl::Duration deadline) override {
    api::ModifyAckDeadlineRequest request;
    request.set_ack_deadline_seconds(
        static_cast<int>(absl::ToInt64Seconds(absl::Ceil(deadline, absl::Seconds(1)))));
    return Send(&api::Subscriber::Stub::ModifyAckDeadline, std::move(request), receipts);
  }

 private:
  // Connects first, so that a slow handshake does not use up a short poll. If connecting fails, the
  // call that follows says why.
  absl::Status Prepare(grpc::ClientContext& context, absl::Duration timeout,
                       const std::stop_token& stop) const {
    if (tokens_) {
      PARTINGEST_ASSIGN_OR_RETURN(const std::string token, tokens_());
      context.AddMetadata("authorization", "Bearer " + token);
    }
    context.AddMetadata("x-goog-request-params", "subscription=" + options_.subscription);
    const absl::Time give_up = absl::Now() + options_.stall_timeout;
    while (!stop.stop_requested()) {
      const grpc_connectivity_state state = channel_->GetState(/*try_to_connect=*/true);
      if (state != GRPC_CHANNEL_IDLE && state != GRPC_CHANNEL_CONNECTING) break;
      if (absl::Now() > give_up)
        return absl::UnavailableError("no connection within stall_timeout");
      channel_->WaitForStateChange(state, absl::ToChronoTime(absl::Now() + kConnectingTick));
    }
    context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    return absl::OkStatus();
  }

  template <typename Method, typename Request>
  absl::StatusOr<Statuses> Send(Method method, Request request, Receipts receipts) const {
    request.set_subscription(options_.subscription);
    for (const std::string& receipt : receipts) request.add_ack_ids(receipt);
    grpc::ClientContext context;
    PARTINGEST_RETURN_IF_ERROR(Prepare(context, options_.stall_timeout, {}));
    google::protobuf::Empty response;
    return StatusesOfReceipts((*stub_.*method)(&context, request, &response), receipts);
  }

  const PubSubOptions options_;
  const std::shared_ptr<grpc::Channel> channel_;
  const std::unique_ptr<api::Subscriber::Stub> stub_;
  const AccessTokens tokens_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Subscriber>> Subscriber::Open(const PubSubOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestAnswer);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, Milliseconds(absl::Seconds(10)));
  // Or every poll of a connection that has died silently would pass for an empty one.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, Milliseconds(absl::Minutes(1)));
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, Milliseconds(options.stall_timeout));
  std::shared_ptr<grpc::ChannelCredentials> security = grpc::InsecureChannelCredentials();
  AccessTokens tokens;
  if (options.endpoint.starts_with("https://")) {
    grpc::SslCredentialsOptions tls;
    PARTINGEST_ASSIGN_OR_RETURN(tls.pem_root_certs, TrustedAuthorities());
    PARTINGEST_ASSIGN_OR_RETURN(tokens, OpenAccessTokens(options));
    security = grpc::SslCredentials(tls);
  } else {
    // gRPC would use https_proxy for it too.
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  const std::string host = options.endpoint.substr(options.endpoint.find("://") + 3);
  return std::make_unique<GrpcSubscriber>(
      options, grpc::CreateCustomChannel("dns:///" + host, security, arguments), std::move(tokens));
}

}  // namespace partingest::pubsub
