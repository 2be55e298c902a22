#include <fmt/core.h>

#include <map>

#include "dlavp/models/nvdla/arch/register_table.h"
#include "dlavp/platform/traces/replay/scanner.h"
#include "dlavp/platform/traces/replay/trace.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

template <typename Value>
using NameTable = std::map<std::string, Value, std::less<>>;

const NameTable<arch::Register>& trace_register_names() {
    static const auto names = [] {
        NameTable<arch::Register> table;
        for (const arch::RegisterInfo& info : arch::register_table) {
            table[fmt::format("NVDLA_{}.{}_0", unit_name(info.reg.unit), info.name)] = info.reg;
        }
        return table;
    }();
    return names;
}

const NameTable<std::uint32_t>& done_bit_names() {
    static const auto names = [] {
        NameTable<std::uint32_t> table;
        for (const arch::DoneInfo& info : arch::done_sources) {
            for (const std::uint32_t group : {0U, 1U}) {
                table[lower_case(fmt::format("{}_{}", info.name, group))] = done_bit(info.source, group);
            }
        }
        return table;
    }();
    return names;
}

class CfgReader {
public:
    CfgReader(std::string_view text, const std::string& path, const arch::Config& config)
        : in_(text, path, "//"), config_(config), trace_{path, TraceLanguage::cfg} {}

    Trace read() {
        static const NameTable<void (CfgReader::*)()> readers{
            {"mem_init", &CfgReader::mem_init},       {"mem_load", &CfgReader::mem_load},
            {"reg_write", &CfgReader::reg_write},     {"poll_reg_equal", &CfgReader::poll_reg_equal},
            {"intr_notify", &CfgReader::intr_notify}, {"check_crc", &CfgReader::check_crc},
            {"check_nothing", &CfgReader::ignore},    {"sync_notify", &CfgReader::ignore},
            {"sync_wait", &CfgReader::ignore}};
        while (!in_.at_end()) {
            const auto reader = look_up(readers, in_.word("a command"), "command");
            line_ = in_.line();
            in_.expect('(');
            (this->*reader)();
            in_.expect(')');
            in_.expect(';');
        }
        if (trace_.commands.empty()) in_.fail("the trace has no commands");
        return std::move(trace_);
    }

private:
    using Kind = TraceCommand::Kind;

    template <typename Value>
    Value look_up(const NameTable<Value>& table, std::string_view name, const char* what) const {
        if (const auto entry = table.find(name); entry != table.end()) return entry->second;
        constexpr std::size_t longest_name = 80;
        name = name.substr(0, longest_name);
        std::vector<std::string> names;
        // A register of a known unit is sought among that unit's alone.
        const std::string_view unit = name.substr(0, name.find('.') + 1);
        const auto first = table.lower_bound(unit);
        const bool known = first != table.end() && first->first.starts_with(unit);
        for (const auto& entry : table) {
            if (!known || entry.first.starts_with(unit)) names.push_back(entry.first);
        }
        std::string advice = suggest(name, names);
        if (advice.size() > 4 * longest_name) advice = fmt::format("names look like {}", names.back());
        in_.fail(fmt::format("unknown {} '{}'; {}", what, name, advice));
    }

    TraceCommand& add(Kind kind) {
        trace_.commands.push_back({.kind = kind, .line = line_});
        return trace_.commands.back();
    }

    /// A memory, an address and the comma after them.
    arch::Location location() {
        static const NameTable<arch::Ram> memories{
            {"pri_mem", arch::Ram::dram}, {"1", arch::Ram::dram}, {"sec_mem", arch::Ram::sram}, {"0", arch::Ram::sram}};
        const arch::Ram ram = look_up(memories, in_.word("a memory"), "memory");
        in_.expect(',');
        const std::uint64_t address = in_.number("an address", trace_memory_size(config_) - 1);
        in_.expect(',');
        return {ram, address};
    }

    void range(TraceCommand& command) {
        command.at = location();
        command.size =
            in_.number("a size", std::min(largest_trace_range, trace_memory_size(config_) - command.at.address));
        in_.expect(',');
    }

    void register_and_value(TraceCommand& command) {
        const arch::Register reg = look_up(trace_register_names(), in_.word("a register"), "register");
        if (reg.unit == arch::Unit::cfgrom && config_.older_design) in_.fail("nv_full has no configuration ROM");
        command.reg = register_address(config_, reg);
        in_.expect(',');
        command.value = in_.number32("a value");
    }

    void mem_init() {
        range(add(Kind::zero));
        if (in_.word("a pattern") != "ALL_ZERO") in_.fail("the only pattern is ALL_ZERO; load other data from a file");
    }

    void mem_load() {
        TraceCommand& command = add(Kind::load);
        command.at = location();
        command.size = UINT64_MAX;
        command.file = in_.quoted("a file name");
    }

    void reg_write() { register_and_value(add(Kind::write)); }
    void poll_reg_equal() { register_and_value(add(Kind::poll)); }

    void intr_notify() {
        add(Kind::take_done).mask = look_up(done_bit_names(), lower_case(in_.word("an interrupt")), "interrupt");
        in_.expect(',');
        in_.word("a name for the event");
    }

    void check_crc() {
        in_.word("the name of an event");
        in_.expect(',');
        TraceCommand& command = add(Kind::check_crc);
        range(command);
        command.value = in_.number32("a CRC");
        command.file = fmt::format("expected{}.dat", checks_++);
    }

    /// Commands that only order the threads of NVIDIA's test bench.
    void ignore() {
        do {
            in_.word("a name");
        } while (in_.accept(','));
    }

    Scanner in_;
    arch::Config config_;
    Trace trace_;
    std::uint32_t line_ = 0;
    std::uint32_t checks_ = 0;
};

}  // namespace

Trace parse_cfg(std::string_view text, const std::string& path, const arch::Config& config) {
    return CfgReader(text, path, config).read();
}

}  // namespace dlavp::platform
