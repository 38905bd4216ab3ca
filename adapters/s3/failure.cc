#include "failure.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "common/store_options.h"
#include "fmt/format.h"
#include "s3_options.h"

namespace partingest::s3 {
namespace {

using Code = absl::StatusCode;

struct Diagnosis {
  Code code;
  std::string advice;
};

bool IsNamed(const Failure& failure, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, failure.name) != names.end();
}

bool IsWrongRegion(const Failure& failure) {
  // The answer to a HEAD has no body, and so no name.
  return failure.http_status == 301 || failure.http_status == 307 ||
         (failure.http_status == 400 && failure.name.empty() && !failure.region.empty()) ||
         IsNamed(failure, {"AuthorizationHeaderMalformed", "IllegalLocationConstraintException",
                           "InvalidRegion"});
}

Diagnosis Diagnose(const Failure& failure) {
  if (failure.network) return {Code::kUnavailable};
  if (IsNamed(failure, {"SlowDown", "Throttling", "ThrottlingException", "RequestLimitExceeded",
                        "SlowDownRead", "SlowDownWrite", "RequestThrottled", "OverLimit",
                        "KmsThrottled", "KMS.ThrottlingException"})) {
    return {Code::kResourceExhausted};
  }
  if (IsNamed(failure, {"RequestTimeout", "ConditionalRequestConflict", "OperationAborted",
                        "BadDigest", "IncompleteBody", "IDPCommunicationError"})) {
    return {Code::kUnavailable};
  }
  if (failure.name == "InvalidObjectState") {
    return {Code::kFailedPrecondition, "the object is archived: restore it, then run again"};
  }
  if (IsNamed(failure, {"QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue"})) {
    return {Code::kNotFound, "check the queue's URL and region"};
  }
  if (IsNamed(failure, {"AccessDeniedException", "KmsAccessDenied", "KMS.AccessDeniedException"})) {
    return {Code::kPermissionDenied};
  }
  // Alibaba's OSS and Tencent's COS.
  if (IsNamed(failure, {"SecondLevelDomainForbidden", "PathStyleDomainForbidden"})) {
    return {Code::kInvalidArgument, R"(set the option "virtual_hosted" to true)"};
  }
  if (IsWrongRegion(failure)) {
    return {Code::kInvalidArgument,
            fmt::format("set the option \"region\" to {}",
                        failure.region.empty() ? "the bucket's" : '"' + failure.region + '"')};
  }
  if (IsNamed(failure, {"ExpiredToken", "InvalidToken", "InvalidAccessKeyId",
                        "InvalidClientTokenId", "SignatureDoesNotMatch", "TokenRefreshRequired",
                        "ExpiredTokenException", "InvalidIdentityToken", "IDPRejectedClaim"})) {
    return {Code::kUnauthenticated, "check the credentials"};
  }
  if (failure.name == "RequestTimeTooSkewed") {
    return {Code::kUnauthenticated, "set this machine's clock"};
  }
  return {internal::CodeOfHttpStatus(failure.http_status)};
}

}  // namespace

absl::Status ToStatus(const Failure& failure, std::span<const std::string> secrets) {
  if (const auto refused =
          failure.network ? internal::CertificateFailure(failure.message, TrustedCertificates())
                          : std::nullopt) {
    if (internal::Variable("AWS_CA_BUNDLE").empty()) return *refused;
    return internal::Annotate(*refused, "AWS_CA_BUNDLE overrides the other variables");
  }
  const Diagnosis diagnosis = Diagnose(failure);
  std::string text = failure.message;
  // The SDK wraps the text of an error that it has no type for.
  constexpr std::string_view kWrapperEnd = " Message: ";
  if (const size_t end = text.find(kWrapperEnd);
      text.starts_with("Unable to parse ExceptionName") && end != text.npos) {
    text.erase(0, end + kWrapperEnd.size());
  }
  if (!failure.name.empty()) text = fmt::format("{}: {}", failure.name, text);
  for (const std::string& secret : secrets) absl::StrReplaceAll({{secret, "***"}}, &text);
  if (failure.http_status > 0) text += fmt::format(" (HTTP {})", failure.http_status);
  if (!diagnosis.advice.empty()) text += "; " + diagnosis.advice;
  return {diagnosis.code, text};
}

}  // namespace partingest::s3
