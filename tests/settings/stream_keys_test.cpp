#include "tests/settings/config_support.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string rtsp(const std::string& keys)
{
    return "sinks: [{type: rtsp, " + keys + "}]";
}

TEST(StreamKeys, AreReadAsUsersTypeThem)
{
    const std::array<std::string, 2> cases[] = {
        {"listen: 8554", ""},
        {"listen: 'LocalHost:8554'", ""},
        {"path: camera/", ""},
        {"listen: ':9', auth: None", "listen: '0.0.0.0:9', auth: none"},
        {"listen: '[0:0::1]:9'", "listen: '[::1]:9'"},
        {"bitrate: 2.5 Mbps", "bitrate: 2500000"},
        {"bitrate: 800K", "bitrate: 800 kbit/s"},
        {"encoder: x264enc", "encoder: x264"},
        {"encoder: vah264lpenc", "encoder: VA"},
        {"keyframe_interval: 2s", ""}};
    for (const auto& [typed, plain] : cases)
        EXPECT_EQ(parse(rtsp(typed)), parse(rtsp(plain))) << typed;
}

TEST(StreamKeys, AMistakeIsNamedWithItsCure)
{
    const std::array<std::string, 2> cases[] = {
        {rtsp("listen: 'board:8554'"), "numeric address"},
        {rtsp("listen: '127.0.0.1:0'"), "numeric address"},
        {rtsp("listen: '::1:8554'"), "[::]:8554"},
        {rtsp("path: 'a b'"), "letters"},
        {rtsp("user: nvr"), "password_file"},
        {rtsp("auth: password"), "needs 'user'"},
        {rtsp("user: a, password_file: b, auth: none"), "remove that"},
        {rtsp("bitrate: 4000"), "4 Mbit/s"},
        {rtsp("bitrate: 1M, quality: 20"), "remove one"},
        {rtsp("encoder: x265"), "codec: h265"},
        {rtsp("codec: h265, encoder: openh264"), "codec: h264"},
        {rtsp("keyframe_interval: 0"), "such as 2s"},
        {"sinks: [rtsp, rtsp]", "its own 'path'"},
        {"sinks: [rtsp, {type: rtsp, listen: '127.0.0.2:8554', path: b}]", "use that address"},
        {"sinks: [{type: rtsp, user: a, password_file: b}, {type: rtsp, user: a, password_file: c, path: d}]",
         "another 'user'"},
        {"sinks: [{type: video, path: a.avi}]", ".mp4 or .mkv"},
        {"sinks: [{type: video, path: 'rtmp://host/a.mp4'}]", "not a URL"},
        {"sinks: [{type: video, path: a.mp4, max_size: 20}]", "add a unit"},
        {"sinks: [{type: video, path: a.mkv, segment_size: 4096}]", "add a unit"},
        {"sinks: [{type: file, path: a.mp4}]", "type video"},
        {"sinks: [gstreamer]", "needs a 'pipeline'"}};
    for (const auto& [text, cure] : cases)
        EXPECT_THAT(error_of(text), AllOf(StartsWith("my.yaml:1:"), HasSubstr(cure))) << text;
}

TEST(StreamKeys, OnlyLoopbackIsOpenUnasked)
{
    for (const std::string address :
         {"0.0.0.0", "", "192.168.1.2", "[::]", "[fe80::1]", "[::ffff:10.0.0.1]"}) {
        const std::string listen = "listen: '" + address + ":8554'";
        EXPECT_THAT(error_of(rtsp(listen)), HasSubstr("anyone on the network")) << address;
        EXPECT_EQ(error_of(rtsp(listen + ", auth: none")), "no error");
        EXPECT_EQ(error_of(rtsp(listen + ", user: a, password_file: b")), "no error");
    }
}

TEST(StreamKeys, APasswordInTheWrongPlaceIsNotRepeated)
{
    for (const char* keys : {"password: hunter2", "user: 'nvr:hunter2'",
                             "listen: 'rtsp://nvr:hunter2@host:1'", "path: 'rtsp://nvr:hunter2@host/a'"})
        EXPECT_THAT(error_of(rtsp(keys)), AllOf(StartsWith("my.yaml"), Not(HasSubstr("hunter2"))));
}

} // namespace
} // namespace ungrain::test
