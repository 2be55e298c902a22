#include "dlavp/platform/workloads/workload.h"

#include "dlavp/platform/workloads/cosimulation_files.h"
#include "dlavp/platform/workloads/linux/guest.h"
#include "dlavp/platform/workloads/linux/session.h"
#include "dlavp/platform/workloads/messages.h"

namespace dlavp::platform {
namespace {

class LinuxWorkload final : public Workload {
public:
    LinuxWorkload(const Scenario& scenario, const RunOptions& options)
        : scenario_(scenario), folder_(options.folder), guest_(open_guest(scenario.soc)) {}

    void outline(Result& result) const override {
        result.workloads[0].hashes.firmware = guest_.digest();
        result.firmware.emplace();
    }

    void prepare(Workers& /*workers*/) override {
        if (folder_ == nullptr) return;
        for (const char* name : {console_file, tree_file}) folder_->claim(name);
    }

    Measurements load(Workers& workers) override {
        SocSpec soc = scenario_.soc;
        const CosimulationFiles cosimulation(soc, folder_);
        Measurements measured;
        workers.simulate([&](Channel& channel) {
            channel.send(soc, guest_);
            keep(tree_file, channel.receive<Bytes>());
            const auto console = channel.receive<std::string>();
            keep(console_file, Bytes(console.begin(), console.end()));
            channel.receive(measured, run_);
            run_.console = console;
            for (const auto& [name, bytes] : channel.receive<std::map<std::string, Bytes>>())
                keep("files/" + name, bytes);
        });
        // The kernel and the command have no symbols here.
        run_.profile.clear();
        return measured;
    }

    void collect(Workers& /*workers*/, Result& result) override { result.firmware = std::move(run_); }

private:
    static constexpr const char* console_file = "console.txt";
    static constexpr const char* tree_file = "platform.dtb";

    void keep(const std::string& name, const Bytes& bytes) const {
        if (folder_ == nullptr) return;
        folder_->claim(name);
        folder_->write(name, bytes);
    }

    const Scenario& scenario_;
    OutputFolder* folder_;
    Guest guest_;
    FirmwareRun run_;
};

}  // namespace

const WorkloadKind linux_kind{"linux", [](const Scenario& scenario) { return scenario.application.boots_own_command; },
                              open_as<LinuxWorkload>, simulate_linux};

}  // namespace dlavp::platform
