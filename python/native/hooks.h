#pragma once

// The library's extension points, each calling a method of a partingest._call.Hooks. They borrow
// that object, and take the GIL themselves, so the thread that runs the pipeline must not hold it.

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "partingest/log.h"
#include "partingest/sink.h"
#include "partingest/transform.h"

namespace partingest::python {

// Bytes that are not UTF-8 become U+FFFD, as in the command's JSON. Needs the GIL.
nanobind::object PythonText(std::string_view text);

std::function<void(const LogEvent&)> NewLogHook(nanobind::handle hooks, LogEvent::Level lowest);
// Without a function it refuses to open, so that only calls that need no table work.
std::shared_ptr<Sink> NewSinkHook(nanobind::handle hooks, bool has_function);
std::shared_ptr<const Transform> NewTransformHook(nanobind::handle hooks, std::string version);

}  // namespace partingest::python
