#include "dlavp/models/devices/plic.h"

#include "test_chip.h"

namespace dlavp::devices {
namespace {

TEST_CASE_METHOD(testing::DeviceBench<Plic>,
                 "the PLIC hands out sources by priority, and holds each until it is complete") {
    testing::Driver::run([&] {
        const auto outputs = device.ports().processor_interrupts;
        const std::uint64_t claim = Plic::claim + Plic::context_stride;
        for (const int line : {0, 31}) chip.lines[line].write(true);
        sc_core::wait(sc_core::SC_ZERO_TIME);
        driver.write(4 * 1, 2);
        driver.write(4 * 32, 3);
        driver.write(Plic::enable_bits + Plic::enable_stride, 2);
        driver.write(Plic::enable_bits + Plic::enable_stride + 4, 1);
        driver.write(Plic::threshold + Plic::context_stride, 2);
        CHECK(!outputs[0]->is_raised(0));
        CHECK(outputs[1]->is_raised(0));
        CHECK(driver.read(claim) == 32);
        CHECK(!outputs[1]->is_raised(0));
        CHECK(driver.read(claim) == 1);
        CHECK(driver.read(claim) == 0);
        driver.write(claim, 32);
        CHECK(driver.read(Plic::pending_bits) == 0);
        CHECK(driver.read(Plic::pending_bits + 4) == 1);
    });
}

}  // namespace
}  // namespace dlavp::devices
