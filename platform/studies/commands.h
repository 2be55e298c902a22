#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dlavp/platform/run/commands.h"

// Commands that run scenarios many times, compare runs, or help to write scenarios. Each returns the exit status.
namespace dlavp::platform {

struct SweepArguments : RunArguments {
    bool slurm = false;
    std::optional<std::size_t> task{};  ///< set only in the jobs that --slurm submits
};
int sweep_command(const SweepArguments& arguments);

int explain_command(const RunArguments& arguments);

struct RegressArguments : RunArguments {
    std::vector<std::string> scenarios{};
    std::string baseline{};
    bool update = false;
    std::vector<std::string> tolerances{};
    std::string junit{};
    std::string markdown{};
    std::string history{};
    std::string commit{};
};
int regress_command(const RegressArguments& arguments);

struct HistoryArguments {
    std::string database{};
    std::string field = "cycles.total";
    std::string page{};
    bool json = false;
    bool quiet = false;
};
int history_command(const HistoryArguments& arguments);

struct DiffArguments {
    std::string before{};
    std::string after{};
    bool json = false;
};
int diff_command(const DiffArguments& arguments);

struct InitArguments {
    std::string model{};
    std::string out{};
    bool json = false;
    bool quiet = false;
};
int init_command(const InitArguments& arguments);

/// For the commands that print what dlavp itself knows.
struct ListArguments {
    bool json = false;
};
int keys_command(const ListArguments& arguments);
int schema_command(const ListArguments& arguments);
int technology_command(const ListArguments& arguments);

}  // namespace dlavp::platform
