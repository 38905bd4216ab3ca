#include "identity.h"

#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/GeneralHTTPCredentialsProvider.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/config/AWSConfigFileProfileConfigLoader.h>

#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "common/store_options.h"
#include "fmt/format.h"

namespace partingest::s3 {
namespace {

namespace auth = Aws::Auth;
using internal::Variable;

absl::Status BadProfile(const std::string& name, std::string_view problem) {
  return absl::UnauthenticatedError(fmt::format("the AWS profile \"{}\" {}", name, problem));
}

// The SDK's own chain assumes no profile's role, and takes each setting from only one of the two
// files. This follows the AWS command line.
class Profiles {
 public:
  explicit Profiles(const Aws::Client::ClientConfiguration& config) : config_(config) {
    config_file_.Load();
    keys_file_.Load();
  }

  bool Exists(const std::string& name) const {
    return config_file_.GetProfiles().contains(name) || keys_file_.GetProfiles().contains(name);
  }

  bool Has(const std::string& name, const char* setting) const {
    return !Setting(name, setting).empty();
  }

  bool HasSingleSignOn(const std::string& name) const {
    return Has(name, "sso_session") || Has(name, "sso_start_url");
  }

  // `passed` holds the profiles whose roles lead to this one.
  absl::StatusOr<Identity> IdentityOf(const std::string& name,
                                      std::set<std::string> passed = {}) const {
    if (!Exists(name)) return BadProfile(name, "is missing");
    // As a source, a profile gives its keys even if it has a role too.
    if (!Has(name, "role_arn") || (!passed.empty() && Has(name, "aws_access_key_id"))) {
      return Identity{
          .keys = KeysOf(name),
          .without_keys = fmt::format("the AWS profile \"{}\" gave no credentials{}", name,
                                      HasSingleSignOn(name) ? "; run `aws sso login`" : "")};
    }
    if (!passed.insert(name).second)
      return BadProfile(name, "is its own source_profile, through a loop");
    PARTINGEST_ASSIGN_OR_RETURN(Role role, RoleOf(name));
    Identity identity;
    if (role.token_file.empty()) {
      if (Has(name, "source_profile") == Has(name, "credential_source")) {
        return BadProfile(name,
                          "has a role_arn, and needs exactly one of source_profile, "
                          "credential_source and web_identity_token_file");
      }
      PARTINGEST_ASSIGN_OR_RETURN(
          identity, Has(name, "source_profile")
                        ? IdentityOf(Setting(name, "source_profile"), std::move(passed))
                        : CredentialSourceOf(name));
    }
    identity.roles.push_back(std::move(role));
    return identity;
  }

 private:
  using File = Aws::Config::AWSConfigFileProfileConfigLoader;

  static std::string SettingIn(const File& file, const std::string& name, const char* setting) {
    const auto found = file.GetProfiles().find(name);
    return found == file.GetProfiles().end() ? "" : found->second.GetValue(setting);
  }

  std::string Setting(const std::string& name, const char* setting) const {
    const std::string value = SettingIn(keys_file_, name, setting);
    return value.empty() ? SettingIn(config_file_, name, setting) : value;
  }

  absl::StatusOr<Role> RoleOf(const std::string& name) const {
    if (Has(name, "mfa_serial")) {
      return BadProfile(name,
                        "has an mfa_serial, and nobody can be asked for a code; run `aws configure "
                        "export-credentials`, and set the variables that it prints");
    }
    Role role{.arn = Setting(name, "role_arn"),
              .external_id = Setting(name, "external_id"),
              .session_name = Setting(name, "role_session_name"),
              .token_file = Setting(name, "web_identity_token_file")};
    if (Has(name, "duration_seconds") &&
        !absl::SimpleAtoi(Setting(name, "duration_seconds"), &role.seconds)) {
      return BadProfile(name, "has a duration_seconds that is not a whole number");
    }
    return role;
  }

  std::shared_ptr<auth::AWSCredentialsProvider> KeysOf(const std::string& name) const {
    if (!SettingIn(keys_file_, name, "aws_access_key_id").empty()) {
      // It reads the file again every few minutes.
      return std::make_shared<auth::ProfileConfigFileAWSCredentialsProvider>(name.c_str());
    }
    if (Has(name, "credential_process")) {
      return std::make_shared<auth::ProcessCredentialsProvider>(name);
    }
    if (HasSingleSignOn(name)) {
      auto config = std::make_shared<Aws::Client::ClientConfiguration>(config_);
      config->allowSystemProxy = true;
      return std::make_shared<auth::SSOCredentialsProvider>(name, std::move(config));
    }
    return std::make_shared<auth::SimpleAWSCredentialsProvider>(
        Setting(name, "aws_access_key_id"), Setting(name, "aws_secret_access_key"),
        Setting(name, "aws_session_token"));
  }

