#include "base/printable.h"

#include <gtest/gtest.h>

#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

TEST(Printable, SpellsOutControlsAndBrokenCharactersOnly)
{
    EXPECT_EQ(printable("caf\u00e9 \u591c \U0001F319 a\\b"), "caf\u00e9 \u591c \U0001F319 a\\b");
    EXPECT_EQ(printable("\x1b[2J\r\n\x7f"), R"(\x1b[2J\x0d\n\x7f)");
    // A C1 control, Latin-1, a long form of a line break, a surrogate and a cut-off character.
    EXPECT_EQ(printable("\xc2\x9b \xe9 \xc0\x8a \xed\xa0\x80 \xe5\xa4"),
              R"(\xc2\x9b \xe9 \xc0\x8a \xed\xa0\x80 \xe5\xa4)");
    const std::string once = printable(random_bytes(5000, 1));
    EXPECT_EQ(printable(once), once);
}

TEST(Printable, AMessageGoesOnOnlyInIndentedLines)
{
    EXPECT_EQ(printable_message("a\nb is bad:\n  mend it\n"), "a\\nb is bad:\n  mend it\\n");
    EXPECT_EQ(printable_message("it said:\none\ntwo"), "it said:\n  one\n  two");
}

} // namespace
} // namespace ungrain::test
