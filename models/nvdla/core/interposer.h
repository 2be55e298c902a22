#pragma once

#include <cstdint>
#include <functional>

#include "dlavp/models/nvdla/core/executor.h"
#include "dlavp/models/nvdla/datapath/memory.h"

namespace dlavp::core {

/// Stands between a core's registers and its model. It sees each layer go by, and may run it somewhere else. By
/// default it passes everything on. It is made inside the core's module, so it may spawn processes.
class Interposer : public Executor, public Progress {
public:
    /// Marks the tags of the chunks that an interposer issues.
    static constexpr std::uint64_t own_tag = std::uint64_t{1} << 63;

    struct Wiring {
        Executor* model = nullptr;
        Progress* registers = nullptr;
        datapath::Memory* memory = nullptr;
        timing::MemoryPort* port = nullptr;
        std::function<void(bool level)> drive_interrupt{};  ///< It is set only if the core is replaced.
    };

    void connect(Wiring wiring) { wiring_ = std::move(wiring); }

    void submit(const EnabledLayer& layer) override { wiring_.model->submit(layer); }
    void reached(const EnabledLayer& layer, Milestone milestone) override {
        wiring_.registers->reached(layer, milestone);
    }
    void finished(const EnabledLayer& layer, const Outcome& outcome) override {
        wiring_.registers->finished(layer, outcome);
    }

    /// The answer to a chunk with `own_tag`.
    virtual void reply(std::uint64_t /*tag*/, const timing::Reply& /*reply*/) {}

    /// If so, it drives the interrupt and answers the register bus. The core's own registers only follow the writes,
    /// to name the layers and to find faults.
    virtual bool replaces_core() const { return false; }
    /// Waits for as long as the access takes, and returns what was read.
    virtual std::uint32_t access(std::uint32_t /*address*/, const std::uint32_t* /*written*/) { return 0; }

protected:
    const Wiring& wiring() const { return wiring_; }

private:
    Wiring wiring_;
};

}  // namespace dlavp::core
