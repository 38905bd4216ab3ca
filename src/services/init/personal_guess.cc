#include "services/init/personal_guess.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "format/typing/field_census.h"

namespace partingest {
namespace {

bool HoldsEmailAddress(std::string_view text) {
  const size_t at = text.find('@');
  if (at == 0 || at == std::string_view::npos) return false;
  const std::string_view domain = text.substr(at + 1, text.find_first_of(" >\",", at) - at - 1);
  return domain.find('.') != std::string_view::npos;
}

bool IsPhoneNumber(std::string_view text) {
  const auto digits = std::ranges::count_if(text, IsDecimalDigit);
  return text.starts_with('+') && digits >= 8 && digits <= 15 &&
         text.find_first_not_of("0123456789 -().", 1) == std::string_view::npos;
}

bool IsIpAddress(const std::string& text) {
  std::array<unsigned char, sizeof(in6_addr)> address{};
  return inet_pton(AF_INET, text.c_str(), address.data()) == 1 ||
         inet_pton(AF_INET6, text.c_str(), address.data()) == 1;
}

bool HasPersonalName(std::string_view name) {
  const std::vector<std::string> words = WordsOf(name);
  // The last word tells "email" from "email_status".
  return !words.empty() && (IsIn("email emails phone mobile msisdn address addresses street ip "
                                 "surname birthday birthdate dob ssn "
                                 "passport iban latitude longitude recipient recipients idfa",
                                 words.back()) ||
                            IsIn("firstname lastname fullname givenname familyname username "
                                 "phonenumber dateofbirth devicetoken "
                                 "pushtoken postcode postalcode zipcode",
                                 JoinedWordsOf(name)));
}

bool LooksPersonal(const SampledField& field) {
  // {"email": true} is a preference.
  const bool text = std::ranges::any_of(
      field.values, [](const SampledValue& value) { return value.kind != Cell::kBool; });
  return (text &&
          HasPersonalName(std::string_view(field.path).substr(field.path.rfind('.') + 1))) ||
         std::ranges::any_of(field.values, [](const SampledValue& value) {
           return HoldsEmailAddress(value.text) || IsPhoneNumber(value.text) ||
                  IsIpAddress(value.text);
         });
}

// The object above the first name that is itself data, such as an address.
std::string WithoutDataNames(const std::string& path) {
  for (size_t begin = 0; begin < path.size();) {
    const size_t end = std::min(path.find('.', begin), path.size());
    if (LooksLikeData(std::string_view(path).substr(begin, end - begin)))
      return path.substr(0, std::max<size_t>(begin, 1) - 1);
    begin = end + 1;
  }
  return path;
}

}  // namespace

void NotePersonalData(const RecordSample& sample, Doubts& doubts) {
  std::set<std::string> paths;
  for (const SampledField& field : sample.fields) {
    if (LooksPersonal(field) || HoldsEmailAddress(field.path))
      paths.insert(WithoutDataNames(field.path));
  }
  paths.erase("");
  if (paths.empty()) return;
  doubts.push_back(fmt::format(
      R"(records.omit: these fields look like personal data, and would be stored as they are: "{}". Give such a column )"
      R"("hash": "hmac-sha256" and set records.hash_key to a secret, or remove it and list its field in records.omit.)",
      fmt::join(paths, R"(", ")")));
}

}  // namespace partingest
