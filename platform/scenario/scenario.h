#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/compiler/driver/compile.h"
#include "dlavp/platform/data/preprocess.h"
#include "dlavp/platform/settings/settings.h"
#include "dlavp/platform/soc/soc_spec.h"

namespace dlavp::platform {

/// A value for each of a model's inputs, by name. A model with one input may leave the name empty.
template <typename T>
using ByInput = std::map<std::string, T>;

/// One network and its data.
struct WorkloadSpec {
    std::string key = "workload";  ///< or "workloads.N"
    std::string model{};
    std::string loadable{};
    std::optional<Setting> kernel{};
    std::map<std::string, std::string> constants{};  ///< files, by the names of a kernel's constants
    ByInput<std::string> inputs{};
    ByInput<std::string> calibration{};
    ByInput<Shape> shapes{};
    std::string labels{};
    std::string calibration_labels{};
    std::optional<std::size_t> limit{};
    std::optional<std::size_t> calibration_limit{};
    std::optional<Preprocess> preprocess{};
    std::vector<std::string> outputs{};
    bool reference = true;
    double rate = 0;  ///< frames a second; 0 releases each frame as soon as a core is free
    std::uint32_t core_count = 0;
    std::vector<std::uint32_t> cores{};
};

/// A file that goes into memory, or comes out of it.
struct Transfer {
    std::string file{};
    std::optional<Setting> at{};
    std::uint64_t bytes = 0;  ///< 0: as many as the file or the symbol has
};

/// A user's own firmware.
struct ApplicationSpec {
    std::string firmware{};  ///< empty if the scenario runs workloads
    bool random_fill = false;
    std::uint32_t seed = 1;
    std::vector<Transfer> loads{};
    std::vector<Transfer> dumps{};
};

struct Expectation {
    enum class Bound { min, max, equals };

    std::string field{};
    Bound bound = Bound::equals;
    Setting setting{};
};

/// A field of the result that a sweep optimises.
struct Objective {
    std::string field{};
    bool maximise = false;
    Setting setting{};
};

struct SweepSpec {
    std::vector<Setting> axes{};    ///< each with the swept key, and a list of its values
    std::vector<Setting> points{};  ///< each a map of keys
    std::size_t sample = 0;         ///< how many points to draw; 0 for all
    std::uint64_t seed = 1;
    unsigned timeout_seconds = 3600;
    std::vector<Objective> objectives{};
};

/// A scenario whose keys and values have been checked. The files that it names have not been opened.
struct Scenario {
    Settings settings{};
    SocSpec system{};
    std::vector<WorkloadSpec> workloads{};
    ApplicationSpec application{};
    compiler::CompileOptions compile{};
    std::uint32_t cores_per_inference = 0;  ///< 0: all cores if there is one sample, else one
    std::string technology{};               ///< a file of figures for power and area
    std::vector<Expectation> expectations{};
    SweepSpec sweep{};
    std::vector<std::string> warnings{};

    /// Throws InputError, pointing at the last setting at or below `key`, or at the file if there is none.
    [[noreturn]] void refuse(const std::string& key, const std::string& message, const std::string& advice) const;
};

/// Reads a file, and lays "KEY=VALUE" assignments over it.
Settings load_settings(const std::string& path, const std::vector<std::string>& assignments = {});

/// Throws InputError for an unknown key, a wrong value or an impossible platform.
Scenario read_scenario(const Settings& settings);

/// Only what `sweep` needs: the base of a sweep need not be a legal point itself.
SweepSpec read_sweep(const Settings& settings);

}  // namespace dlavp::platform
