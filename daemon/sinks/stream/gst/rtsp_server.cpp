#include "daemon/sinks/stream/gst/rtsp_server.h"

#include <map>
#include <set>
#include <system_error>
#include <thread>

#include <gst/app/gstappsink.h>
#include <sys/socket.h>

#include "daemon/sinks/stream/gst/encoders.h"
#include "daemon/sinks/stream/gst/feed.h"
#include "daemon/sinks/stream/gst/rtsp_audience.h"
#include "daemon/sinks/stream/gst/rtsp_doorman.h"

namespace ungrain::gst {
namespace {

/// Above the ports that Linux hands out by itself.
constexpr int kFirstUdpPort = 61000, kLastUdpPort = 61999;
constexpr const char* kAnyone = "anyone";

using Source = std::unique_ptr<GSource, Releaser<g_source_unref>>;
using Token = std::unique_ptr<GstRTSPToken, Releaser<gst_rtsp_token_unref>>;

Token token_for(const std::string& role)
{
    return Token(gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, role.c_str(), nullptr));
}

/// Not GStreamer's own, whose errors have lost their cause.
Ref<GSocket> listen_on(const std::string& address, int port)
{
    constexpr int kBacklog = 64;
    const Ref<GSocketAddress> where(g_inet_socket_address_new_from_string(address.c_str(), port));
    sockaddr_storage native{};
    g_socket_address_to_native(where.get(), &native, sizeof native, nullptr);
    UniqueFd fd(socket(native.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    if (!fd || setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on) != 0 ||
        bind(fd.get(), reinterpret_cast<sockaddr*>(&native), g_socket_address_get_native_size(where.get())) !=
            0 ||
        listen(fd.get(), kBacklog) != 0)
        throw std::system_error(errno, std::generic_category());
    Ref<GSocket> result(g_socket_new_from_fd(fd.release(), nullptr));
    g_socket_set_blocking(result.get(), false);
    return result;
}

/// A port, and the thread that accepts its connections. Each of those gets a thread from GStreamer.
class Server {
public:
    Server(const std::string& address, int port) : socket_(listen_on(address, port))
    {
        // Otherwise UDP would be open on every address.
        gst_rtsp_address_pool_add_range(udp_ports_.get(), address.c_str(), address.c_str(), kFirstUdpPort,
                                        kLastUdpPort, 0);
        // Basic would send the password itself.
        gst_rtsp_auth_set_supported_methods(auth_.get(), GST_RTSP_AUTH_DIGEST);
        gst_rtsp_auth_set_realm(auth_.get(), "ungrain");
        gst_rtsp_auth_set_default_token(auth_.get(), token_for(kAnyone).get());
        gst_rtsp_server_set_auth(server_.get(), auth_.get());
        gst_rtsp_server_set_content_length_limit(server_.get(), Doorman::kLongestRequest);
        gst_rtsp_session_pool_set_max_sessions(sessions_.get(), Doorman::kMostViewers);
        // A request waits for the stream's first frame, and must not hold up another client's.
        gst_rtsp_thread_pool_set_max_threads(
            Ref<GstRTSPThreadPool>(gst_rtsp_server_get_thread_pool(server_.get())).get(), -1);
        connect(
            server_.get(), "client-connected",
            +[](GstRTSPServer*, GstRTSPClient* client, Doorman** doorman) { (*doorman)->admit(client); },
            &doorman_);

        attach(Source(g_socket_create_source(socket_.get(), G_IO_IN, nullptr)),
               G_SOURCE_FUNC(gst_rtsp_server_io_func), server_.get());
        attach(Source(g_timeout_source_new(Doorman::kPatrolEvery.count())), patrol, this);
        thread_ = std::jthread([this](const std::stop_token& stop) {
            pthread_setname_np(pthread_self(), "rtsp");
            const std::stop_callback wake(stop, [this] { g_main_context_wakeup(context_.get()); });
            while (!stop.stop_requested())
                g_main_context_iteration(context_.get(), true);
            doorman_.hang_up_on_all();
        });
    }

    void mount(const RtspSinkConfig& config, const std::string& password, Ref<GstRTSPMediaFactory> factory)
    {
        const std::string role = "user-" + config.user;
        if (!config.user.empty())
            gst_rtsp_auth_add_digest(auth_.get(), config.user.c_str(), password.c_str(),
                                     token_for(role).get());
        const std::lock_guard lock(mutex_);
        roles_.insert(role);
        factories_[config.path] = {hold(factory.get()), config.user.empty() ? "" : role};
        // Every role needs an entry in every path. One without `construct` is asked for another password.
        for (const auto& [path, entry] : factories_)
            for (const std::string& each : roles_)
                gst_rtsp_media_factory_add_role(entry.first.get(), each.c_str(),
                                                GST_RTSP_PERM_MEDIA_FACTORY_ACCESS, G_TYPE_BOOLEAN, true,
                                                GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT, G_TYPE_BOOLEAN,
                                                entry.second.empty() || entry.second == each, nullptr);
        gst_rtsp_media_factory_set_address_pool(factory.get(), udp_ports_.get());
        gst_rtsp_mount_points_add_factory(mounts_.get(), config.path.c_str(), factory.release());
    }

private:
    void attach(const Source& source, GSourceFunc function, gpointer data)
    {
        g_source_set_callback(source.get(), function, data, nullptr);
        g_source_attach(source.get(), context_.get());
    }

    static gboolean patrol(gpointer data)
    {
        Server& server = *static_cast<Server*>(data);
        server.doorman_.patrol();
        gst_rtsp_session_pool_cleanup(server.sessions_.get());
        return G_SOURCE_CONTINUE;
    }

    const Ref<GSocket> socket_;
    const Ref<GstRTSPServer> server_{gst_rtsp_server_new()};
    const Ref<GstRTSPMountPoints> mounts_{gst_rtsp_server_get_mount_points(server_.get())};
    const Ref<GstRTSPSessionPool> sessions_{gst_rtsp_server_get_session_pool(server_.get())};
    const Ref<GstRTSPAuth> auth_{gst_rtsp_auth_new()};
    const Ref<GstRTSPAddressPool> udp_ports_{gst_rtsp_address_pool_new()};
    const std::unique_ptr<GMainContext, Releaser<g_main_context_unref>> context_{g_main_context_new()};
    Doorman doorman_;

    std::mutex mutex_;
    std::set<std::string> roles_{kAnyone};
    /// By path, with the one role that may watch, if not all may.
    std::map<std::string, std::pair<Ref<GstRTSPMediaFactory>, std::string>> factories_;

    std::jthread thread_;
};

std::shared_ptr<Server> server_for(const RtspSinkConfig& config)
{
    static std::mutex mutex;
    static std::map<int, std::weak_ptr<Server>> servers;
    const std::lock_guard lock(mutex);
    std::shared_ptr<Server> server = servers[config.port].lock();
    if (!server)
        servers[config.port] = server = std::make_shared<Server>(config.address, config.port);
    return server;
}

using SharedAudience = std::shared_ptr<Audience>;

/// A client has asked for the stream, and this is its pipeline.
void on_media(GstRTSPMediaFactory*, GstRTSPMedia* media, SharedAudience* audience)
{
    struct Seat {
        ~Seat() { audience->leave(source.get()); }

        SharedAudience audience;
        Ref<GstElement> source;
    };
    const Ref<GstElement> bin(gst_rtsp_media_get_element(media));
    auto* seat = new Seat{*audience, Ref<GstElement>(gst_bin_get_by_name(GST_BIN(bin.get()), "source"))};
    g_object_set_data_full(G_OBJECT(media), "seat", seat, forget<Seat>);
    (*audience)->join(seat->source.get());
}

GstFlowReturn on_frame(GstAppSink* sink, gpointer audience)
{
    if (const Sample sample{gst_app_sink_pull_sample(sink)}) {
        GstBuffer* frame = gst_sample_get_buffer(sample.get());
        // Encoders shift their times, and the segment says by how much.
        const GstClockTime time = gst_segment_to_running_time(gst_sample_get_segment(sample.get()),
                                                              GST_FORMAT_TIME, GST_BUFFER_PTS(frame));
        if (GST_CLOCK_TIME_IS_VALID(time))
            (*static_cast<SharedAudience*>(audience))->send(frame, gst_sample_get_caps(sample.get()), time);
    }
    return GST_FLOW_OK;
}

class ServedPath final : public RtspPath {
public:
    ServedPath(const RtspSinkConfig& config, const std::string& password)
    {
        const std::string payloader = fmt::format("rtp{}pay", name_of(config.encoder.codec));
        for (const std::string& element : {payloader, std::string("rtpbin"), std::string("udpsrc")})
            require(element);
        server_ = server_for(config);

        Ref<GstRTSPMediaFactory> factory(gst_rtsp_media_factory_new());
        const std::string launch = fmt::format("appsrc name=source is-live=true format=time min-latency=0 ! "
                                               "{} name=pay0 pt=96",
                                               payloader);
        gst_rtsp_media_factory_set_launch(factory.get(), launch.c_str());
        gst_rtsp_media_factory_set_protocols(
            factory.get(),
            static_cast<GstRTSPLowerTrans>(GST_RTSP_LOWER_TRANS_UDP | GST_RTSP_LOWER_TRANS_TCP));
        connect(factory.get(), "media-configure", on_media, audience_);
        server_->mount(config, password, std::move(factory));
    }

    ~ServedPath() override { audience_->dismiss(); }

    size_t clients() const override { return audience_->size(); }
    bool wants_keyframe() override { return audience_->wants_keyframe(); }

    std::unique_ptr<Feed> feed(const ClipFormat& format, const EncoderConfig& config,
                               const std::string& encoder) override
    {
        auto feed = std::make_unique<PipelineFeed>(format, false, true);
        add_encoder(feed->row(), format, config, encoder);
        // The parameter sets go with every key frame, so that clients follow a change of size. The payloader
        // would repeat them between the frame's slices, where FFmpeg takes them for the start of another.
        set(feed->row().last(), "config-interval", -1);
        feed->count_packets();
        feed->row().add_filter(
            fmt::format("video/x-{},stream-format=byte-stream,alignment=au", name_of(config.codec)));
        GstElement* end = feed->row().add("appsink");
        set(end, "sync", false);
        set(end, "async", false);
        GstAppSinkCallbacks callbacks{.new_sample = on_frame};
        gst_app_sink_set_callbacks(GST_APP_SINK(end), &callbacks, entrust(audience_), forget<SharedAudience>);
        feed->start();
        return feed;
    }

private:
    const SharedAudience audience_ = std::make_shared<Audience>();
    std::shared_ptr<Server> server_;
};

} // namespace

std::unique_ptr<RtspPath> serve_rtsp(const RtspSinkConfig& config, const std::string& password)
{
    return std::make_unique<ServedPath>(config, password);
}

} // namespace ungrain::gst
