#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/unique_fd.h"

namespace ungrain::v4l2 {

constexpr unsigned kVideoMajor = 81;

/// The text in one of the kernel's fixed arrays.
template <class Char, size_t N>
std::string text_of(const Char (&array)[N])
{
    return {array, std::find(array, array + N, Char{})};
}

struct Identity {
    std::string path;
    std::string name; ///< The node's own, which is also its media entity's.
    std::string card;
    std::string driver;
    std::string bus;
    bool multiplanar = false;

    std::string label() const { return name + " (" + bus + ")"; }
};

/// An open video capture node. Its calls do not block.
class Node {
public:
    Node(UniqueFd fd, Identity identity) : fd_(std::move(fd)), identity_(std::move(identity)) {}
    virtual ~Node() = default;

    int fd() const { return fd_.get(); }
    const Identity& identity() const { return identity_; }
    uint32_t buffer_type() const;

    /// An ioctl. Returns 0 or the errno. Tests put a driver of their own here.
    virtual int call(unsigned long request, void* argument);
    /// The same, but throws as fail() does.
    void require(unsigned long request, void* argument, std::string_view action);
    /// See fail_camera().
    [[noreturn]] void fail(int code, std::string_view action) const;

private:
    UniqueFd fd_;
    Identity identity_;
};

struct Survey {
    std::vector<std::unique_ptr<Node>> nodes; ///< In the order of their numbers.
    std::vector<std::string> forbidden;       ///< Paths that this user may not open.
};

/// Opens every capture node, which disturbs no program that uses it.
Survey survey_nodes();

/// The node of this name, or else the first whose label or card has `name` in it. Throws an Error that lists
/// the nodes.
std::unique_ptr<Node> choose_node(Survey survey, const std::string& name);

/// `device` is an absolute path, or a name for choose_node().
std::unique_ptr<Node> open_node(const std::string& device);

/// Whether any part of this process, such as libcamera, has a character device open that has gone away.
bool holds_removed_device(unsigned major_number = kVideoMajor);

} // namespace ungrain::v4l2
