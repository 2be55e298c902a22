#include "dlavp/support/processes.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <system_error>
#include <vector>

namespace dlavp {
namespace {

using Kind = ChildOutcome::Kind;

/// A forked process that sends its outcome down a pipe.
class Child {
public:
    Child(std::size_t index, unsigned seconds, const std::function<std::string()>& work) : index_(index) {
        std::array<int, 2> ends{};
        std::fflush(nullptr);  // The child would otherwise print our buffered output again.
        const pid_t parent = getpid();
        if (pipe2(ends.data(), O_CLOEXEC) == 0) id_ = fork();
        if (id_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
        if (id_ == 0) serve(parent, ends[1], seconds, work);
        close(ends[1]);
        pipe_ = ends[0];
    }

    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    ~Child() {
        close(pipe_);
        if (id_ <= 0) return;
        kill(id_, SIGKILL);
        waitpid(id_, nullptr, 0);
    }

    std::size_t index() const { return index_; }
    int descriptor() const { return pipe_; }

    /// Takes what the child has sent so far, and says whether that was all.
    bool receive() {
        std::array<char, 65536> block{};
        const ssize_t count = read(pipe_, block.data(), block.size());
        if (count > 0) received_.append(block.data(), static_cast<std::size_t>(count));
        return count == 0;
    }

    ChildOutcome collect() {
        int status = 0;
        waitpid(id_, &status, 0);
        id_ = 0;
        if (status != 0 || received_.empty()) return silent_ending(status);
        return from_message<ChildOutcome>(std::move(received_));
    }

private:
    [[noreturn]] static void serve(pid_t parent, int descriptor, unsigned seconds,
                                   const std::function<std::string()>& work) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) _exit(1);  // It died before we could ask to follow.
        alarm(seconds);
        const std::string message = to_message(attempt(work));
        std::FILE* answer = fdopen(descriptor, "wb");
        std::fwrite(message.data(), 1, message.size(), answer);
        std::fflush(nullptr);
        _exit(std::ferror(answer));
    }

    std::size_t index_;
    pid_t id_ = -1;
    int pipe_ = -1;
    std::string received_;
};

}  // namespace

ChildOutcome attempt(const std::function<std::string()>& work) {
    try {
        return {Kind::returned, work()};
    } catch (const InputError& error) {
        return {Kind::input_error, error.what(), error.diagnostic};
    } catch (const InstructionLimitReached& fault) {
        return {Kind::instruction_limit, fault.what()};
    } catch (const SimulationFault& fault) {
        return {Kind::simulation_fault, fault.what()};
    } catch (const std::bad_alloc&) {
        return {Kind::out_of_memory, out_of_memory};
    } catch (const std::exception& error) {
        return {Kind::crashed, error.what()};
    }
}

ChildOutcome silent_ending(int status) {
    if (!WIFSIGNALED(status)) return {Kind::crashed, "the process ended without an answer"};
    if (WTERMSIG(status) == SIGALRM) return {Kind::timed_out, "the time limit ran out"};
    return {Kind::crashed, fmt::format("the process ended with the signal '{}'", strsignal(WTERMSIG(status)))};
}

const std::string& ChildOutcome::value() const {
    if (kind == Kind::returned) return text;
    if (kind == Kind::input_error) throw InputError(diagnostic);
    if (kind == Kind::instruction_limit) throw InstructionLimitReached(text);
    if (kind == Kind::simulation_fault) throw SimulationFault(text);
    if (kind == Kind::out_of_memory) throw std::bad_alloc();
    throw std::runtime_error(text);
}

void run_in_children(std::size_t count, ChildLimits limits, const std::function<std::string(std::size_t)>& work,
                     const std::function<void(std::size_t, const ChildOutcome&)>& finished) {
    std::list<Child> children;
    for (std::size_t next = 0; next < count || !children.empty();) {
        for (; next < count && children.size() < std::max(limits.jobs, 1U); ++next) {
            children.emplace_back(next, limits.seconds, [&] { return work(next); });
        }
        std::vector<pollfd> pipes;
        pipes.reserve(children.size());
        for (const Child& child : children) pipes.push_back({child.descriptor(), POLLIN, 0});
        poll(pipes.data(), pipes.size(), -1);
        auto child = children.begin();
        for (const pollfd& polled : pipes) {
            if (polled.revents != 0 && child->receive()) {
                finished(child->index(), child->collect());
                child = children.erase(child);
            } else {
                ++child;
            }
        }
    }
}

std::string run_in_child(const std::function<std::string()>& work) {
    std::string answer;
    run_in_children(
        1, {}, [&](std::size_t) { return work(); },
        [&](std::size_t, const ChildOutcome& outcome) { answer = outcome.value(); });
    return answer;
}

}  // namespace dlavp
