#include "daemon/sinks/stream/gst/rtsp_doorman.h"

#include <algorithm>

#include <linux/tcp.h>
#include <netinet/in.h>

namespace ungrain::gst {
namespace {

constexpr size_t kMostConnections = 2 * Doorman::kMostViewers;
/// To set a stream up.
constexpr std::chrono::seconds kPatience{30};
/// Bytes a second, for the reports that a client sends over TCP without an answer.
constexpr uint64_t kReportRate = 512;
/// A client that takes nothing for so long is gone.
constexpr int kLongestSilenceMs = 30'000;

uint64_t bytes_received(GSocket* socket)
{
    tcp_info info{};
    socklen_t size = sizeof info;
    getsockopt(g_socket_get_fd(socket), IPPROTO_TCP, TCP_INFO, &info, &size);
    return info.tcpi_bytes_received;
}

/// The client's thread then finds the connection closed, and clears up.
void hang_up(GSocket* socket)
{
    shutdown(g_socket_get_fd(socket), SHUT_RDWR);
}

} // namespace

void Doorman::admit(GstRTSPClient* client)
{
    using Shared = std::shared_ptr<Notes>;
    // Connections that only sit there must not keep others out.
    const auto idler =
        std::ranges::find_if(guests_, [](const Guest& guest) { return !guest.notes->watches; });
    if (guests_.size() >= kMostConnections) {
        const auto leaver = idler != guests_.end() ? idler : guests_.begin();
        hang_up(leaver->socket.get());
        guests_.erase(leaver);
    }

    GSocket* socket = gst_rtsp_connection_get_read_socket(gst_rtsp_client_get_connection(client));
    g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1, nullptr);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, kLongestSilenceMs, nullptr);
    const auto now = Clock::now();
    const Shared notes = guests_.emplace_back(Guest{hold(socket), std::make_shared<Notes>(), now, now}).notes;
    connect(
        client, "send-message",
        +[](GstRTSPClient*, gpointer, gpointer, Shared* of) { (*of)->answered = true; }, notes);
    connect(
        client, "setup-request", +[](GstRTSPClient*, gpointer, Shared* of) { (*of)->watches = true; }, notes);
    connect(
        client, "teardown-request", +[](GstRTSPClient*, gpointer, Shared* of) { (*of)->watches = false; },
        notes);
    connect(
        client, "closed",
        +[](GstRTSPClient* gone, Shared* of) {
            (*of)->closed = true;
            // Or a client that was killed would keep its place, and the encoder running, for a minute.
            gst_rtsp_client_session_filter(
                gone,
                [](GstRTSPClient* owner, GstRTSPSession* session, gpointer) {
                    gst_rtsp_session_filter(
                        session,
                        [](GstRTSPSession*, GstRTSPSessionMedia*, gpointer) {
                            return GST_RTSP_FILTER_REMOVE;
                        },
                        nullptr);
                    gst_rtsp_session_pool_remove(
                        Ref<GstRTSPSessionPool>(gst_rtsp_client_get_session_pool(owner)).get(), session);
                    return GST_RTSP_FILTER_KEEP;
                },
                nullptr);
        },
        notes);
}

void Doorman::patrol()
{
    const auto now = Clock::now();
    guests_.remove_if([&](Guest& guest) {
        const uint64_t bytes = bytes_received(guest.socket.get());
        if (guest.notes->answered.exchange(false)) {
            guest.answered = now;
            guest.bytes_when_answered = bytes;
        }
        const uint64_t allowed =
            kLongestRequest + kReportRate * ((now - guest.answered) / std::chrono::seconds(1));
        const bool leaves = guest.notes->closed || bytes - guest.bytes_when_answered > allowed ||
                            (!guest.notes->watches && now - guest.came > kPatience);
        if (leaves)
            hang_up(guest.socket.get());
        return leaves;
    });
}

void Doorman::hang_up_on_all()
{
    for (const Guest& guest : guests_)
        hang_up(guest.socket.get());
    guests_.clear();
}

} // namespace ungrain::gst
