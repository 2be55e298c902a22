#include "dlavp/models/devices/control.h"

#include "test_chip.h"

namespace dlavp::devices {
namespace {

TEST_CASE_METHOD(testing::DeviceBench<Control>,
                 "the control device passes markers on at their time, and answers calls") {
    testing::Driver::run([&] {
        driver.delay = bus::to_sc_time(5000);
        driver.write(DLAVP_CONTROL_REGION_START, 8);
        driver.write(DLAVP_CONTROL_OPERATOR_START, 0);
        driver.write(DLAVP_CONTROL_ARGUMENT + 12, 40);
        driver.write(DLAVP_CONTROL_CALL, 2);
        CHECK(driver.read(DLAVP_CONTROL_RESULT) == 42);
        CHECK(!driver.write(DLAVP_CONTROL_ARGUMENT + 16, 0));
        driver.write(DLAVP_CONTROL_EXIT, 3);
        CHECK(chip.log == "text 8 at 5000; operator true; exit 3; ");
        CHECK_THROWS_WITH(driver.write(DLAVP_CONTROL_FAULT, 9), "firmware fault: text 9");
    });
}

}  // namespace
}  // namespace dlavp::devices
