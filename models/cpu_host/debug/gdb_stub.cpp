#include "dlavp/models/cpu_host/debug/gdb_stub.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "dlavp/models/cpu_host/debug/gdb_registers.h"
#include "dlavp/models/cpu_host/hart/instruction.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::cpu_host {
namespace {

constexpr const char* gdb_error = "E01";
constexpr unsigned gdb_pc_number = DebugTarget::pc_register;

std::string to_hex(std::string_view bytes) {
    std::string text;
    for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return text;
}

/// Hexadecimal numbers separated by commas. Empty unless there are `count`.
std::vector<std::uint64_t> hex_numbers(std::string_view text, std::size_t count) {
    std::vector<std::uint64_t> numbers;
    for (const std::string& part : split(text, ',')) {
        const char* end = part.data() + part.size();
        const auto result = std::from_chars(part.data(), end, numbers.emplace_back(), 16);
        if (result.ec != std::errc{} || result.ptr != end) return {};
    }
    return numbers.size() == count ? numbers : std::vector<std::uint64_t>{};
}

std::vector<std::uint8_t> from_hex(std::string_view text) {
    std::vector<std::uint8_t> bytes;
    for (; text.size() >= 2; text.remove_prefix(2)) {
        const auto number = hex_numbers(text.substr(0, 2), 1);
        if (number.empty()) return {};
        bytes.push_back(static_cast<std::uint8_t>(number[0]));
    }
    return bytes;
}

std::string read_gdb_register(DebugTarget& target, std::uint64_t number) {
    const std::vector<GdbRegister>& registers = gdb_registers(target.isa());
    if (number >= registers.size()) return gdb_error;
    const GdbRegister& known = registers[number];
    const std::uint64_t value = known.is_csr ? target.read_csr(known.number) : target.read_register(known.number);
    return to_hex({reinterpret_cast<const char*>(&value), known.bytes});
}

std::string write_gdb_register(DebugTarget& target, std::string_view arguments) {
    const std::vector<GdbRegister>& registers = gdb_registers(target.isa());
    const std::size_t equals = arguments.find('=');
    const auto numbers = hex_numbers(arguments.substr(0, equals), 1);
    const auto bytes = from_hex(arguments.substr(equals + 1));
    if (numbers.empty() || numbers[0] >= registers.size()) return gdb_error;
    const GdbRegister& known = registers[numbers[0]];
    if (bytes.size() != known.bytes) return gdb_error;
    std::uint64_t value = 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    known.is_csr ? target.write_csr(known.number, value) : target.write_register(known.number, value);
    return "OK";
}

std::string read_gdb_memory(DebugTarget& target, std::string_view arguments) {
    const auto numbers = hex_numbers(arguments, 2);
    if (numbers.empty()) return gdb_error;
    std::vector<std::uint8_t> bytes(std::min<std::size_t>(numbers[1], GdbConnection::longest_packet / 2));
    if (!target.peek(numbers[0], bytes)) return gdb_error;
    return to_hex({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::string write_gdb_memory(DebugTarget& target, std::string_view arguments) {
    const std::size_t colon = arguments.find(':');
    const auto numbers = hex_numbers(arguments.substr(0, colon), 2);
    const auto bytes = from_hex(arguments.substr(colon + 1));
    return !numbers.empty() && bytes.size() == numbers[1] && target.poke(numbers[0], bytes) ? "OK" : gdb_error;
}

}  // namespace

void GdbStub::before_instruction(DebugTarget& target) {
    constexpr std::uint32_t instructions_between_polls = 1 << 14;
    if (!std::exchange(started_, true)) {
        connection_.accept();
        converse(target);
    } else if (breakpoints_.contains(target.read_register(gdb_pc_number))) {
        stop(target, "T05swbreak:;");
    } else if (stepping_) {
        stop(target, "S05");
    } else if (++instructions_ % instructions_between_polls == 0 && connection_.interrupted()) {
        stop(target, "S02");
    }
    // On RISC-V, GDB expects a watchpoint to stop the hart before the access, and lifts it to step over that.
    while (const auto reason = watchpoint_hit(target)) stop(target, *reason);
}

std::optional<std::string> GdbStub::watchpoint_hit(DebugTarget& target) const {
    const auto access = watchpoints_.empty() || !connection_.open() ? std::nullopt : target.next_access();
    if (!access) return std::nullopt;
    for (const Watchpoint& point : watchpoints_) {
        const bool overlaps =
            access->address - point.address < point.bytes || point.address - access->address < access->bytes;
        if (!overlaps || point.kind == (access->write ? 3 : 2)) continue;
        constexpr const char* kinds[] = {"watch", "rwatch", "awatch"};
        return fmt::format("T05{}:{:x};", kinds[point.kind - 2], std::max(point.address, access->address));
    }
    return std::nullopt;
}

bool GdbStub::breakpoint_instruction(DebugTarget& target) {
    if (!connection_.open()) return false;
    const std::uint64_t pc = target.read_register(gdb_pc_number);
    stop(target, "S05");
    std::uint8_t bits = 0;
    if (target.read_register(gdb_pc_number) == pc && target.peek(pc, {&bits, 1})) {
        target.write_register(gdb_pc_number, pc + instruction_bytes(bits));
    }
    return true;
}

void GdbStub::faulted(DebugTarget& target, const std::string& message) {
    ending_ = true;
    print(message + "\n");
    stop(target, "S06");
    connection_.send("X06");
    connection_.close();
}

void GdbStub::exited(std::uint32_t status) {
    connection_.send(fmt::format("W{:02x}", status % 256));
    connection_.close();
}

void GdbStub::stop(DebugTarget& target, const std::string& reason) {
    last_stop_ = reason;
    connection_.send(reason);
    converse(target);
}

void GdbStub::converse(DebugTarget& target) {
    while (const auto packet = connection_.receive()) {
        const char command = packet->empty() ? ' ' : packet->front();
        if (std::string_view("cCsS").find(command) != std::string_view::npos) {
            stepping_ = command == 's' || command == 'S';
            return;
        }
        if (command != 'k') connection_.send(command == 'D' ? "OK" : answer(target, *packet));
        if (command == 'k' || command == 'D') connection_.close();
        if (command == 'k' && !ending_) throw SimulationFault("the debugger has killed the firmware");
    }
}

std::string GdbStub::answer(DebugTarget& target, std::string_view packet) {
    if (packet.empty()) return {};
    const std::string_view arguments = packet.substr(1);
    switch (packet.front()) {
        case '?':
            return last_stop_;
        case 'g': {
            std::string all;
            for (std::uint32_t number = 0; number <= gdb_pc_number; ++number) all += read_gdb_register(target, number);
            return all;
        }
        case 'p': {
            const auto numbers = hex_numbers(arguments, 1);
            return numbers.empty() ? gdb_error : read_gdb_register(target, numbers[0]);
        }
        case 'P':
            return write_gdb_register(target, arguments);
        case 'm':
            return read_gdb_memory(target, arguments);
        case 'M':
            return write_gdb_memory(target, arguments);
        case 'Z':
        case 'z':
            return change_point(packet.front() == 'Z', arguments);
        case 'H':
            return "OK";
        case 'q':
            return answer_query(target, packet);
        default:
            return {};
    }
}

std::string GdbStub::answer_query(DebugTarget& target, std::string_view packet) {
    constexpr std::string_view description = "qXfer:features:read:target.xml:";
    constexpr std::string_view command = "qRcmd,";
    if (packet.starts_with("qSupported")) {
        return fmt::format("PacketSize={:x};qXfer:features:read+;swbreak+", GdbConnection::longest_packet);
    }
    // GDB then detaches when it quits, and the run goes on to its results.
    if (packet.starts_with("qAttached")) return "1";
    if (packet.starts_with(description)) {
        const auto numbers = hex_numbers(packet.substr(description.size()), 2);
        const std::string xml = target_description(target.isa());
        if (numbers.empty() || numbers[0] > xml.size()) return gdb_error;
        return (numbers[1] < xml.size() - numbers[0] ? "m" : "l") + xml.substr(numbers[0], numbers[1]);
    }
    if (!packet.starts_with(command)) return {};
    const auto text = from_hex(packet.substr(command.size()));
    print(monitor_({text.begin(), text.end()}, target));
    return "OK";
}

std::string GdbStub::change_point(bool insert, std::string_view arguments) {
    const auto numbers = hex_numbers(arguments, 3);
    if (numbers.empty() || numbers[0] > 4) return gdb_error;
    const auto change = [&](auto& points, const auto& point) {
        const auto found = std::find(points.begin(), points.end(), point);
        if (insert) points.insert(points.end(), point);
        if (!insert && found != points.end()) points.erase(found);
    };
    numbers[0] < 2 ? change(breakpoints_, numbers[1])
                   : change(watchpoints_, Watchpoint{numbers[0], numbers[1], numbers[2]});
    return "OK";
}

void GdbStub::print(std::string_view text) {
    constexpr std::size_t piece = 256;
    for (std::size_t done = 0; done < text.size(); done += piece)
        connection_.send("O" + to_hex(text.substr(done, piece)));
}

}  // namespace dlavp::cpu_host
