#include "connection.h"

#include <aws/s3/S3Client.h>

#include <utility>

#include "session.h"

namespace partingest::s3 {
namespace {

class OwnConnection final : public Connection {
 public:
  explicit OwnConnection(const Access& options) : sdk_(new Sdk(options)) {}

  absl::Status Authenticate() override { return sdk_->session.Authenticate(); }
  const Aws::S3::S3Client& client() const override { return sdk_->client; }
  absl::Status Explain(const Failure& failure) override { return sdk_->session.Explain(failure); }

 private:
  struct Sdk {
    explicit Sdk(const Access& options)
        : session(options), client(session.credentials(), nullptr, session.config()) {}

    Session session;
    Aws::S3::S3Client client;
  };

  std::unique_ptr<Sdk, DeleteUnlessExiting> sdk_;
};

class BorrowedConnection final : public Connection {
 public:
  explicit BorrowedConnection(std::shared_ptr<Aws::S3::S3Client> client)
      : client_(std::move(client)) {}

  absl::Status Authenticate() override { return absl::OkStatus(); }
  const Aws::S3::S3Client& client() const override { return *client_; }
  absl::Status Explain(const Failure& failure) override { return ToStatus(failure, {}); }

 private:
  std::shared_ptr<Aws::S3::S3Client> client_;
};

}  // namespace

std::unique_ptr<Connection> Connection::Open(const Access& options) {
  return std::make_unique<OwnConnection>(options);
}

std::unique_ptr<Connection> Connection::Borrow(std::shared_ptr<Aws::S3::S3Client> client) {
  return std::make_unique<BorrowedConnection>(std::move(client));
}

}  // namespace partingest::s3
