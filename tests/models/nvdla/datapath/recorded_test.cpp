#include <catch2/catch.hpp>

#include "dlavp/models/nvdla/datapath/datapath.h"
#include "dlavp/support/digest.h"
#include "random_layers.h"

// The reference traces reach few of nv_full's modes. These are digests of memory after seeded layers, each of which
// left the same memory on NVIDIA's C model. A change to RandomLayer changes the layers, and so voids the record.

namespace dlavp::testing {
namespace {

using namespace arch;

Job scaled(Job job) {
    if (job.conv.precision != Precision::fp16) job.sdp.converter.shift = job.conv.precision == Precision::int8 ? 8 : 17;
    return job;
}

Job layer_in_mode(RandomLayer& layer, const std::string& mode, std::uint32_t seed) {
    if (mode == "direct" || mode == "image") return scaled(layer.convolution(mode == "image"));
    if (mode == "Winograd") {
        Job job = scaled(layer.winograd());
        if (seed % 4 == 0) layer.compress_weights(job.conv);
        return job;
    }
    Job job = layer.job(mode == "PDP" ? Pipeline::pdp : mode == "CDP" ? Pipeline::cdp : Pipeline::sdp);
    if (mode == "PDP" && seed % 2) layer.split_width(job.pdp);
    if (mode == "SDP between precisions") layer.mix_precisions(job.sdp);
    return job;
}

std::string digest_of_layers(const std::string& mode, Precision precision, std::uint32_t layers) {
    Digest digest;
    for (std::uint32_t seed = 0; seed < layers; ++seed) {
        RandomLayer layer(nv_full, precision, seed);
        const Job job = layer_in_mode(layer, mode, seed);
        datapath::Datapath(nv_full, layer.memory).run(job);
        digest.add(layer.memory.bytes);
    }
    return digest.finish().substr(0, 8);
}

}  // namespace

TEST_CASE("nv_full's modes give the recorded bytes in int8, int16 and fp16", "[slow]") {
    const auto [mode, layers, expected] = GENERATE(table<std::string, std::uint32_t, std::string>({
        {"direct", 20, "697cdc02 72495a68 cb1e2c46"},
        {"image", 50, "b511a33e 742fe19c 3ebc5a3b"},
        {"Winograd", 10, "4c5a15ce 44fb9d39 f1751863"},
        {"SDP", 38, "421fca85 c29f4882 59e2471c"},
        {"SDP between precisions", 20, "2ca2f243 a7eba8c9 d8ad97b9"},
        {"PDP", 17, "d2730f0a 5ffb4f2c 452ba3a8"},
        {"CDP", 30, "2beffe3f 3710ba4b f955b0f8"},
    }));
    INFO(mode);
    CHECK(digest_of_layers(mode, Precision::int8, layers) + " " + digest_of_layers(mode, Precision::int16, layers) +
              " " + digest_of_layers(mode, Precision::fp16, layers) ==
          expected);
}

}  // namespace dlavp::testing
