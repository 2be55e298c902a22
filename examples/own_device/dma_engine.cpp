// A device of your own: a DMA engine that copies memory through a buffer, and interrupts when it has finished.

#include <tlm_utils/simple_initiator_socket.h>

#include <array>

#include "dlavp/models/devices/register_device.h"
#include "dma_registers.h"

namespace {

class DmaEngine final : public dlavp::devices::RegisterDevice {
public:
    SC_HAS_PROCESS(DmaEngine);

    DmaEngine(const sc_core::sc_module_name& name, dlavp::devices::Chip& chip)
        : RegisterDevice(name), chip_(chip), buffer_(chip.integer("buffer_bytes", 1024, 1, 1 << 20)) {
        SC_THREAD(run);
    }

    dlavp::devices::Ports ports() override { return {.registers = &registers, .interrupt = &interrupt_, .dma = &dma_}; }
    bool busy() const override { return status_ == DMA_BUSY; }

private:
    std::optional<std::uint32_t> read(std::uint64_t offset) const override {
        if (offset < DMA_START) return address_words_[offset / 4];
        return offset == DMA_STATUS ? std::optional(status_) : std::nullopt;
    }

    bool write(std::uint64_t offset, std::uint32_t value) override {
        if (offset > DMA_STATUS) return false;
        if (busy()) chip_.fault("the firmware writes a register during a copy");
        if (offset < DMA_START) address_words_[offset / 4] = value;
        if (offset == DMA_START) bytes_ = value;
        if (offset >= DMA_START) status_ = offset == DMA_START ? DMA_BUSY : DMA_IDLE;
        written_.notify(sc_core::SC_ZERO_TIME);
        return true;
    }

    void run() {
        while (true) {
            wait(written_);
            if (busy()) {
                interrupt_.write(false);
                status_ = copy() ? DMA_DONE : DMA_ERROR;
            }
            interrupt_.write(status_ != DMA_IDLE);
        }
    }

    bool copy() {
        for (std::uint64_t done = 0; done < bytes_; done += buffer_.size()) {
            const auto piece = static_cast<unsigned>(std::min<std::uint64_t>(buffer_.size(), bytes_ - done));
            if (!transfer(tlm::TLM_READ_COMMAND, address(DMA_SOURCE_LOW) + done, piece)) return false;
            if (!transfer(tlm::TLM_WRITE_COMMAND, address(DMA_DESTINATION_LOW) + done, piece)) return false;
        }
        return true;
    }

    std::uint64_t address(unsigned low) const {
        return std::uint64_t{address_words_[low / 4 + 1]} << 32 | address_words_[low / 4];
    }

    bool transfer(tlm::tlm_command command, std::uint64_t at, unsigned bytes) {
        tlm::tlm_generic_payload payload;
        dlavp::bus::prepare(payload, command, at, buffer_.data(), bytes);
        sc_core::sc_time delay;
        dma_->b_transport(payload, delay);
        wait(delay);
        return payload.is_response_ok();
    }

    dlavp::devices::Chip& chip_;
    tlm_utils::simple_initiator_socket<DmaEngine> dma_{"dma"};
    sc_core::sc_out<bool> interrupt_{"interrupt"};
    sc_core::sc_event written_;
    std::vector<std::uint8_t> buffer_;
    std::array<std::uint32_t, 4> address_words_{};
    std::uint32_t bytes_ = 0;
    std::uint32_t status_ = DMA_IDLE;
};

}  // namespace

DLAVP_DEVICE(dma_engine, DmaEngine);
