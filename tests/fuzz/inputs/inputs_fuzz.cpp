// Offers one file to the readers of scenarios, arrays, labels and PNM pictures. The first byte chooses which.
#include <unistd.h>

#include <filesystem>

#include "dlavp/platform/data/array_header.h"
#include "dlavp/platform/data/labels.h"
#include "dlavp/platform/data/picture.h"
#include "dlavp/platform/scenario/scenario.h"
#include "dlavp/support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace dlavp::platform;
    static const std::string stem = std::filesystem::temp_directory_path() / fmt::format("dlavp-fuzz-{}", getpid());
    static const Samples three_samples = [] {
        dlavp::write_file(stem + ".npy", npy_header({3, 1}) + std::string(12, '\0'));
        return Samples(stem + ".npy", {}, "x", {1, 1});
    }();
    if (size == 0) return 0;
    dlavp::write_file(stem + ".csv", std::span(data + 1, size - 1));
    try {
        if (data[0] % 4 == 0) read_scenario(load_settings(stem + ".csv"));
        if (data[0] % 4 == 1) Samples(stem + ".csv", {}, "x", {1, -1, -1});
        if (data[0] % 4 == 2) read_labels(stem + ".csv", three_samples);
        if (data[0] % 4 == 3 && size > 2 && data[1] == 'P') read_picture(stem + ".csv");
    } catch (const dlavp::InputError&) {
        // A refusal is the right answer to most inputs.
    }
    return 0;
}
