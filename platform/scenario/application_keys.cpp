#include <cmath>

#include "dlavp/firmware/abi/linux_files.h"
#include "dlavp/platform/scenario/keys.h"

namespace dlavp::platform {
namespace {

/// Nothing that is written by hand runs as long as a host operator on a large tensor may.
constexpr std::uint64_t own_instruction_limit = 2'000'000'000;

/// The first of Linux's keys also gives the host what Linux needs.
LinuxSpec& guest_of(Scenario& s) {
    HostSpec& host = s.soc.host;
    if (host.guest) return *host.guest;
    if (const auto isa = s.settings.find("platform.host.isa");
        isa && isa->value.kind != Node::Kind::null && !facts(host.isa).supervisor) {
        isa->refuse("Linux needs rv64gc");
    }
    host.isa = cpu_host::Isa::rv64gc;
    host.handles_exceptions = true;
    return host.guest.emplace();
}

void add_linux_keys(std::vector<Key>& keys) {
    keys.insert(
        keys.end(),
        {{"platform.host.linux.kernel", form::text, "a RISC-V Linux Image to boot, such as that of ./dev linux",
          [](Scenario& s, const Entry& e) { guest_of(s).kernel = e.path(); }},
         {"platform.host.linux.initramfs", form::text, "its root file system, as cpio (none)",
          [](Scenario& s, const Entry& e) { guest_of(s).initramfs = e.path(); }},
         {"platform.host.linux.sbi", form::text, "OpenSBI's fw_dynamic.bin (that of Debian's package)",
          [](Scenario& s, const Entry& e) { guest_of(s).sbi = e.path(); }},
         {"platform.host.linux.files", form::list, "files and folders that appear in the command's folder",
          [](Scenario& s, const Entry& e) {
              for (const Setting& item : e.items()) guest_of(s).files.push_back(item.path());
          }},
         {"platform.host.linux.command", form::text, "what to run (without it or a workload, an interactive console)",
          [](Scenario& s, const Entry& e) {
              if (e.text().empty() || e.text().size() > DLAVP_LONGEST_COMMAND) {
                  e.refuse("give a command of 1 to " + std::to_string(DLAVP_LONGEST_COMMAND) + " characters");
              }
              guest_of(s).command = e.text();
              if (!s.settings.find("platform.host.instruction_limit"))
                  s.soc.host.instruction_limit = own_instruction_limit;
          }},
         {"platform.host.linux.arguments", form::text, "more of the kernel's command line",
          [](Scenario& s, const Entry& e) {
              if (e.text().size() > 800) e.refuse("the kernel has room for 800 more characters");
              guest_of(s).arguments = e.text();
          }},
         {"platform.host.linux.timeout", form::quantity, "simulated time after which the command counts as hung (60 s)",
          [](Scenario& s, const Entry& e) {
              if (!(e.seconds() >= 1e-3 && e.seconds() <= 1e6)) e.refuse("give 1 ms to 1000000 s");
              guest_of(s).timeout = std::llround(e.seconds() * bus::second);
          }}});
}

Transfer& transfer_at(std::vector<Transfer>& transfers, const Entry& e) {
    if (transfers.size() <= e.index) transfers.resize(e.index + 1);
    return transfers[e.index];
}

std::string dump_name(const Entry& e) {
    std::string name = e.text();
    if (name.empty() || name.starts_with('.') || name.find_first_of("/\\") != std::string::npos) {
        e.refuse("give a plain file name; it goes into the folder of the results");
    }
    for (const char* taken : {"result.", "report.", "trace.", "graph.", "console.", "output_"}) {
        if (name.starts_with(taken))
            e.refuse(std::string("names that begin with '") + taken + "' are for the run's own files");
    }
    return name;
}

}  // namespace

void add_application_keys(std::vector<Key>& keys) {
    const std::vector<std::string> fills{"zero", "random"};
    std::vector<std::string> isas;
    isas.reserve(cpu_host::isas.size());
    for (const cpu_host::IsaFacts& isa : cpu_host::isas) isas.emplace_back(isa.name);
    keys.push_back({"platform.host.isa", form::choice(isas), "the host's instruction set (rv32imc; with Linux, rv64gc)",
                    [=](Scenario& s, const Entry& e) { s.soc.host.isa = static_cast<cpu_host::Isa>(e.choice(isas)); }});
    keys.insert(
        keys.end(),
        {{"platform.host.firmware", form::text, "your own ELF file, which runs in place of a workload",
          [](Scenario& s, const Entry& e) {
              s.application.firmware = e.path();
              if (!s.settings.find("platform.host.instruction_limit"))
                  s.soc.host.instruction_limit = own_instruction_limit;
          }},
         {"platform.host.handles_exceptions", form::flag, "exceptions go to mtvec, and do not end the run (false)",
          [](Scenario& s, const Entry& e) { s.soc.host.handles_exceptions = e.flag(); }},
         {"memory.fill", form::choice(fills), "what memory holds before your firmware is loaded (zero)",
          [=](Scenario& s, const Entry& e) { s.application.random_fill = e.choice(fills) == 1; }},
         {"memory.seed", form::integer, "of the random fill (1)",
          [](Scenario& s, const Entry& e) { s.application.seed = e.word(0, UINT32_MAX); }},
         {"memory.load.#.file", form::text, "a file whose bytes go into memory before the firmware starts",
          [](Scenario& s, const Entry& e) { transfer_at(s.application.loads, e).file = e.path(); }},
         {"memory.load.#.at", form::text, "an address, a symbol, or symbol+offset",
          [](Scenario& s, const Entry& e) { transfer_at(s.application.loads, e).at = e; }},
         {"memory.dump.#.file", form::text, "a file to write beside result.json when the firmware has exited",
          [](Scenario& s, const Entry& e) { transfer_at(s.application.dumps, e).file = dump_name(e); }},
         {"memory.dump.#.at", form::text, "an address, a symbol, or symbol+offset",
          [](Scenario& s, const Entry& e) { transfer_at(s.application.dumps, e).at = e; }},
         {"memory.dump.#.size", form::quantity, "its bytes (the symbol's)",
          [](Scenario& s, const Entry& e) { transfer_at(s.application.dumps, e).bytes = e.bytes(1, 1ULL << 31); }}});
    add_linux_keys(keys);
}

}  // namespace dlavp::platform
