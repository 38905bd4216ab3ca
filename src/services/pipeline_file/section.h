#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"
#include "partingest/options.h"
#include "services/pipeline_file/environment.h"

namespace partingest {

// What the sections of one file share. Reading goes on after a mistake, so that by the end every
// setting's name is known and a misplaced key can be told where it belongs.
struct SettingsContext {
  struct Name {
    std::string section;
    std::string key;
  };

  // An unknown key if there is one, since it often explains the rest, else the first mistake.
  absl::Status Verdict() const;

  Environment environment;
  absl::Status first_mistake;
  std::vector<Name> known;
  std::optional<Name> unknown;
};

// One JSON object of a pipeline file. A key that is absent or null leaves its target as it was.
class Section {
 public:
  using Reader = absl::FunctionRef<void(Section&)>;

  // Calls `read` on `value`, which may be null, and notes a key that it did not ask for.
  static void Visit(const nlohmann::json* value, std::string path, SettingsContext& context,
                    Reader read);

  // Types stand for spellings: size_t is a size, and a list of texts may be one bare text.
  template <typename T>
  void Read(std::string_view key, T& target) {
    if (const nlohmann::json* value = Find(key)) Note(key, Convert(*value, target));
  }

  template <typename T>
  void ReadChoice(std::string_view key, T& target,
                  std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::vector<std::string_view> names;
    for (const auto& choice : choices) names.push_back(choice.first);
    if (const std::optional<size_t> index = Choose(key, names)) {
      target = choices.begin()[*index].second;
    }
  }

  // For a key that was dealt with elsewhere.
  void Skip(std::string_view key) { asked_.push_back(key); }

  void ReadSection(std::string_view key, Reader read);
  // Calls `read` for each object of a list.
  void ReadSections(std::string_view key, Reader read);

 private:
  Section(const nlohmann::json* object, std::string path, SettingsContext& context)
      : object_(object), path_(std::move(path)), context_(context) {}

  const nlohmann::json* Find(std::string_view key);
  void Note(std::string_view key, const absl::Status& status);
  std::optional<size_t> Choose(std::string_view key, const std::vector<std::string_view>& names);

  // A number or truth value may come from the environment, as in "threads": "${THREADS}".
  absl::StatusOr<nlohmann::json> Scalar(const nlohmann::json& value);

  absl::Status Convert(const nlohmann::json& value, std::string& target);
  absl::Status Convert(const nlohmann::json& value, bool& target);
  absl::Status Convert(const nlohmann::json& value, char& target);
  absl::Status Convert(const nlohmann::json& value, int& target);
  absl::Status Convert(const nlohmann::json& value, double& target);
  absl::Status Convert(const nlohmann::json& value, size_t& target);
  absl::Status Convert(const nlohmann::json& value, absl::Duration& target);
  absl::Status Convert(const nlohmann::json& value, ColumnType& target);
  absl::Status Convert(const nlohmann::json& value, std::vector<std::string>& target);
  absl::Status Convert(const nlohmann::json& value, AdapterOptions& target);
  absl::Status Convert(const nlohmann::json& value, Condition& target);
  absl::Status Convert(const nlohmann::json& value, std::vector<Condition>& target);
  template <typename T>
  absl::Status Convert(const nlohmann::json& value, std::optional<T>& target) {
    return Convert(value, target.emplace());
  }

  const nlohmann::json* object_;
  std::string path_;
  SettingsContext& context_;
  std::vector<std::string_view> asked_;
};

}  // namespace partingest