  absl::StatusOr<Identity> CredentialSourceOf(const std::string& name) const {
    const std::string source = Setting(name, "credential_source");
    Identity identity{
        .without_keys = fmt::format(
            "the credential_source of the AWS profile \"{}\" gave no credentials", name)};
    if (source == "Environment") {
      identity.keys = std::make_shared<auth::EnvironmentAWSCredentialsProvider>();
    } else if (source == "EcsContainer") {
      auto container = std::make_shared<auth::GeneralHTTPCredentialsProvider>(
          Variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
          Variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"),
          Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
          Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"));
      if (container->IsValid()) identity.keys = std::move(container);
    } else if (source != "Ec2InstanceMetadata") {
      return BadProfile(
          name, "needs Environment, EcsContainer or Ec2InstanceMetadata as its credential_source");
    } else if (!absl::EqualsIgnoreCase(Variable("AWS_EC2_METADATA_DISABLED"), "true")) {
      identity.keys = std::make_shared<auth::InstanceProfileCredentialsProvider>();
    }
    if (!identity.keys) return absl::UnauthenticatedError(identity.without_keys);
    return identity;
  }

  const Aws::Client::ClientConfiguration& config_;
  File config_file_{auth::GetConfigProfileFilename(), /*useProfilePrefix=*/true};
  File keys_file_{auth::ProfileConfigFileAWSCredentialsProvider::GetCredentialsProfileFilename()};
};

Identity SdkChain() {
  return {
      .keys = std::make_shared<auth::DefaultAWSCredentialsProviderChain>(),
      .without_keys =
          "found no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, the option "
          "\"profile\" or, for a public bucket, the option \"anonymous\""};
}

// Before the option role_arn.
absl::StatusOr<Identity> FirstIdentity(const Access& options,
                                       const Aws::Client::ClientConfiguration& config) {
  if (options.anonymous) return Identity();
  if (!options.vended_key_id.empty()) {
    return Identity{.keys = std::make_shared<auth::SimpleAWSCredentialsProvider>(
                        options.vended_key_id, options.vended_secret, options.vended_token)};
  }
  // A profile in the options is the only source, even beside keys in the environment.
  if (!options.profile.empty()) return Profiles(config).IdentityOf(options.profile);
  if (!Variable("AWS_ACCESS_KEY_ID").empty() && !Variable("AWS_SECRET_ACCESS_KEY").empty()) {
    return Identity{.keys = std::make_shared<auth::EnvironmentAWSCredentialsProvider>(),
                    .without_keys = "AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY is no longer set"};
  }
  const Profiles profiles(config);
  const std::string name = auth::GetConfigProfileName();
  if (profiles.Has(name, "role_arn") || profiles.Has(name, "aws_access_key_id") ||
      profiles.Has(name, "credential_process") || (name != "default" && !profiles.Exists(name))) {
    return profiles.IdentityOf(name);
  }
  Role web{.arn = Variable("AWS_ROLE_ARN"),
           .session_name = Variable("AWS_ROLE_SESSION_NAME"),
           .token_file = Variable("AWS_WEB_IDENTITY_TOKEN_FILE")};
  if (!web.arn.empty() && !web.token_file.empty()) return Identity{.roles = {std::move(web)}};
  return profiles.HasSingleSignOn(name) ? profiles.IdentityOf(name) : SdkChain();
}

}  // namespace

absl::StatusOr<Identity> FindIdentity(const Access& options,
                                      const Aws::Client::ClientConfiguration& config) {
  PARTINGEST_ASSIGN_OR_RETURN(Identity identity, FirstIdentity(options, config));
  if (!options.role_arn.empty()) {
    identity.roles.push_back({.arn = options.role_arn,
                              .external_id = options.external_id,
                              .session_name = options.role_session_name,
                              .endpoint = options.endpoint});
  }
  for (Role& role : identity.roles) {
    if (!options.sts_endpoint.empty()) role.endpoint = options.sts_endpoint;
    if (role.endpoint.empty()) role.endpoint = Variable("AWS_ENDPOINT_URL_STS");
  }
  return identity;
}

}  // namespace partingest::s3
