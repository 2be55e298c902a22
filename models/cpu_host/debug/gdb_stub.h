#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "dlavp/models/cpu_host/debug/gdb_connection.h"
#include "dlavp/models/cpu_host/debugger.h"

namespace dlavp::cpu_host {

/// Lets GDB debug the firmware. It holds the host before its first instruction until GDB has connected.
class GdbStub final : public Debugger {
public:
    /// Answers GDB's "monitor" command with the text to show.
    using Monitor = std::function<std::string(const std::string& command, DebugTarget& target)>;

    GdbStub(std::uint16_t port, Monitor monitor) : connection_(port), monitor_(std::move(monitor)) {}
    GdbStub(GdbConnection::Connected socket, Monitor monitor) : connection_(socket), monitor_(std::move(monitor)) {}

    std::uint16_t port() const { return connection_.port(); }

    void before_instruction(DebugTarget& target) override;
    bool breakpoint_instruction(DebugTarget& target) override;
    void faulted(DebugTarget& target, const std::string& message) override;
    void exited(std::uint32_t status) override;

private:
    struct Watchpoint {
        std::uint64_t kind = 0;  ///< As in the Z packet: 2 for writes, 3 for reads, 4 for both.
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;

        bool operator==(const Watchpoint&) const = default;
    };

    std::optional<std::string> watchpoint_hit(DebugTarget& target) const;
    void stop(DebugTarget& target, const std::string& reason);
    /// Answers packets until one resumes the host.
    void converse(DebugTarget& target);
    std::string answer(DebugTarget& target, std::string_view packet);
    std::string answer_query(DebugTarget& target, std::string_view packet);
    std::string change_point(bool insert, std::string_view arguments);
    void print(std::string_view text);

    GdbConnection connection_;
    Monitor monitor_;
    bool started_ = false;
    bool stepping_ = false;
    bool ending_ = false;  ///< The run is over whatever GDB does.
    std::uint32_t instructions_ = 0;
    std::string last_stop_ = "S05";
    std::multiset<std::uint64_t> breakpoints_;
    std::vector<Watchpoint> watchpoints_;
};

}  // namespace dlavp::cpu_host
