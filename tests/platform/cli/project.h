#pragma once

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <filesystem>

#include "dlavp/platform/data/array_header.h"
#include "dlavp/platform/result/result_json.h"
#include "dlavp/support/csv.h"
#include "dlavp/support/files.h"
#include "dlavp/tests/harness/program.h"
#include "dlavp/tests/harness/reference_data.h"
#include "dlavp/tests/harness/temporary_folder.h"

namespace dlavp::platform {

inline double number_at(const Json& json, const std::string& name) {
    const Json* value = find_field(json, name);
    INFO(name);
    REQUIRE(value != nullptr);
    return value->get<double>();
}

/// This is a user's folder with the demo network, twelve made-up pictures, `full.yaml` and `timing.yaml`.
class Project : public testing::TemporaryFolder {
public:
    Project() {
        std::filesystem::copy(testing::source_path("networks/fashion.onnx"), path("net.onnx"));
        write_array("pictures.npy", {12, 1, 28, 28});
        write("full.yaml",
              "platform: {dram: {model: fixed, latency: 32}}\ncompile: {search: off}\n"
              "workload: {model: net.onnx, inputs: pictures.npy, calibration: pictures.npy, calibration_limit: 2}\n");
        write("timing.yaml", "extends: full.yaml\nmode: timing\nworkload: {inputs: null, calibration: null}\n");
    }

    /// Three small loadables, each with a scenario of its name, and their baseline, history and result.
    void add_released_files() const {
        std::filesystem::copy(testing::source_path("tests/platform/cli/stored/0.1.0"), path());
    }

    void write_array(const std::string& name, const Shape& shape) const {
        std::vector<float> values(element_count(shape));
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 1009) / 1009;
        write(name, npy_header(shape) + std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size()));
    }

    /// A line of bash in this folder, where `dlavp` is the program.
    testing::Finished shell(const std::string& line) const {
        return testing::run_shell("cd \"$1\"; PATH=${0%/*}:$PATH\n" + line, {path()});
    }

    /// The same, which must end with `status`. Returns all that it printed.
    std::string expect(int status, const std::string& line) const {
        const testing::Finished finished = shell(line);
        INFO(line << "\n" << finished.out << finished.err);
        REQUIRE(finished.status == status);
        return finished.out + finished.err;
    }

    Json json(const std::string& line) const {
        const testing::Finished finished = shell(line + " --json --quiet");
        INFO(line << "\n" << finished.err);
        REQUIRE(finished.status == 0);
        return parse_json(finished.out);
    }

    std::string text(const std::string& name) const { return read_text(path(name)); }
    bool has(const std::string& name) const { return std::filesystem::exists(path(name)); }
};

}  // namespace dlavp::platform
