#include "services/init/log_guess.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "format/typing/json_parser.h"
#include "format/typing/written_time.h"

namespace partingest {
namespace {

// Fields that AWS has added since go by position.
constexpr std::string_view kAlbFields =
    "type time elb client target request_processing_time target_processing_time "
    "response_processing_time elb_status_code target_status_code received_bytes sent_bytes "
    "request user_agent ssl_cipher ssl_protocol target_group_arn trace_id domain_name "
    "chosen_cert_arn matched_rule_priority request_creation_time actions_executed redirect_url "
    "error_reason target_list target_status_code_list classification classification_reason";
constexpr std::string_view kNlbFields =
    "type version time elb listener client destination connection_time tls_handshake_time "
    "received_bytes sent_bytes incoming_tls_alert chosen_cert_arn chosen_cert_serial tls_cipher "
    "tls_protocol_version tls_named_group domain_name alpn_fe_protocol alpn_be_protocol "
    "alpn_client_preference_list tls_connection_creation_time";
constexpr std::string_view kS3AccessFields =
    "bucket_owner bucket time time_offset remote_ip requester request_id operation key request_uri "
    "http_status error_code bytes_sent object_size total_time turn_around_time referer user_agent "
    "version_id host_id signature_version cipher_suite authentication_type host_header tls_version";

std::vector<std::string> SplitAtSpaces(std::string_view line) {
  return absl::StrSplit(internal::ToAbsl(line), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
}

std::string_view TakeLogLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

void SetLogOptions(char delimiter, std::vector<std::string> names, bool quoting, CsvOptions& csv) {
  csv.delimiter = delimiter;
  csv.header = false;
  csv.names = std::move(names);
  csv.null = {"-"};
  csv.quoting = quoting;
  csv.long_rows = LongRows::kRest;
}

// The W3C extended log format.
bool TakeAsFieldsLog(std::string_view head, CsvOptions& csv, Doubts& doubts) {
  constexpr std::string_view kFields = "#Fields:";
  std::vector<std::string> names;
  int comments = 0;
  for (; head.starts_with('#'); ++comments) {
    const std::string_view line = TakeLogLine(head);
    if (line.starts_with(kFields) && IsStorableText(line)) {
      names = SplitAtSpaces(line.substr(kFields.size()));
    }
  }
  if (names.empty()) return false;
  const std::string_view row = TakeLogLine(head);
  const char delimiter = row.empty() || row.find('\t') != std::string_view::npos ? '\t' : ' ';
  if ((!row.empty() && std::ranges::count(row, delimiter) + 1 != std::ssize(names)) ||
      std::set(names.begin(), names.end()).size() < names.size()) {
    doubts.emplace_back(
        "records.csv: the rows do not match the names of their \"#Fields:\" line, so this file "
        "will "
        "not read them properly. Set delimiter, names and skip_lines.");
    return false;
  }
  SetLogOptions(delimiter, std::move(names), false, csv);
  csv.skip_lines = comments;
  doubts.emplace_back(
      "records.csv.names: they are from one file's \"#Fields:\" line, and apply to every file.");
  return true;
}

}  // namespace

bool TakeAsKnownLog(std::string_view head, CsvOptions& csv, Doubts& doubts) {
  if (head.starts_with('#')) return TakeAsFieldsLog(head, csv, doubts);
  const std::string_view line = TakeLogLine(head);
  const std::vector<std::string> words = SplitAtSpaces(line);
  constexpr size_t kFewestFields = 12;
  if (words.size() < kFewestFields || line.find('\t') != std::string_view::npos) return false;
  if (IsIn("http https h2 grpcs ws wss", words[0]) && ParseWrittenTime(words[1])) {
    SetLogOptions(' ', SplitAtSpaces(kAlbFields), true, csv);
    return true;
  }
  if (words[0] == "tls" && ParseWrittenTime(words[2])) {
    // Its list of protocols is written "h2","http/1.1".
    SetLogOptions(' ', SplitAtSpaces(kNlbFields), false, csv);
    return true;
  }
  constexpr size_t kOwnerIdSize = 64;
  if (words[0].size() != kOwnerIdSize || !words[2].starts_with('[') || words[3] != "+0000]") {
    return false;
  }
  SetLogOptions(' ', SplitAtSpaces(kS3AccessFields), true, csv);
  doubts.emplace_back(
      "records.time: an S3 access log has its time in brackets. To read it, set records.time to "
      "\"time\" and records.time_format to \"[%d/%b/%Y:%H:%M:%S\".");
  return true;
}

}  // namespace partingest
