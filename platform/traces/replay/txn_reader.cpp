#include "dlavp/platform/traces/replay/scanner.h"
#include "dlavp/platform/traces/replay/trace.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// The scanner would go on to the next line for it.
std::uint32_t txn_number(Scanner& in, const char* what, std::uint64_t most = UINT32_MAX) {
    if (in.at_line_end()) in.fail(fmt::format("expected {}, but the line ends", what));
    return static_cast<std::uint32_t>(in.number(what, most));
}

/// The low half is a word address; the high half holds flags of NVIDIA's test bench.
std::uint32_t txn_register(Scanner& in) { return (txn_number(in, "a register address") & 0xffff) * 4; }

void read_txn_range(Scanner& in, TraceCommand& command) {
    const std::uint32_t address = txn_number(in, "an address");
    const bool in_sram = address >> 28 == 0x5;
    if (!in_sram && address >> 31 == 0) in.fail("SRAM is at 0x5xxxxxxx, and DRAM from 0x80000000");
    command.at = {in_sram ? arch::Ram::sram : arch::Ram::dram, address};
    command.size = txn_number(in, "a size", largest_trace_range);
    command.file = in.token("a file name");
}

TraceCommand read_txn_command(Scanner& in) {
    using Kind = TraceCommand::Kind;
    const std::string_view name = in.word("a command");
    TraceCommand command{.kind = Kind::await_pin, .line = in.line()};
    if (name == "write_reg" || name == "read_reg") {
        command.kind = name == "write_reg" ? Kind::write : Kind::poll;
        command.reg = txn_register(in);
        if (command.kind == Kind::poll) command.mask = txn_number(in, "a mask");
        command.value = txn_number(in, "a value") & command.mask;
    } else if (name == "load_mem" || name == "dump_mem") {
        command.kind = name == "load_mem" ? Kind::load : Kind::check_file;
        read_txn_range(in, command);
    } else if (name != "wait") {
        const std::string_view shown = name.substr(0, 80);
        in.fail(fmt::format("unknown command '{}'; {}", shown,
                            suggest(shown, {"write_reg", "read_reg", "load_mem", "dump_mem", "wait"})));
    }
    if (!in.at_line_end()) in.fail("too many arguments; a comment starts with '#'");
    return command;
}

}  // namespace

Trace parse_txn(std::string_view text, const std::string& path, const arch::Config& config) {
    if (!config.older_design)
        refuse(path, "a .txn trace has the addresses of the older register map; use --config nv_full");
    Scanner in(text, path, "#");
    Trace trace{path, TraceLanguage::txn};
    while (!in.at_end()) trace.commands.push_back(read_txn_command(in));
    if (trace.commands.empty()) in.fail("the trace has no commands");
    return trace;
}

}  // namespace dlavp::platform
