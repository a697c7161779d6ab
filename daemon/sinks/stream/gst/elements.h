#pragma once

#include <memory>
#include <string>
#include <utility>

#include <fmt/core.h>
#include <gst/gst.h>

namespace ungrain::gst {

template <auto Release>
struct Releaser {
    template <class T>
    void operator()(T* thing) const
    {
        Release(thing);
    }
};

/// One reference to a GObject.
template <class T>
using Ref = std::unique_ptr<T, Releaser<g_object_unref>>;
using Caps = std::unique_ptr<GstCaps, Releaser<gst_caps_unref>>;
using Sample = std::unique_ptr<GstSample, Releaser<gst_sample_unref>>;

/// A new reference, or the floating one.
template <class T>
Ref<T> hold(T* object)
{
    return Ref<T>(static_cast<T*>(g_object_ref_sink(object)));
}

/// Lets GLib own a C++ value as a callback's data, with forget<T> as its destructor.
template <class T>
gpointer entrust(T value)
{
    return new T(std::move(value));
}

template <class T>
void forget(gpointer data)
{
    delete static_cast<T*>(data);
}

/// The same for a signal.
template <class T, class Handler>
void connect(gpointer object, const char* signal, Handler* handler, T data)
{
    g_signal_connect_data(object, signal, reinterpret_cast<GCallback>(handler), entrust(std::move(data)),
                          [](gpointer owned, GClosure*) { forget<T>(owned); }, {});
}

/// Calls `probe(GstPadProbeInfo*)`, which returns a GstPadProbeReturn, for what passes an element's pad.
template <class Probe>
void add_probe(GstElement* element, const char* pad_name, int mask, Probe probe)
{
    const Ref<GstPad> pad(gst_element_get_static_pad(element, pad_name));
    const auto call = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
        return (*static_cast<Probe*>(data))(info);
    };
    gst_pad_add_probe(pad.get(), static_cast<GstPadProbeType>(mask), call, entrust(std::move(probe)),
                      forget<Probe>);
}

/// Sets a property of any type, if the element has it.
void set(GstElement* element, const char* property, const auto& value)
{
    gst_util_set_object_arg(G_OBJECT(element), property, fmt::format("{}", value).c_str());
}

bool is_installed(const std::string& element);
/// The Debian package that is likeliest to have it.
std::string package_of(std::string_view element);
/// Throws MissingPackage unless it is installed.
void require(const std::string& element);

/// Elements in a row.
class Row {
public:
    /// Takes the bin, or the pipeline, that is to hold them.
    explicit Row(GstElement* bin) : bin_(hold(bin)) {}

    /// Adds one at the end, and returns it. The bin keeps it alive.
    GstElement* add(const std::string& element, const char* name = nullptr);
    GstElement* add(Ref<GstElement> element);
    void add_filter(const std::string& caps);

    GstElement* bin() const { return bin_.get(); }
    GstElement* last() const { return last_; }

private:
    Ref<GstElement> bin_;
    GstElement* last_ = nullptr;
};

/// The user's pipeline, as a bin with one input. Throws a ConfigError or MissingPackage.
Ref<GstElement> parse_pipeline(const std::string& text);

} // namespace ungrain::gst
