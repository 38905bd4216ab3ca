#include "python/native/hooks.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <stdexcept>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "python/native/change_rows.h"

namespace partingest::python {
namespace {

namespace nb = nanobind;

// Runs `call` with the GIL. The library knows nothing of Python, so it gets a plain exception.
template <typename Body>
auto WithGil(const Body& call) {
  const nb::gil_scoped_acquire gil;
  try {
    return call();
  } catch (const nb::python_error& error) {
    throw std::runtime_error(nb::str(error.value()).c_str());
  }
}

// Taking the GIL on one of the library's threads makes a Python thread state and destroys it again,
// which costs more than a record does. This keeps one until the thread ends.
class KeptThreadState {
 public:
  KeptThreadState() {
    if (PyGILState_GetThisThreadState() != nullptr) return;
    before_ = PyGILState_Ensure();
    state_ = PyEval_SaveThread();
  }
  ~KeptThreadState() {
    if (state_ == nullptr) return;
    PyEval_RestoreThread(state_);
    PyGILState_Release(before_);
  }

 private:
  PyGILState_STATE before_ = PyGILState_UNLOCKED;
  PyThreadState* state_ = nullptr;
};

class SinkHook final : public Sink {
 public:
  SinkHook(nb::handle hooks, bool has_function) : hooks_(hooks), has_function_(has_function) {}

  absl::StatusOr<std::string> Open(const TableSpec& table, bool create) override {
    if (has_function_) return Sink::Open(table, create);
    return absl::InvalidArgumentError(R"(sink.url: "python:" needs Pipeline(..., sink=FUNCTION))");
  }

  absl::Status Commit(const Change& change) override {
    const auto rows = std::make_shared<ChangeRows>(change);
    const absl::Cleanup close = [&] { rows->Close().IgnoreError(); };
    const absl::Status written = WithGil([&] {
      nb::list keys;
      for (const ChangedObject& object : change.objects) keys.append(PythonText(object.key));
      const nb::object outage =
          hooks_.attr("commit")(rows, change.source, change.table.name, ToString(change.table.mode),
                                change.partition, change.commit, keys);
      return outage.is_none() ? absl::OkStatus()
                              : absl::UnavailableError(nb::cast<std::string>(outage));
    });
    const absl::Status read = rows->Close();
    return read.ok() ? written : read;
  }

 private:
  const nb::handle hooks_;
  const bool has_function_;
};

class TransformHook final : public Transform {
 public:
  TransformHook(nb::handle hooks, std::string version)
      : hooks_(hooks), version_(std::move(version)) {}

  std::string Version() const override { return version_; }

  absl::Status Apply(std::string_view record,
                     absl::FunctionRef<void(std::string_view)> emit) const override {
    thread_local const KeptThreadState kept;
    return WithGil([&] {
      const nb::object made = hooks_.attr("apply")(record);
      if (nb::isinstance<nb::str>(made)) {
        return absl::InvalidArgumentError(nb::cast<std::string_view>(made));
      }
      for (const nb::handle item : made) {
        const auto text = nb::cast<nb::bytes>(item);
        emit({text.c_str(), text.size()});
      }
      return absl::OkStatus();
    });
  }

 private:
  const nb::handle hooks_;
  const std::string version_;
};

}  // namespace

nb::object PythonText(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

std::function<void(const LogEvent&)> NewLogHook(nb::handle hooks, LogEvent::Level lowest) {
  return [hooks, lowest](const LogEvent& event) {
    if (event.level < lowest) return;
    WithGil([&] {
      const nb::dict fields;
      for (const auto& [name, value] : event.fields) fields[PythonText(name)] = PythonText(value);
      hooks.attr("log")(static_cast<int>(event.level), event.name, fields);
    });
  };
}

std::shared_ptr<Sink> NewSinkHook(nb::handle hooks, bool has_function) {
  return std::make_shared<SinkHook>(hooks, has_function);
}

std::shared_ptr<const Transform> NewTransformHook(nb::handle hooks, std::string version) {
  return std::make_shared<TransformHook>(hooks, std::move(version));
}

}  // namespace partingest::python
