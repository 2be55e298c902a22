#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

// SystemC elaborates once in a process, so each simulation needs a process of its own. A worker is a new program with
// one thread. It can therefore fork for each simulation, whatever threads its caller has.
namespace dlavp::platform {

class Channel;

/// A worker's arguments are this, the caller's release and a service.
inline constexpr const char* worker_flag = "--worker";

/// Names the dlavp program that serves as a worker. The program and the target dlavp::platform each define it.
const char* worker_program();

/// Loading a program takes as long as a small simulation. So the dlavp program, which has one thread whenever a run
/// starts, sets this to a worker's main function, and a run's first worker is then a copy of it.
inline int (*own_worker_main)(std::string_view service) = nullptr;

const char* dlavp_version();

/// The workers of one run, which end with it. Any thread may use them.
class Workers {
public:
    /// Starts the first one at once, so that it loads while the caller opens its files.
    explicit Workers(std::string service);
    ~Workers();

    /// Has a free worker run one simulation, whose requests `talk` answers. Throws whatever either side throws.
    void simulate(const std::function<void(Channel&)>& talk);

private:
    class Process;

    std::string service_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Process>> idle_;
};

/// This is a worker's main loop. It runs `simulation` for each of its caller's, and returns the exit status.
int serve(const std::function<void(Channel&)>& simulation);

}  // namespace dlavp::platform
