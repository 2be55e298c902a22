#include "dlavp/platform/worker/channel.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace dlavp::platform {

void Channel::send_failure(const ChildOutcome& failure) {
    writer_(false, failure);
    sync();
}

void Channel::send_soon() {
    if (std::chrono::steady_clock::now() - sent_ > std::chrono::milliseconds(20)) sync();
}

void Channel::await_message() {
    bool sound = false;
    reader_(sound);
    if (sound) return;
    ChildOutcome failure;
    reader_(failure);
    failure.value();
}

/// A side that has gone may have said why, so only reading reports it.
void Channel::transmit(const char* bytes, std::size_t count) const {
    for (std::size_t done = 0; done < count;) {
        const ssize_t sent = ::send(socket_, bytes + done, count - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return;
        done += std::max<ssize_t>(sent, 0);
    }
}

std::size_t Channel::read_some(char* bytes, std::size_t count) const {
    for (;;) {
        const ssize_t received = recv(socket_, bytes, count, 0);
        if (received > 0) return received;
        if (received == 0 || errno != EINTR) throw Closed();
    }
}

std::streamsize Channel::xsputn(const char* bytes, std::streamsize count) {
    if (count <= epptr() - pptr()) {
        std::copy_n(bytes, count, pptr());
        pbump(static_cast<int>(count));
    } else {
        sync();
        transmit(bytes, count);
    }
    return count;
}

std::streamsize Channel::xsgetn(char* bytes, std::streamsize count) {
    for (std::streamsize done = 0; done < count;) {
        if (gptr() != egptr()) {
            const std::streamsize part = std::min(count - done, egptr() - gptr());
            std::copy_n(gptr(), part, bytes + done);
            gbump(static_cast<int>(part));
            done += part;
        } else if (count - done >= std::ssize(incoming_)) {
            done += read_some(bytes + done, count - done);
        } else {
            setg(incoming_.data(), incoming_.data(), incoming_.data() + read_some(incoming_.data(), incoming_.size()));
        }
    }
    return count;
}

int Channel::sync() {
    sent_ = std::chrono::steady_clock::now();
    transmit(pbase(), pptr() - pbase());
    setp(outgoing_.begin(), outgoing_.end());
    return 0;
}

}  // namespace dlavp::platform
