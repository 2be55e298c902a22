#include "dlavp/platform/scenario/keys.h"

namespace dlavp::platform {
namespace {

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
    keys.insert(
        keys.end(),
        {{"platform.host.firmware", form::text, "your own RV32IMC ELF file, which runs in place of a workload",
          [](Scenario& s, const Entry& e) {
              // Nothing that is written by hand runs as long as a host operator on a large tensor may.
              constexpr std::uint64_t instruction_limit = 2'000'000'000;
              s.application.firmware = e.path();
              if (!s.settings.find("platform.host.instruction_limit")) s.soc.host.instruction_limit = instruction_limit;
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
}

}  // namespace dlavp::platform
