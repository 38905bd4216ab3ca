#pragma once

// Each command is one file of this folder, and is listed here in the order that help shows.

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

inline std::vector<Command> AllCommands() {
  return {
      InitCommand(),       //
      RunCommand(),        //
      WatchCommand(),      //
      BackfillCommand(),   //
      ReconcileCommand(),  //
      PlanCommand(),       //
      StatusCommand(),     //
      WaitCommand(),       //
      RejectsCommand(),    //
      VerifyCommand(),     //
      TraceCommand(),      //
      CutoverCommand(),    //
      LatenessCommand(),   //
      HistoryCommand(),    //
      MetricsCommand(),    //
      ReportCommand(),     //
      CostCommand(),       //
      LifecycleCommand(),  //
      DriftCommand(),      //
      MigrateCommand(),    //
      RetractCommand(),    //
      EraseCommand(),      //
      CompactCommand(),    //
      VacuumCommand(),     //
      ResetCommand(),      //
      DemoCommand(),       //
  };
}

}  // namespace partingest::cli
