#include "dlavp/models/nvdla/timing/validation.h"

#include <catch2/catch.hpp>

namespace dlavp::timing {

TEST_CASE("only the configurations and latencies that ran on RTL count as validated") {
    CHECK_FALSE(unvalidated_configuration(arch::nv_large));
    arch::Config wider = arch::nv_large;
    wider.atomic_c = 128;
    CHECK_THAT(unvalidated_configuration(wider).value_or(""),
               Catch::StartsWith("this configuration was not compared with RTL; these presets were: nv_small, ") &&
                   Catch::EndsWith(", nv_large, nv_full"));

    CHECK_FALSE(unvalidated_latency(arch::nv_small, 300));
    CHECK(unvalidated_latency(arch::nv_small, 301) ==
          "nv_small was compared with RTL at a memory latency of 1 to 300 cycles, not 301");
    CHECK(unvalidated_latency(arch::nv_medium_512, 200));
    CHECK(validated_on_default_dram(arch::nv_small));
    CHECK_FALSE(validated_on_default_dram(arch::nv_large));
}

TEST_CASE("a port with fewer beats in flight than after reset does not count as validated") {
    CHECK_FALSE(unvalidated_features(arch::nv_small, {}, {.dram = {.read_weights = {4, 2}}})
                    .has(UnvalidatedFeature::few_outstanding));
    CHECK(unvalidated_features(arch::nv_small, {}, {.sram = {.outstanding_writes = 255}})
              .has(UnvalidatedFeature::few_outstanding));
}

TEST_CASE("a layer names those of its features that no RTL run has measured") {
    using Names = std::vector<std::string>;
    arch::Job job;
    job.pdp.precision = arch::Precision::int16;
    CHECK_FALSE(unvalidated_features(arch::nv_large, job).any());
    job.conv.winograd = true;
    job.conv.precision = arch::Precision::fp16;
    CHECK(feature_names(unvalidated_features(arch::nv_large, job)) == Names{"fp16", "Winograd mode"});
    CHECK_FALSE(unvalidated_features(arch::nv_full, job).any());
    job.pipeline = arch::Pipeline::pdp;
    CHECK(feature_names(unvalidated_features(arch::nv_large, job)) == Names{"int16"});

    job.pipeline = arch::Pipeline::rubik;
    job.rubik = {.mode = arch::RubikMode::contract, .stride = {8, 1}};
    CHECK_FALSE(unvalidated_features(arch::nv_full, job).any());
    job.rubik.stride.x = 9;
    CHECK(feature_names(unvalidated_features(arch::nv_full, job)) == Names{"a contraction by more than 8 in x"});
    job.pipeline = arch::Pipeline::conv_sdp;
    job.sdp.batches = 2;
    job.sdp.bn.enabled = job.sdp.bn.stream.enabled = job.sdp.bn.stream.per_element = true;
    CHECK(feature_names(unvalidated_features(arch::nv_full, job)) == Names{"a batch with operands for each element"});
}

}  // namespace dlavp::timing
