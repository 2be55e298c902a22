#include "dlavp/models/devices/link.h"

#include <array>

#include "test_chip.h"

namespace dlavp::devices {
namespace {

TEST_CASE_METHOD(testing::DeviceBench<Link>,
                 "the link's registers refuse what they cannot honour, and keep their values") {
    device.interrupt.bind(chip.lines[0]);
    testing::Driver::run([&] {
        driver.write(DLAVP_LINK_HOST_ADDRESS, 1);
        std::array<unsigned char, 2> enables{TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
        const auto write_with = [&](const std::function<void(bus::Payload&)>& change) {
            driver.word = 2;
            return driver.send(tlm::TLM_WRITE_COMMAND, DLAVP_LINK_HOST_ADDRESS, change);
        };
        const auto enable = [&](bus::Payload& payload) {
            payload.set_byte_enable_ptr(enables.data());
            payload.set_byte_enable_length(enables.size());
        };
        CHECK(write_with(enable) == tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        CHECK(write_with([](bus::Payload& p) { p.set_streaming_width(2); }) == tlm::TLM_BURST_ERROR_RESPONSE);
        CHECK(write_with([](bus::Payload& p) { p.set_data_length(2); }) == tlm::TLM_BURST_ERROR_RESPONSE);
        CHECK(write_with([](bus::Payload& p) { p.set_address(2); }) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
        CHECK(write_with([](bus::Payload& p) { p.set_command(tlm::TLM_IGNORE_COMMAND); }) == tlm::TLM_OK_RESPONSE);
        CHECK(driver.word == 2);
        CHECK(driver.read(DLAVP_LINK_HOST_ADDRESS) == 1);
        enables[1] = TLM_BYTE_ENABLED;
        CHECK(write_with(enable) == tlm::TLM_OK_RESPONSE);
        CHECK(driver.read(DLAVP_LINK_HOST_ADDRESS) == 2);
    });
}

}  // namespace
}  // namespace dlavp::devices
