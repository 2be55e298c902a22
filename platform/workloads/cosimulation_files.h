#pragma once

#include "dlavp/platform/soc/soc_spec.h"
#include "dlavp/support/output_folder.h"

namespace dlavp::platform {

/// Lists the waveforms and the files of traces in a subfolder.
std::vector<std::string> cosimulation_files(const OutputFolder& folder, const std::string& subfolder);

/// A worker writes waveforms and exported traces straight into subfolders of the output folder. While this object
/// lives they are its to write, and at its end their files count as dlavp's.
class CosimulationFiles {
public:
    /// Points the chip at the folder, if there is one. Refuses if those subfolders hold anything of the user's.
    CosimulationFiles(SocSpec& soc, OutputFolder* folder);
    ~CosimulationFiles();
    CosimulationFiles(const CosimulationFiles&) = delete;
    CosimulationFiles& operator=(const CosimulationFiles&) = delete;

private:
    OutputFolder* folder_;
    std::vector<std::string> subfolders_;
};

}  // namespace dlavp::platform
