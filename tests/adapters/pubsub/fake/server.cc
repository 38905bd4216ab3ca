#include "server.h"

#include <google/pubsub/v1/pubsub.grpc.pb.h>
#include <google/rpc/error_details.pb.h>
#include <google/rpc/status.pb.h>
#include <grpcpp/grpcpp.h>

#include <mutex>
#include <utility>

namespace partingest::testing {
namespace {

namespace api = ::google::pubsub::v1;

constexpr size_t kLargestRequest = 512'000;
constexpr int kLongestDeadlineSeconds = 600;

}  // namespace

class FakePubSub::Service final : public api::Subscriber::Service {
 public:
  explicit Service(bool exactly_once) : exactly_once_(exactly_once) {}

  // It waits until the client gives up, as the service may.
  grpc::Status Pull(grpc::ServerContext* context, const api::PullRequest* request,
                    api::PullResponse* response) override {
    if (grpc::Status refusal = Admit("Pull", *context, *request); !refusal.ok()) return refusal;
    while (response->received_messages().empty()) {
      if (context->IsCancelled()) return grpc::Status::CANCELLED;
      const auto taken = messages.Receive({.max_messages = request->max_messages(),
                                           .wait = absl::Milliseconds(20),
                                           .visibility = absl::Seconds(10)});
      if (!taken.ok()) return {grpc::StatusCode::INVALID_ARGUMENT, taken.status().ToString()};
      for (const QueueMessage& message : *taken) {
        api::ReceivedMessage& received = *response->add_received_messages();
        received.set_ack_id(message.receipt);
        received.set_delivery_attempt(message.receive_count);
        api::PubsubMessage& published = *received.mutable_message();
        published.set_message_id(message.id);
        published.set_data(message.body);
        published.mutable_attributes()->insert(message.attributes.begin(),
                                               message.attributes.end());
      }
    }
    return grpc::Status::OK;
  }

  grpc::Status Acknowledge(grpc::ServerContext* context, const api::AcknowledgeRequest* request,
                           google::protobuf::Empty* /*response*/) override {
    if (grpc::Status refusal = Admit("Acknowledge", *context, *request); !refusal.ok())
      return refusal;
    const std::vector<std::string> ids(request->ack_ids().begin(), request->ack_ids().end());
    return Outcome(ids, messages.Delete(ids));
  }

  grpc::Status ModifyAckDeadline(grpc::ServerContext* context,
                                 const api::ModifyAckDeadlineRequest* request,
                                 google::protobuf::Empty* /*response*/) override {
    if (grpc::Status refusal = Admit("ModifyAckDeadline", *context, *request); !refusal.ok())
      return refusal;
    const int seconds = request->ack_deadline_seconds();
    if (seconds < 0 || seconds > kLongestDeadlineSeconds) {
      return {grpc::StatusCode::INVALID_ARGUMENT, "the deadline is out of range"};
    }
    const std::vector<std::string> ids(request->ack_ids().begin(), request->ack_ids().end());
    return Outcome(ids, messages.Extend(ids, absl::Seconds(seconds)));
  }

  MemoryQueue messages{NewSystemClock(), {.batch_size = 1000}};
  std::mutex mutex;
  std::vector<Request> requests;
  absl::Status next_failure;
  std::unique_ptr<grpc::Server> server;

 private:
  template <typename Call>
  grpc::Status Admit(const char* method, const grpc::ServerContext& context, const Call& call) {
    const std::scoped_lock lock(mutex);
    requests.push_back({.method = method});
    for (const auto& [name, value] : context.client_metadata()) {
      if (name == "authorization") requests.back().authorization.assign(value.data(), value.size());
    }
    if (const absl::Status failure = std::exchange(next_failure, {}); !failure.ok()) {
      return {static_cast<grpc::StatusCode>(failure.code()), std::string(failure.message())};
    }
    if (call.ByteSizeLong() > kLargestRequest) {
      return {grpc::StatusCode::INVALID_ARGUMENT, "the request is too large"};
    }
    if (call.subscription() == kSubscription) return grpc::Status::OK;
    return {grpc::StatusCode::NOT_FOUND, "there is no such subscription"};
  }

  grpc::Status Outcome(const std::vector<std::string>& ids,
                       const std::vector<absl::Status>& results) const {
    if (ids.empty()) return {grpc::StatusCode::INVALID_ARGUMENT, "there is no ack id"};
    google::rpc::ErrorInfo info;
    info.set_reason("EXACTLY_ONCE_ACKID_FAILURE");
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!results[i].ok()) (*info.mutable_metadata())[ids[i]] = "PERMANENT_FAILURE_INVALID_ACK_ID";
    }
    if (!exactly_once_ || info.metadata().empty()) return grpc::Status::OK;
    google::rpc::Status details;
    details.set_code(grpc::StatusCode::INVALID_ARGUMENT);
    details.add_details()->PackFrom(info);
    return {grpc::StatusCode::INVALID_ARGUMENT, "some ack ids are stale",
            details.SerializeAsString()};
  }

  const bool exactly_once_;
};

FakePubSub::FakePubSub(const FakePubSubOptions& options)
    : service_(std::make_unique<Service>(options.exactly_once)) {
  const bool secure = !options.certificate.empty();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({options.private_key, options.certificate});
  int port = 0;
  service_->server =
      grpc::ServerBuilder()
          .AddListeningPort(
              "127.0.0.1:0",
              secure ? grpc::SslServerCredentials(tls) : grpc::InsecureServerCredentials(), &port)
          .RegisterService(service_.get())
          .BuildAndStart();
  endpoint_ = (secure ? "https://127.0.0.1:" : "http://127.0.0.1:") + std::to_string(port);
}

FakePubSub::~FakePubSub() { service_->server->Shutdown(std::chrono::system_clock::now()); }

MemoryQueue& FakePubSub::messages() { return service_->messages; }

std::vector<FakePubSub::Request> FakePubSub::requests() {
  const std::scoped_lock lock(service_->mutex);
  return service_->requests;
}

void FakePubSub::FailNext(absl::Status status) {
  const std::scoped_lock lock(service_->mutex);
  service_->next_failure = std::move(status);
}

}  // namespace partingest::testing
