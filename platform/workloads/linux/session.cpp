#include "dlavp/platform/workloads/linux/session.h"

#include <algorithm>
#include <filesystem>

#include "dlavp/firmware/abi/boot.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/platform/workloads/firmware/session.h"
#include "dlavp/platform/workloads/linux/guest.h"
#include "dlavp/platform/workloads/linux/terminal.h"
#include "dlavp/platform/workloads/messages.h"

namespace dlavp::platform {
namespace {

/// Answers our init, on top of what any firmware may ask.
class LinuxSession final : public FirmwareSession {
public:
    explicit LinuxSession(const SocSpec& spec)
        : FirmwareSession(spec), interactive_(spec.host.guest.value().command.empty()) {}

    std::map<std::string, Bytes> files;

private:
    bool has_terminal() const override { return interactive_; }
    std::string typed() override {
        return started_command_ ? terminal_.read(static_cast<double>(bus::now()) / bus::second) : "";
    }
    void shown(char letter) override {
        if (interactive_) Terminal::show(letter);
    }

    std::uint32_t call(std::uint32_t service, const Arguments& arguments) override {
        if (service == DLAVP_SERVICE_COMMAND_START) {
            started_command_ = true;
            inference_started(0);
        }
        if (service == DLAVP_SERVICE_COMMAND_END) inference_ended(0);
        if (service == DLAVP_SERVICE_FILE_BEGIN) begin_file(fetch(arguments));
        if (service == DLAVP_SERVICE_FILE_BYTES && file_ != nullptr) {
            const Bytes bytes = fetch(arguments);
            file_->insert(file_->end(), bytes.begin(), bytes.end());
        }
        return 0;
    }

    Bytes fetch(const Arguments& arguments) {
        constexpr std::uint32_t longest_piece = 1 << 20;
        Bytes bytes(std::min(arguments[1], longest_piece));
        fetched_ += bytes.size();
        if (fetched_ > largest_file) throw SimulationFault("the files in out/ have more than 2 GiB");
        if (!soc.host().peek(arguments[0], bytes)) throw SimulationFault("an output file's bytes are not in memory");
        return bytes;
    }

    /// The simulated system must not be able to name a file outside the folder of the results.
    void begin_file(const Bytes& letters) {
        const std::filesystem::path name =
            std::filesystem::path(std::string(letters.begin(), letters.end())).lexically_normal();
        const bool plain = std::ranges::all_of(letters, [](std::uint8_t letter) { return letter >= ' '; });
        if (!plain || name.empty() || name.is_absolute() || *name.begin() == "..") {
            throw SimulationFault("the name of a file in out/ has a control character, or leads outside it");
        }
        file_ = &files[name];
    }

    bool interactive_;
    bool started_command_ = false;
    Terminal terminal_;
    Bytes* file_ = nullptr;
    std::uint64_t fetched_ = 0;
};

}  // namespace

void simulate_linux(Channel& channel) {
    SocSpec spec;
    Guest guest;
    channel.receive(spec, guest);
    LinuxSession session(spec);
    channel.send(device_tree(guest, spec, session.soc));
    session.report(channel, [&] { return boot(guest, spec, session.soc); });
    channel.send(session.files);
}

}  // namespace dlavp::platform
