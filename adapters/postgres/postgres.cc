#include "partingest/postgres.h"

#include <utility>

#include "adapters.h"
#include "base/status.h"

namespace partingest {
namespace {

absl::StatusOr<postgres::Address> CheckedAddress(const std::string& url,
                                                 const PostgresOptions& options) {
  if (options.stall_timeout <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("PostgresOptions::stall_timeout must be positive");
  }
  return postgres::Address::Parse(url);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Ledger>> NewPostgresLedger(const std::string& url,
                                                          const PostgresOptions& options) {
  auto address = CheckedAddress(url, options);
  if (!address.ok()) return internal::Annotate(address.status(), "ledger.url");
  return postgres::NewLedger(*std::move(address), options);
}

absl::StatusOr<std::shared_ptr<Sink>> NewPostgresSink(const std::string& url,
                                                      const PostgresOptions& options) {
  auto address = CheckedAddress(url, options);
  if (!address.ok()) return internal::Annotate(address.status(), "sink.url");
  return postgres::NewSink(*std::move(address), options);
}

void RegisterPostgres(Registry& registry, const PostgresOptions& options) {
  for (const char* scheme : {"postgresql", "postgres"}) {
    registry.SetSchemeRules(scheme, {.holds_ledger = true});
    registry.AddLedger(scheme, [options](const LedgerOptions& ledger) {
      return NewPostgresLedger(ledger.url, options);
    });
    registry.AddSink(
        scheme,
        [options](const SinkOptions& sink,
                  const Registry& /*registry*/) -> absl::StatusOr<std::shared_ptr<Sink>> {
          if (!sink.options.empty()) {
            return absl::InvalidArgumentError(
                "sink.options: PostgreSQL takes none; put libpq's settings in the URL");
          }
          return NewPostgresSink(sink.url, options);
        });
  }
}

}  // namespace partingest
