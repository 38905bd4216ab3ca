#include "services/pipeline_file/section.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "base/nearest_name.h"
#include "base/status.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "partingest/pipeline_file.h"

namespace partingest {
namespace {

std::string PathOf(std::string_view section, std::string_view key) {
  return fmt::format("{}{}{}", section, section.empty() || key.empty() ? "" : ".", key);
}

// "records.columns[3]" is the same kind of section as every other column.
std::string KindOf(std::string_view section) {
  const size_t bracket = section.find('[');
  return fmt::format("{}{}", section.substr(0, bracket), bracket == section.npos ? "" : "[]");
}

// The value itself stays out of the message.
absl::Status WrongType(const nlohmann::json& value, std::string_view wanted) {
  std::string_view given = "null";
  if (value.is_string()) given = "text";
  if (value.is_number()) given = value.is_number_float() ? "a fraction" : "a number";
  if (value.is_boolean()) given = "true or false";
  if (value.is_array()) given = "a list";
  if (value.is_object()) given = "an object";
  return absl::InvalidArgumentError(fmt::format("must be {}, not {}", wanted, given));
}

// A bare value stands for a list of one.
std::span<const nlohmann::json> ElementsOf(const nlohmann::json& value) {
  if (!value.is_array()) return {&value, 1};
  return value.get_ref<const nlohmann::json::array_t&>();
}

std::string AdviceOn(const SettingsContext::Name& unknown,
                     const std::vector<SettingsContext::Name>& known) {
  std::vector<std::string_view> own;
  std::vector<std::string_view> all;
  for (const SettingsContext::Name& name : known) {
    if (name.section == KindOf(unknown.section)) own.emplace_back(name.key);
    all.emplace_back(name.key);
  }
  // The very name elsewhere is a better guess than a like one here.
  const bool elsewhere = std::ranges::find(all, unknown.key) != all.end();
  if (!elsewhere && NearestName(unknown.key, own)) return DidYouMean(unknown.key, own);
  const std::string_view last_part =
      std::string_view(unknown.key).substr(unknown.key.rfind('.') + 1);
  const std::optional<std::string_view> nearest = NearestName(last_part, all);
  if (!nearest) return fmt::format("; the settings here are {}", fmt::join(own, ", "));
  std::vector<std::string> places;
  for (const SettingsContext::Name& name : known) {
    if (name.key != *nearest) continue;
    places.push_back(fmt::format("\"{}\" {}", name.key,
                                 name.section.empty() ? "at the top" : "in " + name.section));
  }
  return fmt::format("; did you mean {}?", fmt::join(places, " or "));
}

}  // namespace

absl::Status SettingsContext::Verdict() const {
  if (!unknown) return first_mistake;
  return absl::InvalidArgumentError(fmt::format(
      "{}: no such setting{}", PathOf(unknown->section, unknown->key), AdviceOn(*unknown, known)));
}

void Section::Visit(const nlohmann::json* value, std::string path, SettingsContext& context,
                    Reader read) {
  Section section(value != nullptr && value->is_object() ? value : nullptr, std::move(path),
                  context);
  if (value != section.object_) section.Note("", WrongType(*value, "an object in braces"));
  read(section);
  const std::string kind = KindOf(section.path_);
  if (std::ranges::find(context.known, kind, &SettingsContext::Name::section) ==
      context.known.end()) {
    for (const std::string_view key : section.asked_) {
      context.known.push_back({kind, std::string(key)});
    }
  }
  if (section.object_ == nullptr || context.unknown) return;
  for (const auto& item : value->items()) {
    if (std::ranges::find(section.asked_, item.key()) == section.asked_.end()) {
      context.unknown = {section.path_, item.key()};
      return;
    }
  }
}

void Section::ReadSection(std::string_view key, Reader read) {
  Visit(Find(key), PathOf(path_, key), context_, read);
}

void Section::ReadSections(std::string_view key, Reader read) {
  const nlohmann::json* list = Find(key);
  if (list == nullptr) return;
  if (!list->is_array()) {
    Note(key, WrongType(*list, "a list in brackets"));
    return;
  }
  for (size_t i = 0; i < list->size(); ++i) {
    Visit(&(*list)[i], fmt::format("{}[{}]", PathOf(path_, key), i), context_, read);
  }
}

const nlohmann::json* Section::Find(std::string_view key) {
  asked_.push_back(key);
  if (object_ == nullptr) return nullptr;
  const auto found = object_->find(std::string(key));
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

void Section::Note(std::string_view key, const absl::Status& status) {
  const std::string setting = PathOf(path_, key);
  context_.first_mistake.Update(
      internal::Annotate(status, setting.empty() ? "a pipeline file" : setting));
}

std::optional<size_t> Section::Choose(std::string_view key,
                                      const std::vector<std::string_view>& names) {
  std::optional<std::string> text;
  Read(key, text);
  if (!text) return std::nullopt;
  const auto found = std::ranges::find(names, *text);
  if (found != names.end()) return found - names.begin();
  Note(key,
       absl::InvalidArgumentError(fmt::format("\"{}\" is none of {}{}", *text,
                                              fmt::join(names, ", "), DidYouMean(*text, names))));
  return std::nullopt;
}

absl::StatusOr<nlohmann::json> Section::Scalar(const nlohmann::json& value) {
  if (value.is_structured()) return nlohmann::json(value.type());
  if (!value.is_string() || !value.get_ref<const std::string&>().starts_with("${")) return value;
  std::string text;
  PARTINGEST_RETURN_IF_ERROR(Convert(value, text));
  nlohmann::json parsed = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (parsed.is_number() || parsed.is_boolean()) return parsed;
  return value;
}

absl::Status Section::Convert(const nlohmann::json& value, std::string& target) {
  if (!value.is_string()) return WrongType(value, "text in double quotes");
  const auto& text = value.get_ref<const std::string&>();
  if (text.find('\0') != std::string::npos) {
    return absl::InvalidArgumentError("must not hold a NUL");
  }
  PARTINGEST_ASSIGN_OR_RETURN(target, context_.environment.Expand(text));
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, bool& target) {
  PARTINGEST_ASSIGN_OR_RETURN(const nlohmann::json scalar, Scalar(value));
  if (!scalar.is_boolean()) return WrongType(scalar, "true or false");
  target = scalar.get<bool>();
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, char& target) {
  std::string text;
  PARTINGEST_RETURN_IF_ERROR(Convert(value, text));
  if (text.size() != 1) {
    return absl::InvalidArgumentError(R"(must be one ASCII character, such as "\\")");
  }
  target = text.front();
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, int& target) {
  PARTINGEST_ASSIGN_OR_RETURN(const nlohmann::json scalar, Scalar(value));
  const double number = scalar.is_number() ? scalar.get<double>() : 0;
  if (!scalar.is_number() || number != std::trunc(number)) {
    return WrongType(scalar, "a whole number");
  }
  if (std::abs(number) > std::numeric_limits<int>::max()) {
    return absl::InvalidArgumentError("is out of range");
  }
  target = static_cast<int>(number);
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, double& target) {
  PARTINGEST_ASSIGN_OR_RETURN(const nlohmann::json scalar, Scalar(value));
  if (!scalar.is_number()) return WrongType(scalar, "a number");
  target = scalar.get<double>();
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, size_t& target) {
  if (!value.is_string() && !value.is_number()) {
    return WrongType(value, "a size such as \"256MiB\"");
  }
  std::string text = value.dump();
  if (value.is_string()) PARTINGEST_RETURN_IF_ERROR(Convert(value, text));
  PARTINGEST_ASSIGN_OR_RETURN(target, ParseSize(text));
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, absl::Duration& target) {
  if (!value.is_string() && !value.is_number()) {
    return WrongType(value, "a duration such as \"3d\"");
  }
  std::string text = value.dump();
  if (value.is_string()) PARTINGEST_RETURN_IF_ERROR(Convert(value, text));
  PARTINGEST_ASSIGN_OR_RETURN(target, ParseDuration(text));
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, ColumnType& target) {
  std::string text;
  PARTINGEST_RETURN_IF_ERROR(Convert(value, text));
  PARTINGEST_ASSIGN_OR_RETURN(target, ParseColumnType(text));
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, std::vector<std::string>& target) {
  if (value.is_string()) return Convert(value, target.emplace_back());
  if (!value.is_array()) return WrongType(value, "text or a list of texts");
  for (const nlohmann::json& element : value) {
    PARTINGEST_RETURN_IF_ERROR(
        internal::Annotate(Convert(element, target.emplace_back()), "an entry"));
  }
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, AdapterOptions& target) {
  if (!value.is_object()) return WrongType(value, "an object in braces");
  for (const auto& item : value.items()) {
    const nlohmann::json& option = item.value();
    if (option.is_structured()) {
      return internal::Annotate(WrongType(option, "text, a number, true or false"), item.key());
    }
    if (option.is_string()) {
      PARTINGEST_RETURN_IF_ERROR(
          internal::Annotate(Convert(option, target[item.key()]), item.key()));
    } else if (!option.is_null()) {
      target[item.key()] = option.dump();
    }
  }
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, Condition& target) {
  if (!value.is_object())
    return WrongType(value, R"(an object such as {"channel": "email"}, or a list of them)");
  for (const auto& item : value.items()) {
    std::vector<std::optional<std::string>>& values = target[item.key()];
    for (const nlohmann::json& one : ElementsOf(item.value())) {
      std::optional<std::string>& text = values.emplace_back();
      if (one.is_structured()) {
        return internal::Annotate(
            WrongType(one, R"(text, a number, true, false or null; write a path as "user.kind")"),
            item.key());
      }
      if (one.is_string()) {
        PARTINGEST_RETURN_IF_ERROR(internal::Annotate(Convert(one, text), item.key()));
      } else if (!one.is_null()) {
        text = one.dump();
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Section::Convert(const nlohmann::json& value, std::vector<Condition>& target) {
  for (const nlohmann::json& one : ElementsOf(value)) {
    PARTINGEST_RETURN_IF_ERROR(Convert(one, target.emplace_back()));
  }
  return absl::OkStatus();
}

}  // namespace partingest
