#include "dlavp/models/devices/timer.h"

#include "test_chip.h"

namespace dlavp::devices {
namespace {

TEST_CASE_METHOD(testing::DeviceBench<Timer>,
                 "the timer counts at its reader's time, and rises exactly at the compare value") {
    testing::Driver::run([&] {
        driver.delay = bus::to_sc_time(chip.host_clock().time(0x1'0000'0007));
        CHECK(driver.read(DLAVP_TIMER_TIME_LOW) == 7);
        CHECK(driver.read(DLAVP_TIMER_TIME_HIGH) == 1);
        CHECK(!driver.write(DLAVP_TIMER_TIME_LOW, 0));
        driver.write(DLAVP_TIMER_COMPARE_LOW, 100);
        CHECK(device.rises_at() == bus::never);
        driver.write(DLAVP_TIMER_COMPARE_HIGH, 0);
        CHECK(driver.read(DLAVP_TIMER_COMPARE_LOW) == 100);
        CHECK(!device.is_raised(200 * bus::nanosecond - 1));
        CHECK(device.is_raised(200 * bus::nanosecond));
        CHECK(bus::now() == 0);
    });
}

}  // namespace
}  // namespace dlavp::devices
