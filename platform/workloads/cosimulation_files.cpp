#include "dlavp/platform/workloads/cosimulation_files.h"

#include <filesystem>

#include "dlavp/support/error.h"

namespace dlavp::platform {

CosimulationFiles::CosimulationFiles(SocSpec& soc, OutputFolder* folder) : folder_(folder) {
    if (folder == nullptr) return;
    soc.cosimulation.folder = folder->path();
    if (!soc.cosimulation.waveforms.empty()) subfolders_.emplace_back("waveforms");
    for (std::uint32_t core = 0; core < soc.cores && !soc.cosimulation.exported.empty(); ++core) {
        subfolders_.push_back(core == 0 ? "trace" : fmt::format("trace{}", core));
    }
    for (const std::string& subfolder : subfolders_) {
        const std::vector<std::string> earlier = cosimulation_files(*folder, subfolder);
        for (const std::string& name : earlier) folder->claim(name);
        for (const std::string& name : earlier) std::filesystem::remove(folder->path(name));
    }
}

CosimulationFiles::~CosimulationFiles() {
    try {
        for (const std::string& subfolder : subfolders_) {
            for (const std::string& name : cosimulation_files(*folder_, subfolder)) folder_->adopt_as_written(name);
        }
    } catch (const InputError&) {
        // A file that cannot be read stays off the list, which only keeps it from being replaced.
    }
}

std::vector<std::string> cosimulation_files(const OutputFolder& folder, const std::string& subfolder) {
    std::vector<std::string> names;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path(subfolder), absent)) {
        const std::filesystem::path extension = entry.path().extension();
        if (extension == ".fst" || extension == ".cfg" || extension == ".dat")
            names.push_back(subfolder / entry.path().filename());
    }
    return names;
}

}  // namespace dlavp::platform
