#include <random>

#include <gmock/gmock.h>

#include "daemon/control/report.h"
#include "settings/request.h"
#include "tests/daemon/control_fixture.h"

namespace ungrain::test {
namespace {

using Kind = ControlRequest::Kind;
using testing::HasSubstr;
using namespace std::string_literals;

TEST(ParseRequest, ReadsEveryField)
{
    EXPECT_EQ(parse_request(" {\"request\": \"status\"}\r").kind, Kind::Status);
    EXPECT_EQ(parse_request(R"({"request":"reload"})").kind, Kind::Reload);
    EXPECT_THAT(parse_request(R"({"settings":["a=1","b=\"\u00e9"],"request":"set"})").settings,
                testing::ElementsAre("a=1", "b=\"é"));
    EXPECT_EQ(parse_request(R"({"request":"preview","mode":"bypass"})").preview, Preview::Bypass);

    TapRequest tap = parse_request(R"({"request":"record","frames":7,"seconds":0.5})").tap;
    EXPECT_EQ(tap.kind, TapRequest::Kind::Recording);
    EXPECT_EQ(tap.frames, 7U);
    EXPECT_EQ(tap.seconds, 0.5);
    tap = parse_request(R"({"request":"record"})").tap;
    EXPECT_FALSE(tap.frames || tap.seconds);

    EXPECT_EQ(parse_request(R"({"request":"snapshot","of":"input"})").tap.kind,
              TapRequest::Kind::InputSnapshot);
    EXPECT_EQ(parse_request(R"({"request":"snapshot","of":"pair"})").tap.kind, TapRequest::Kind::Pair);
    for (const char* line : {R"({"request":"snapshot"})", R"({"request":"snapshot","of":"output"})"})
        EXPECT_EQ(parse_request(line).tap.kind, TapRequest::Kind::OutputSnapshot);
}

TEST(ParseRequest, RefusesWithWhatIsAllowed)
{
    const std::pair<std::string, const char*> cases[] = {
        {"", "one JSON object"},
        {"status", "one JSON object"},
        {"[]", "one JSON object"},
        {R"({"request":"status"} {})", "one JSON object"},
        {"{\"request\":\"status\"}\0x"s, "one JSON object"},
        {"{\"request\":\"\xff\"}", "UTF-8"},
        {"{}", "missing, but must be one of: status, set, reload, preview, record, snapshot"},
        {R"({"request":"quit"})", "\"quit\", but must be one of: status"},
        {R"({"request":1})", "must be one of: status"},
        {R"({"request":"status","request":"reload"})", "twice"},
        {R"({"request":"reload","file":"x"})", "unknown field \"file\""},
        {R"({"request":"record","path":"x"})", "takes: request, frames, seconds"},
        {R"({"request":"set"})", "list of one or more"},
        {R"({"request":"set","settings":[]})", "list of one or more"},
        {R"({"request":"set","settings":"a=1"})", "list of one or more"},
        {R"({"request":"set","settings":["a=1",2]})", "list of one or more"},
        {R"({"request":"set","settings":["a=\u0000"]})", "list of one or more"},
        {R"({"request":"preview"})", "off, bypass, split"},
        {R"({"request":"snapshot","of":"both"})", "output, input"},
        {R"({"request":"record","frames":0})", "from 1 up"},
        {R"({"request":"record","frames":-1})", "from 1 up"},
        {R"({"request":"record","frames":1.5})", "from 1 up"},
        {R"({"request":"record","frames":18446744073709551616})", "from 1 up"},
        {R"({"request":"record","seconds":0})", "above 0"},
        {R"({"request":"record","seconds":"1"})", "above 0"},
        {R"({"request":"record","seconds":1e300})", "above 0"},
        {R"({"request":"record","seconds":1e999})", "one JSON object"},
        {std::string(60000, '['), "nested"},
        {R"({"request":"status"})" + std::string(kMaxRequestBytes, ' '), "at most 65536 bytes"},
    };
    for (const auto& item : cases)
        EXPECT_THAT([&] { parse_request(item.first); },
                    testing::ThrowsMessage<UsageError>(HasSubstr(item.second)))
            << item.first.substr(0, 80);
}

TEST(ParseRequest, DamagedRequestsAreReadOrRefusedAsBadUsage)
{
    const std::string seeds[] = {R"({"request":"set","settings":["dct.luma=6","a=b"]})",
                                 R"({"request":"record","frames":10,"seconds":1.5e1})",
                                 R"({"request":"snapshot","of":"input"})"};
    const std::string pieces = "{}[]\",:\\-e09 \xff\0"s;
    std::minstd_rand random(1);
    int refused = 0;
    constexpr int kRounds = 5000;
    for (int round = 0; round < kRounds; ++round) {
        std::string line = seeds[random() % std::size(seeds)];
        for (auto edits = 1 + random() % 3; edits > 0; --edits) {
            const size_t at = random() % line.size();
            const size_t removed = random() % 3;
            const size_t added = random() % 3;
            line.replace(at, removed, added, pieces[random() % pieces.size()]);
        }
        try {
            const TapRequest tap = parse_request(line).tap;
            EXPECT_TRUE(tap.frames.value_or(1) > 0 && tap.seconds.value_or(1) > 0) << line;
        } catch (const UsageError&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, kRounds);
}

TEST(StatusLine, TellsStateRateDropsAndTrouble)
{
    EXPECT_EQ(status_line(busy_status()),
              "running, 1920x1080 at 30.0 fps, 5000000000 frames, 7 dropped, preview "
              "split; display: 11 dropped; out.y4m: the disk is full");
    EXPECT_EQ(status_line({.state = Status::State::Waiting, .detail = "no camera"}),
              "waiting (no camera), 0 frames, 0 dropped");
}

TEST(StatusLine, IsOneLineOfUtf8WhateverTheNames)
{
    const Status status{.detail = "a\nREADY=1", .sinks = {{.name = "é\xff\r\0"s, .failed = true}}};
    EXPECT_EQ(status_line(status), R"(starting (a\nREADY=1), 0 frames, 0 dropped; é\xff\x0d\x00: failed)");
}

} // namespace
} // namespace ungrain::test
