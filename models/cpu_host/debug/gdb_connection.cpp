#include "dlavp/models/cpu_host/debug/gdb_connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::cpu_host {
namespace {

std::string packet_checksum(std::string_view packet) {
    unsigned sum = 0;
    for (const char byte : packet) sum += static_cast<unsigned char>(byte);
    return fmt::format("{:02x}", sum % 256);
}

}  // namespace

GdbConnection::GdbConnection(std::uint16_t port) : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t length = sizeof address;
    const int on = 1;
    if (listener_ < 0 || setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(listener_, generic, length) != 0 || listen(listener_, 1) != 0 ||
        getsockname(listener_, generic, &length) != 0) {
        const int error = errno;
        if (listener_ >= 0) ::close(listener_);
        refuse("--gdb", "cannot listen on 127.0.0.1:{}: {}; choose another port, or 0 for any", port,
               std::strerror(error));
    }
    port_ = ntohs(address.sin_port);
}

GdbConnection::~GdbConnection() {
    close();
    if (listener_ >= 0) ::close(listener_);
}

void GdbConnection::accept() {
    if (open()) return;
    connection_ = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    if (connection_ < 0) refuse("--gdb", "no debugger connected: {}", std::strerror(errno));
    ::close(std::exchange(listener_, -1));
    const int on = 1;
    setsockopt(connection_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

void GdbConnection::close() {
    if (open()) ::close(std::exchange(connection_, -1));
}

std::optional<char> GdbConnection::read_byte() {
    char byte = 0;
    if (open() && recv(connection_, &byte, 1, 0) == 1) return byte;
    close();
    return std::nullopt;
}

void GdbConnection::write(std::string_view bytes) {
    if (open() && ::send(connection_, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) close();
}

std::optional<std::string> GdbConnection::receive() {
    while (open()) {
        // What lies between packets is acknowledgements, which TCP makes needless.
        if (read_byte() != '$') continue;
        std::string packet;
        for (auto byte = read_byte(); byte && *byte != '#'; byte = read_byte()) {
            packet += *byte;
            if (packet.size() > longest_packet) close();
        }
        const std::string checksum{read_byte().value_or(' '), read_byte().value_or(' ')};
        const bool intact = lower_case(checksum) == packet_checksum(packet);
        write(intact ? "+" : "-");
        if (intact) return packet;
    }
    return std::nullopt;
}

void GdbConnection::send(std::string_view packet) { write(fmt::format("${}#{}", packet, packet_checksum(packet))); }

bool GdbConnection::interrupted() {
    pollfd waiting{connection_, POLLIN, 0};
    while (open() && poll(&waiting, 1, 0) == 1) {
        if (read_byte() == '\x03') return true;
    }
    return false;
}

}  // namespace dlavp::cpu_host
