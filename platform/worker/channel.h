#pragma once

#include <array>
#include <chrono>
#include <iostream>

#include "dlavp/support/processes.h"
#include "dlavp/support/serialisation.h"

namespace dlavp::platform {

/// Carries typed values between a worker and its caller, over a socket. A failure on one side is thrown on the other.
class Channel final : std::streambuf {
public:
    /// The other side has gone without a word.
    struct Closed : std::exception {};

    explicit Channel(int socket) : socket_(socket) { setp(outgoing_.begin(), outgoing_.end()); }

    /// The values leave with the next `send`.
    template <typename... Values>
    void post(const Values&... values) {
        writer_(true, values...);
    }

    template <typename... Values>
    void send(const Values&... values) {
        post(values...);
        sync();
    }

    /// Sends what was posted, unless something was sent a moment ago. Waking the other side for each small message
    /// would cost more than the messages.
    void send_soon();

    /// The values must have the types of one `send` or `post`.
    template <typename... Values>
    void receive(Values&... values) {
        await_message();
        (reader_(values), ...);
    }

    template <typename Value>
    Value receive() {
        Value value{};
        receive(value);
        return value;
    }

    void send_failure(const ChildOutcome& failure);

private:
    void await_message();
    void transmit(const char* bytes, std::size_t count) const;
    std::size_t read_some(char* bytes, std::size_t count) const;

    // Large arrays pass the buffers by.
    std::streamsize xsputn(const char* bytes, std::streamsize count) override;
    std::streamsize xsgetn(char* bytes, std::streamsize count) override;
    int sync() override;

    int socket_;
    std::chrono::steady_clock::time_point sent_{};
    std::array<char, 1 << 16> outgoing_;
    std::array<char, 1 << 16> incoming_;
    std::iostream stream_{this};
    cereal::BinaryOutputArchive writer_{stream_};
    cereal::BinaryInputArchive reader_{stream_};
};

}  // namespace dlavp::platform
