#include "dlavp/platform/worker/workers.h"

#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

#include "dlavp/platform/worker/channel.h"

namespace dlavp::platform {
namespace {

/// A worker finds its socket here, so that it keeps the caller's standard streams.
constexpr int worker_socket = 3;

/// Returns the events of each descriptor.
template <std::size_t count>
std::array<pollfd, count> await_any(std::array<pollfd, count> descriptors) {
    while (poll(descriptors.data(), count, -1) < 0 && errno == EINTR) {
    }
    return descriptors;
}

[[noreturn]] void simulate_once(pid_t parent, const std::function<void(Channel&)>& simulation) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    Channel channel(worker_socket);
    const ChildOutcome outcome = attempt([&] {
        simulation(channel);
        return std::string();
    });
    std::fflush(nullptr);
    if (outcome.kind == ChildOutcome::Kind::returned) {
        channel.send();
        _exit(0);
    }
    channel.send_failure(outcome);
    _exit(1);
}

}  // namespace

class Workers::Process {
public:
    Process(const std::string& service, bool by_fork) {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot start a worker");
        }
        const int error = by_fork ? start_copy(service, ends[1]) : start_program(service, ends[1]);
        close(ends[1]);
        socket_ = ends[0];
        if (error == 0) return;
        close(socket_);
        refuse(worker_program(), "cannot start this program, which runs the simulations: {}", std::strerror(error));
    }
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() { stop(); }

    int socket() const { return socket_; }

    /// Returns the status that it ended with.
    int stop() {
        int status = 0;
        if (socket_ < 0) return status;
        shutdown(socket_, SHUT_RDWR);
        close(std::exchange(socket_, -1));
        while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
        }
        return status;
    }

private:
    int start_program(const std::string& service, int socket) {
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, socket, worker_socket);
        const char* words[] = {"dlavp", worker_flag, dlavp_version(), service.c_str(), nullptr};
        const int error = posix_spawn(&id_, worker_program(), &actions, nullptr, const_cast<char**>(words), environ);
        posix_spawn_file_actions_destroy(&actions);
        return error;
    }

    int start_copy(const std::string& service, int socket) {
        std::fflush(nullptr);
        id_ = fork();
        if (id_ != 0) return id_ < 0 ? errno : 0;
        dup2(socket, worker_socket);
        closefrom(worker_socket + 1);
        _exit(own_worker_main(service));
    }

    pid_t id_ = 0;
    int socket_ = -1;
};

const char* dlavp_version() { return DLAVP_VERSION; }

Workers::Workers(std::string service) : service_(std::move(service)) {
    idle_.push_back(std::make_unique<Process>(service_, own_worker_main != nullptr));
}

Workers::~Workers() = default;

void Workers::simulate(const std::function<void(Channel&)>& talk) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<Process>(service_, false));
    std::unique_ptr<Process> process = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    try {
        Channel channel(process->socket());
        talk(channel);
        channel.receive();
    } catch (const Channel::Closed&) {
        silent_ending(process->stop()).value();
    }
    lock.lock();
    idle_.push_back(std::move(process));
}

int serve(const std::function<void(Channel&)>& simulation) {
    constexpr pollfd hang_up{worker_socket, POLLRDHUP, 0};
    while (await_any<1>({{{worker_socket, POLLIN | POLLRDHUP, 0}}})[0].revents == POLLIN) {
        // The child holds one end of this pipe for as long as it lives.
        std::array<int, 2> alive{};
        const pid_t parent = getpid();
        const pid_t child = pipe(alive.data()) == 0 ? fork() : -1;
        if (child < 0) return EXIT_FAILURE;
        if (child == 0) simulate_once(parent, simulation);
        close(alive[1]);
        const bool abandoned = await_any<2>({hang_up, {alive[0], POLLIN, 0}})[0].revents != 0;
        if (abandoned) kill(child, SIGKILL);
        close(alive[0]);
        int status = 0;
        waitpid(child, &status, 0);
        if (abandoned) break;
        if (WIFSIGNALED(status)) std::raise(WTERMSIG(status));
        if (status != 0) return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

}  // namespace dlavp::platform
