#include "dlavp/models/devices/console.h"

#include "test_chip.h"

namespace dlavp::devices {
namespace {

TEST_CASE_METHOD(testing::DeviceBench<Console>, "the console prints words and bytes, and cannot be read") {
    testing::Driver::run([&] {
        driver.write(DLAVP_CONSOLE_DATA, 0x100 | 'h');
        driver.word = 'i';
        driver.send(tlm::TLM_WRITE_COMMAND, DLAVP_CONSOLE_DATA, [](bus::Payload& p) { p.set_data_length(1); });
        CHECK(!driver.read(DLAVP_CONSOLE_DATA));
        CHECK(chip.log == "hi");
    });
}

}  // namespace
}  // namespace dlavp::devices
