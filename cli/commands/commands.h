#pragma once

// Each command is one file of this folder, and is listed here in the order that help shows.

#include <string_view>
#include <utility>
#include <vector>

#include "cli/command.h"

namespace partingest::cli {

Command InitCommand();
Command RunCommand();
Command WatchCommand();
Command BackfillCommand();
Command ReconcileCommand();
Command PlanCommand();
Command StatusCommand();
Command WaitCommand();
Command RejectsCommand();
Command VerifyCommand();
Command TraceCommand();
Command CutoverCommand();
Command LatenessCommand();
Command HistoryCommand();
Command MetricsCommand();
Command ReportCommand();
Command CostCommand();
Command LifecycleCommand();
Command DriftCommand();
Command MigrateCommand();
Command RetractCommand();
Command EraseCommand();
Command CompactCommand();
Command VacuumCommand();
Command ResetCommand();
Command DemoCommand();
Command CompletionCommand();

inline std::vector<Command> AllCommands() {
  std::vector<Command> all;
  const auto add = [&](std::string_view task, std::vector<Command> commands) {
    for (Command& command : commands) all.emplace_back(std::move(command)).task = task;
  };
  add("Get started", {DemoCommand(), InitCommand(), CompletionCommand()});
  add("Load", {RunCommand(), WatchCommand(), BackfillCommand(), ReconcileCommand(), PlanCommand()});
  add("See what has loaded", {StatusCommand(), WaitCommand(), RejectsCommand(), HistoryCommand(),
                              LatenessCommand(), MetricsCommand(), ReportCommand()});
  add("Check it against the files", {VerifyCommand(), TraceCommand(), CutoverCommand()});
  add("Change the table",
      {DriftCommand(), MigrateCommand(), EraseCommand(), RetractCommand(), ResetCommand()});
  add("Keep costs down", {CostCommand(), LifecycleCommand(), CompactCommand(), VacuumCommand()});
  return all;
}

}  // namespace partingest::cli
