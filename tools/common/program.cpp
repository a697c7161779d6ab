#include "tools/common/program.h"

#include <algorithm>
#include <csignal>
#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "base/exit_status.h"
#include "base/file.h"
#include "base/text.h"
#include "tools/common/print.h"

namespace ungrain::tool {

namespace {

/// Its advice follows the message as it is.
class AdvisedError : public UsageError {
public:
    AdvisedError(const std::string& cause, std::string text) : UsageError(cause), advice(std::move(text)) {}
    std::string advice;
};

std::string unknown_command(const CLI::App& app, const std::string& word)
{
    std::vector<std::string_view> names;
    for (const CLI::App* command : app.get_subcommands({}))
        names.emplace_back(command->get_name());
    return fmt::format("unknown command '{}'. Choose {}.", word, list_names(names));
}

std::string unknown_option(const CLI::App& command, const std::string& word)
{
    std::vector<std::string> flags;
    for (const CLI::Option* option : command.get_options())
        for (const std::string& name : option->get_lnames())
            flags.push_back("--" + name);
    const std::vector<std::string_view> names(flags.begin(), flags.end());
    return fmt::format("unknown option '{}'. Choose {}.", word, list_names(names));
}

/// Why parsing failed, and where to read on. A stray word comes first, as it often causes the other faults.
AdvisedError explain(const CLI::App& app, const CLI::ParseError& error)
{
    const auto chosen = app.get_subcommands();
    const CLI::App& command = chosen.empty() || !app.remaining().empty() ? app : *chosen[0];
    std::vector<std::string> stray = command.remaining();
    std::erase(stray, "--");
    const auto flag = std::ranges::find_if(stray, [](const auto& word) { return word.starts_with('-'); });

    std::string cause = error.what();
    if (&command == &app && !stray.empty() && flag != stray.begin())
        cause = unknown_command(app, stray[0]);
    else if (flag != stray.end())
        cause = unknown_option(command, *flag);
    else if (!stray.empty())
        cause = fmt::format("'{}' is one argument too many. A value with a space needs quotes.", stray[0]);
    return {cause, fmt::format("See '{}{} --help'.", app.get_name(),
                               &command == &app ? "" : ' ' + command.get_name())};
}

} // namespace

int run_program(const char* name, const std::function<void()>& body)
{
    reserve_standard_streams();
    // A reader that quits, or a file size limit, then shows as a failed write.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    try {
        body();
        return 0;
    } catch (const std::exception& failure) {
        tell(name, message_of(failure));
        if (const auto* advised = dynamic_cast<const AdvisedError*>(&failure))
            std::fprintf(stderr, "%s\n", advised->advice.c_str());
        return exit_status_of(failure);
    }
}

void run_command(CLI::App& app, int argc, char** argv)
{
    app.set_version_flag("--version", app.get_name() + " " UNGRAIN_VERSION);
    app.require_subcommand(0, 1);
    app.footer(app.get_footer() +
               "\n\nExit status: 0, 64 for bad usage, 78 for a bad configuration, 1 for any other failure.");
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return;
    } catch (const CLI::ParseError& error) {
        throw explain(app, error);
    }
    if (app.get_subcommands().empty())
        throw AdvisedError("name a command", '\n' + app.help());
}

} // namespace ungrain::tool
