#include "azure_options.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/percent_decode.h"
#include "base/status.h"
#include "common/store_options.h"
#include "fmt/format.h"

namespace partingest::azure {
namespace {

using internal::Variable;

constexpr internal::StoreSettings kSettings("Azure");

absl::Status BadUrl() {
  return absl::InvalidArgumentError(
      "an Azure URL has the form az://container/folder/, with the account in the option "
      "\"account\"; a container's name holds letters, digits and '-'");
}

// A '$' begins the names of the service's own containers, such as $logs.
bool IsName(std::string_view text) { return internal::IsName(text, "-$"); }

bool IsBase64(const std::string& text) {
  std::string bytes;
  return text.size() % 4 == 0 && absl::Base64Unescape(text, &bytes);
}

// The value after `start`, such as "sig=", in a connection string or a query.
std::string FieldOf(std::string_view text, std::string_view start) {
  const size_t at = text.find(start);
  if (at == text.npos) return "";
  text.remove_prefix(at + start.size());
  return std::string(text.substr(0, text.find_first_of(";&")));
}

auto CountCredentials(const AzureOptions& options) {
  return std::ranges::count(std::array{options.anonymous, !options.connection_string.empty(),
                                       !options.account_key.empty(), !options.sas_token.empty()},
                            true);
}

void TakeCredentialsFromEnvironment(AzureOptions& options) {
  // The variable's string could be for another account than the one that was named.
  if (options.account.empty() && options.endpoint.empty()) {
    options.connection_string = Variable("AZURE_STORAGE_CONNECTION_STRING");
    if (!options.connection_string.empty()) return;
  }
  options.account_key = Variable("AZURE_STORAGE_KEY");
  if (options.account_key.empty()) options.sas_token = Variable("AZURE_STORAGE_SAS_TOKEN");
}

absl::Status CheckConnectionString(const AzureOptions& options) {
  const std::string& text = options.connection_string;
  if (!options.account.empty() || !options.endpoint.empty()) {
    return kSettings.Bad("connection_string", "cannot go with account or endpoint");
  }
  if (FieldOf(text, "AccountName=").empty() && FieldOf(text, "BlobEndpoint=").empty()) {
    return kSettings.Bad("connection_string", "want AccountName or BlobEndpoint in it");
  }
  if (IsBase64(FieldOf(text, "AccountKey="))) return absl::OkStatus();
  return kSettings.Bad("connection_string", "its AccountKey is not Base64");
}

absl::Status ResolveEndpoint(AzureOptions& options) {
  if (options.account.empty()) options.account = Variable("AZURE_STORAGE_ACCOUNT");
  if (options.account.empty() && (options.endpoint.empty() || !options.account_key.empty())) {
    return kSettings.Bad("account", "is required, unless AZURE_STORAGE_ACCOUNT is set");
  }
  if (!IsName(options.account)) return kSettings.Bad("account", "want a storage account's name");
  if (options.endpoint.empty()) {
    options.endpoint = fmt::format("https://{}.blob.core.windows.net", options.account);
  }
  return kSettings.ResolveEndpoint("endpoint", options.endpoint);
}

}  // namespace

absl::StatusOr<AzureOptions> ParseOptions(std::string_view url, const AdapterOptions& settings) {
  const std::optional<BucketUrl> place = SplitBucketUrl(url, "az");
  if (!place) return BadUrl();
  if (internal::IsSignedUrl(url)) {
    return kSettings.Bad("sas_token", "a SAS goes here, and not in the URL");
  }
  AzureOptions options{.container = place->bucket, .root = place->root};
  PARTINGEST_RETURN_IF_ERROR(
      kSettings.Parse(settings, {
                                    {"account", &options.account},
                                    {"account_key", &options.account_key},
                                    {"anonymous", &options.anonymous},
                                    {"connect_timeout", &options.connect_timeout},
                                    {"connection_string", &options.connection_string},
                                    {"endpoint", &options.endpoint},
                                    {"sas_token", &options.sas_token},
                                    {"stall_timeout", &options.stall_timeout},
                                }));
  return options;
}

absl::StatusOr<AzureOptions> Resolve(AzureOptions options) {
  if (options.container.empty() || !IsName(options.container)) return BadUrl();
  options.root = AsFolder(std::move(options.root));
  PARTINGEST_RETURN_IF_ERROR(kSettings.CheckTimeout("connect_timeout", options.connect_timeout));
  PARTINGEST_RETURN_IF_ERROR(kSettings.CheckTimeout("stall_timeout", options.stall_timeout));
  return options;
}

absl::StatusOr<AzureOptions> ResolveAccount(AzureOptions options) {
  if (CountCredentials(options) > 1) {
    return absl::InvalidArgumentError(
        "give only one of the Azure options account_key, anonymous, connection_string and "
        "sas_token");
  }
  if (CountCredentials(options) == 0) TakeCredentialsFromEnvironment(options);
  if (!options.connection_string.empty()) {
    PARTINGEST_RETURN_IF_ERROR(CheckConnectionString(options));
    return options;
  }
  PARTINGEST_RETURN_IF_ERROR(ResolveEndpoint(options));
  if (!IsBase64(options.account_key)) return kSettings.Bad("account_key", "is not Base64");
  std::string& sas = options.sas_token;
  if (!sas.empty() && (FieldOf(sas, "sig=").empty() || sas.find("://") != sas.npos ||
                       sas.find_first_of(" \t\r\n") != sas.npos)) {
    return kSettings.Bad("sas_token",
                         "want only the query of a SAS URL, such as \"sv=...&sig=...\"");
  }
  if (sas.starts_with('?')) sas.erase(0, 1);
  return options;
}

std::vector<std::string> SecretsIn(std::string_view text) {
  const std::string signature = FieldOf(text, "sig=");
  return {FieldOf(text, "AccountKey="), signature, internal::PercentDecode(signature)};
}

}  // namespace partingest::azure
