#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "dlavp/models/cpu_host/debug/gdb_stub.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::cpu_host {
namespace {

/// A hart with a page of memory at address 0, which is always about to store a word there.
class StoppedHost final : public DebugTarget {
public:
    Isa isa() const override { return Isa::rv64gc; }
    std::uint64_t read_register(unsigned number) override { return registers_.at(number); }
    void write_register(unsigned number, std::uint64_t value) override { registers_.at(number) = value; }
    std::uint64_t read_csr(unsigned number) override { return number; }
    void write_csr(unsigned /*number*/, std::uint64_t /*value*/) override {}
    std::optional<Access> next_access() override { return Access{0, 4, true}; }

    bool peek(std::uint64_t address, std::span<std::uint8_t> bytes) override {
        if (address > memory_.size() || bytes.size() > memory_.size() - address) return false;
        std::copy_n(memory_.begin() + address, bytes.size(), bytes.begin());
        return true;
    }

    bool poke(std::uint64_t address, std::span<const std::uint8_t> bytes) override {
        if (address > memory_.size() || bytes.size() > memory_.size() - address) return false;
        std::copy(bytes.begin(), bytes.end(), memory_.begin() + address);
        return true;
    }

private:
    std::array<std::uint8_t, 4096> memory_{};
    std::array<std::uint64_t, pc_register + 33> registers_{};
};

/// A fuzzer rarely finds a checksum, so each line becomes a sound packet unless it starts like one.
std::string as_packets(std::string_view text) {
    std::string stream;
    for (const std::string& line : split(text, '\n')) {
        const int sum = std::accumulate(line.begin(), line.end(), 0) & 0xff;
        stream += line.starts_with('$') ? line : fmt::format("${}#{:02x}", line, sum);
    }
    return stream;
}

}  // namespace
}  // namespace dlavp::cpu_host

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace dlavp::cpu_host;
    // Nobody reads the answers, so the stub finds the connection lost once they fill its buffer.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) != 0) return 0;
    const std::string stream = as_packets({reinterpret_cast<const char*>(data), size});
    send(ends[0], stream.data(), stream.size(), 0);
    shutdown(ends[0], SHUT_WR);

    StoppedHost host;
    GdbStub stub(GdbConnection::Connected{ends[1]}, [](const std::string& command, DebugTarget&) { return command; });
    try {
        for (int step = 0; step < 4; ++step) stub.before_instruction(host);
        stub.breakpoint_instruction(host);
        stub.faulted(host, "a fault");
    } catch (const dlavp::SimulationFault&) {
        // The debugger may kill the firmware.
    }
    close(ends[0]);
    return 0;
}
