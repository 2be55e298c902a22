#include "dlavp/models/devices/interrupt_controller.h"

#include "test_chip.h"

namespace dlavp::devices {
namespace {

TEST_CASE_METHOD(testing::DeviceBench<InterruptController>,
                 "every line shows as pending, and only an enabled one interrupts") {
    testing::Driver::run([&] {
        chip.lines[31].write(true);
        sc_core::wait(sc_core::SC_ZERO_TIME);
        CHECK(driver.read(DLAVP_INTERRUPT_PENDING) == 1U << 31);
        driver.write(DLAVP_INTERRUPT_ENABLE, INT32_MAX);
        CHECK(!device.is_raised(0));
        driver.write(DLAVP_INTERRUPT_ENABLE, 1U << 31);
        CHECK(device.is_raised(0));
        CHECK(!driver.write(DLAVP_INTERRUPT_PENDING, 0));
    });
}

}  // namespace
}  // namespace dlavp::devices
