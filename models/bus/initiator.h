#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "dlavp/models/bus/chunk.h"
#include "dlavp/models/bus/sockets.h"

namespace dlavp::bus {

/// The initiator's side of the TLM-2.0 base protocol, for any kind of target. Make it inside the module that owns it.
class Initiator final : private tlm::tlm_bw_transport_if<> {
public:
    /// How a timed transaction ended. `times` holds absolute times.
    struct Response {
        std::uint64_t tag = 0;
        Chunk chunk{};
        ChunkTimes times{};
        bool ok = false;
        bool shaped = false;  ///< Whether the target honoured the chunk's shape. If not, both times are its finish.
        std::span<const std::uint8_t> data{};  ///< What a `transfer` has read; valid during the call only.
    };
    /// Called from within `time` and `transfer` or later, and no later than the first beat. It must not wait.
    using Handler = std::function<void(const Response&)>;

    /// Bus addresses that the target lets us reach directly.
    struct Region {
        std::uint64_t first = 0;
        std::uint64_t last = 0;
        std::uint8_t* bytes = nullptr;
        bool readable = false;
        bool writable = false;
    };

    InitiatorSocket socket;

    explicit Initiator(const char* name, Handler handler = {});
    ~Initiator() override;

    /// Starts an approximately-timed transaction that asks only for its timing. A write carries the bytes that are
    /// there already, so that a target which stores it changes nothing.
    void time(const Chunk& chunk, std::uint64_t tag);
    /// Starts one that moves data. A write takes `data` and, unless all are written, a TLM byte enable for each byte.
    void transfer(const Chunk& chunk, std::uint64_t tag, std::span<const std::uint8_t> data = {},
                  std::span<const std::uint8_t> enables = {});

    /// The DMI region around an address. It has no bytes if the target refuses.
    Region region(std::uint64_t address, bool for_writing);
    /// Where a whole range lies on the host, or null.
    std::uint8_t* direct(std::uint64_t address, std::uint64_t bytes, bool for_writing);
    /// Called when regions handed out earlier may no longer be used.
    std::function<void()> regions_invalidated{};

    /// Untimed, by DMI, else debug transport, else blocking transport (which needs a thread). False for a bus error.
    bool read(std::uint64_t address, std::span<std::uint8_t> bytes);
    bool write(std::uint64_t address, std::span<const std::uint8_t> bytes);

private:
    struct Transaction;
    struct Pool;

    tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;

    Transaction& begin(const Chunk& chunk, std::uint64_t tag);
    void send_waiting();
    void send(Transaction& transaction);
    void finish(Transaction& transaction, const sc_core::sc_time& delay);
    bool access(tlm::tlm_command command, std::uint64_t address, std::uint8_t* data, std::uint64_t bytes);

    Handler handler_;
    std::unique_ptr<Pool> pool_;
    std::deque<Transaction*> waiting_;
    Transaction* unaccepted_ = nullptr;  ///< The base protocol allows one request at a time.
    Time accepted_at_ = 0;               ///< The last request ends at this time, and the next one waits until then.
    bool sending_ = false;
    sc_core::sc_event accepted_;
    std::vector<Region> regions_;
};

}  // namespace dlavp::bus
