#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dlavp::cpu_host {

/// The packets of GDB's remote protocol, on one TCP connection from this machine.
class GdbConnection {
public:
    static constexpr std::size_t longest_packet = 0x4000;

    /// Listens on 127.0.0.1; with port 0, on any free one. Throws InputError if it cannot.
    explicit GdbConnection(std::uint16_t port);
    /// Takes over a socket that is connected already.
    struct Connected {
        int descriptor = -1;
    };
    explicit GdbConnection(Connected socket) : connection_(socket.descriptor) {}
    GdbConnection(const GdbConnection&) = delete;
    GdbConnection& operator=(const GdbConnection&) = delete;
    ~GdbConnection();

    std::uint16_t port() const { return port_; }

    /// Waits for the debugger to connect.
    void accept();
    bool open() const { return connection_ >= 0; }
    void close();

    /// Waits for a packet. Empty once the debugger has gone.
    std::optional<std::string> receive();
    void send(std::string_view packet);
    /// Whether the user has pressed Ctrl-C in the debugger. Does not wait.
    bool interrupted();

private:
    std::optional<char> read_byte();
    void write(std::string_view bytes);

    int listener_ = -1;
    int connection_ = -1;
    std::uint16_t port_ = 0;
};

}  // namespace dlavp::cpu_host
