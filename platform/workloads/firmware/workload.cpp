#include <zlib.h>

#include "dlavp/platform/workloads/cosimulation_files.h"
#include "dlavp/platform/workloads/firmware/firmware.h"
#include "dlavp/platform/workloads/messages.h"
#include "dlavp/support/digest.h"

namespace dlavp::platform {
namespace {

class FirmwareWorkload final : public Workload {
public:
    FirmwareWorkload(const Scenario& scenario, const RunOptions& options)
        : scenario_(scenario), options_(options), folder_(options.folder), firmware_(open_firmware(scenario)) {
        for (const Transfer& load : scenario.application.loads) options.files->digest(load.file);
    }

    void outline(Result& result) const override {
        Digest loads;
        for (const UserFirmware::Load& load : firmware_.loads) loads.add(load.content);
        result.workloads[0].hashes.inputs = loads.finish();
        result.workloads[0].hashes.firmware = options_.files->digest(firmware_.name);
        result.firmware.emplace();
    }

    void prepare(Workers& /*workers*/) override {
        if (folder_ == nullptr) return;
        folder_->claim(console_file);
        for (const UserFirmware::Dump& dump : firmware_.dumps) folder_->claim(dump.file);
    }

    Measurements load(Workers& workers) override {
        SocSpec soc = scenario_.soc;
        const CosimulationFiles cosimulation(soc, folder_);
        Measurements measured;
        workers.simulate([&](Channel& channel) {
            channel.send(soc, firmware_);
            const auto console = channel.receive<std::string>();
            if (folder_ != nullptr) folder_->write(console_file, console);
            channel.receive(measured, run_);
            run_.console = console;
            for (const UserFirmware::Dump& dump : firmware_.dumps) {
                const auto bytes = channel.receive<Bytes>();
                run_.dumps.push_back(
                    {dump.file, dump.bytes, static_cast<std::uint32_t>(crc32_z(0, bytes.data(), bytes.size()))});
                if (folder_ != nullptr) folder_->write(dump.file, bytes);
            }
        });
        return measured;
    }

    void collect(Workers& /*workers*/, Result& result) override { result.firmware = std::move(run_); }

private:
    static constexpr const char* console_file = "console.txt";

    const Scenario& scenario_;
    const RunOptions& options_;
    OutputFolder* folder_;
    UserFirmware firmware_;
    FirmwareRun run_;
};

}  // namespace

const WorkloadKind firmware_kind{"firmware",
                                 [](const Scenario& scenario) { return !scenario.application.firmware.empty(); },
                                 open_as<FirmwareWorkload>, simulate_firmware};

}  // namespace dlavp::platform
