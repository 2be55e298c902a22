#include "dlavp/models/devices/clint.h"

#include "test_chip.h"

namespace dlavp::devices {
namespace {

TEST_CASE_METHOD(testing::DeviceBench<Clint>, "the CLINT counts, and raises its timer and software interrupts") {
    testing::Driver::run([&] {
        const auto outputs = device.ports().processor_interrupts;
        driver.delay = bus::to_sc_time(chip.host_clock().time(0x2'0000'0007));
        CHECK(driver.read(Clint::mtime) == 7);
        CHECK(driver.read(Clint::mtime + 4) == 2);
        driver.write(Clint::mtimecmp, 100);
        driver.write(Clint::mtimecmp + 4, 0);
        CHECK(!outputs[0]->is_raised(200 * bus::nanosecond - 1));
        CHECK(outputs[0]->is_raised(200 * bus::nanosecond));
        CHECK(!outputs[1]->is_raised(0));
        driver.write(Clint::msip, 1);
        CHECK(outputs[1]->is_raised(0));
    });
}

}  // namespace
}  // namespace dlavp::devices
