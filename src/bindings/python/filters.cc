#include "filters.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <chrono>
#include <cmath>
#include <string>

#include "linebloom/expiring_filter.h"
#include "linebloom/growing_filter.h"
#include "linebloom/window_filter.h"
#include "single_key.h"

namespace linebloom::python {
namespace {

using namespace nb::literals;

// nanobind identifies a class by its C++ type, so each Python class needs a distinct one.
template <class Filter>
struct TypedHandle : FilterHandle {
  using FilterHandle::FilterHandle;
};
template <class Filter, KeyKind kKind>
struct KeyedHandle : TypedHandle<Filter> {
  using TypedHandle<Filter>::TypedHandle;
};
using FixedHandle = TypedHandle<BlockFilter>;
using GrowingHandle = TypedHandle<GrowingFilter>;

template <class Filter, class Pointer>
nb::object wrap_as(Pointer filter) {
  const KeyKind kind = filter->info().key_kind;
  const auto wrap = [&filter]<KeyKind kKind>() {
    return nb::cast(new KeyedHandle<Filter, kKind>(std::move(filter)),
                    nb::rv_policy::take_ownership);
  };
  if (kind == KeyKind::kInt) return wrap.template operator()<KeyKind::kInt>();
  if (kind == KeyKind::kString) return wrap.template operator()<KeyKind::kString>();
  return wrap.template operator()<kAnyKind>();
}

template <class Pointer>
nb::object wrap_any(Pointer filter) {
  const FilterType type = filter->info().type;
  if (type == FilterType::kGrowing) return wrap_as<GrowingFilter>(std::move(filter));
  if (type == FilterType::kWindow) return wrap_as<WindowFilter>(std::move(filter));
  if (type == FilterType::kExpiring) return wrap_as<ExpiringFilter>(std::move(filter));
  return wrap_as<BlockFilter>(std::move(filter));
}

nb::object copy_filter(FilterHandle& self) {
  return wrap_filter(self.read([](const AnyFilter& filter) { return filter.clone_any(); }));
}

template <class Filter>
nb::class_<TypedHandle<Filter>, FilterHandle> bind_filter_type(nb::module_& module,
                                                               const char* name, const char* doc) {
  return nb::class_<TypedHandle<Filter>, FilterHandle>(module, name, doc)
      .def("copy", copy_filter, "Return a writable copy.")
      .def(
          "empty_copy",
          [](FilterHandle& self) {
            return wrap_filter(self.read([](const AnyFilter& f) { return f.clone_empty_any(); }));
          },
          "Return an empty filter with the same settings and format version.")
      .def("__copy__", copy_filter)
      .def("__deepcopy__",
           [](TypedHandle<Filter>& self, nb::handle /*memo*/) { return copy_filter(self); })
      .def("__reduce__", [](nb::pointer_and_handle<TypedHandle<Filter>> self) {
        return nb::make_tuple(nb::module_::import_("linebloom").attr("from_bytes"),
                              nb::make_tuple(self.h.attr("to_bytes")()));
      });
}

// `parse_options` converts the constructor's arguments, named in `extra`, to Filter::Options.
template <class Filter, class... Arguments, class... Extra>
void bind_key_kinds(nb::module_& module, const std::string& prefix,
                    typename Filter::Options (*parse_options)(Arguments...),
                    const Extra&... extra) {
  const auto create_filter = [parse_options](KeyKind kind, Arguments... arguments) {
    const auto options = parse_options(arguments...);
    const ScopedGilRelease gil_release;  // allocating a large filter is slow
    return std::unique_ptr<AnyFilter>(std::make_unique<Filter>(kind, options));
  };
  const auto bind = [&]<KeyKind kKind>(const char* name, const char* doc) {
    using Type = KeyedHandle<Filter, kKind>;
    nb::class_<Type, TypedHandle<Filter>> type(module, (prefix + name).c_str(), doc, nb::is_final(),
                                               SingleKeyMethods<kKind>::get_slots());
    if constexpr (kKind == kAnyKind) {
      type.def(
          "__init__",
          [create_filter](Type* self, std::string_view key_kind, Arguments... arguments) {
            new (self) Type(create_filter(parse_key_kind(key_kind), arguments...));
          },
          "key_kind"_a, extra...);
    } else {
      type.def(
          "__init__",
          [create_filter](Type* self, Arguments... arguments) {
            new (self) Type(create_filter(kKind, arguments...));
          },
          extra...);
    }
  };
  bind.template operator()<KeyKind::kInt>("IntFilter", "A filter of integers of up to 64 bits.");
  bind.template operator()<KeyKind::kString>("StringFilter",
                                             "A filter of bytes, or of str encoded as UTF-8.");
  bind.template operator()<kAnyKind>(
      "TypedFilter", "A filter of UUIDs, times, decimals, 128-bit integers or tuples.");
}

// Calls function(first, second) without the GIL. `second` is locked for reading.
template <class Function>
auto run_with_both_locked(FixedHandle& first, Access access, FixedHandle& second,
                          const Function& function) {
  std::optional<ReadWriteLock::Guard> second_guard;
  if (std::less<>()(&second, &first)) second_guard.emplace(second.lock, Access::kRead);
  const ReadWriteLock::Guard first_guard(first.lock, access);
  if (std::less<>()(&first, &second)) second_guard.emplace(second.lock, Access::kRead);
  const ScopedGilRelease gil_release(access);
  return function(first, second.filter());
}

template <void (AnyFilter::*kCombine)(const AnyFilter&)>
void bind_set_operator(nb::class_<FixedHandle, FilterHandle>& type, const char* name,
                       const char* name_in_place) {
  const auto combine_into_copy = [](FixedHandle& self, const AnyFilter& other) {
    self.filter().require_compatible(other);
    std::unique_ptr<AnyFilter> result = self.filter().clone_any();
    ((*result).*kCombine)(other);
    return result;
  };
  const auto combine_in_place = [](FixedHandle& self, const AnyFilter& other) {
    (self.mutable_filter().*kCombine)(other);
  };
  type.def(
      name,
      [combine_into_copy](FixedHandle& self, FixedHandle& other) {
        return wrap_filter(run_with_both_locked(self, Access::kRead, other, combine_into_copy));
      },
      nb::is_operator());
  type.def(
      name_in_place,
      [combine_in_place](nb::pointer_and_handle<FixedHandle> self, FixedHandle& other) {
        self.p->require_writable();
        run_with_both_locked(*self.p, Access::kWrite, other, combine_in_place);
        return nb::borrow(self.h);
      },
      nb::is_operator());
}

void bind_fixed(nb::module_& module) {
  auto type = bind_filter_type<BlockFilter>(module, "FixedFilter", "A filter of a fixed size.");
  bind_set_operator<&AnyFilter::merge>(type, "__or__", "__ior__");
  bind_set_operator<&AnyFilter::intersect>(type, "__and__", "__iand__");
  type.def(
      "__eq__",
      [](FixedHandle& self, FixedHandle& other) {
        return run_with_both_locked(
            self, Access::kRead, other,
            [](FixedHandle& first, const AnyFilter& second) { return first.filter() == second; });
      },
      nb::is_operator());
  type.attr("__hash__") = nb::none();
  type.def(
      "folded",
      [](FixedHandle& self, nb::handle factor) {
        const std::uint64_t fold_factor = parse_unsigned(factor, "factor");
        return wrap_filter(self.read(
            [fold_factor](const AnyFilter& filter) { return filter.folded_any(fold_factor); }));
      },
      "factor"_a = 0,
      "Return a copy `factor` times smaller. 0 selects the largest power of two that "
      "preserves fpr.");

  const auto parse_options = [](nb::handle capacity, double fpr, nb::handle seed, nb::handle k,
                                nb::handle size_bytes) {
    return Options{parse_unsigned(capacity, "capacity"), fpr, parse_unsigned(seed, "seed"),
                   static_cast<unsigned>(parse_unsigned(k, "k", UINT32_MAX)),
                   parse_unsigned(size_bytes, "size_bytes")};
  };
  bind_key_kinds<BlockFilter>(module, "", +parse_options, "capacity"_a, "fpr"_a = Options().fpr,
                              nb::kw_only(), "seed"_a = 0, "k"_a = 0, "size_bytes"_a = 0);
}

// Calls a constant-time getter without releasing the GIL.
template <auto kGetter>
auto call_getter(FilterHandle& self) {
  const auto guard = self.lock.acquire_if_contended(Access::kRead);
  return (self.filter().*kGetter)();
}

void bind_growing(nb::module_& module) {
  bind_filter_type<GrowingFilter>(module, "GrowingFilter",
                                  "A filter that grows as keys are inserted and maintains fpr.")
      .def_prop_ro("max_bytes", [](GrowingHandle& self) { return self.info().max_bytes; })
      .def_prop_ro("part_count", [](GrowingHandle& self) { return self.info().part_count; });

  const auto parse_options = [](nb::handle capacity, double fpr, nb::handle seed,
                                nb::handle max_bytes) {
    return GrowingOptions{parse_unsigned(capacity, "capacity"), fpr, parse_unsigned(seed, "seed"),
                          parse_unsigned(max_bytes, "max_bytes")};
  };
  const GrowingOptions defaults;
  bind_key_kinds<GrowingFilter>(module, "Growing", +parse_options, "capacity"_a = defaults.capacity,
                                "fpr"_a = defaults.fpr, nb::kw_only(), "seed"_a = 0,
                                "max_bytes"_a = 0);
}

using Seconds = std::chrono::duration<double>;

// `value` is a number of seconds, or an object whose `method` gives one.
std::chrono::nanoseconds parse_nanoseconds(nb::handle value, const char* name, const char* method) {
  constexpr double kMaxSeconds = 9e9;  // the range of int64 nanoseconds
  const nb::object number = nb::hasattr(value, method) ? value.attr(method)() : nb::borrow(value);
  // NumPy datetimes convert to floats in their own unit, which may not be seconds.
  const std::string_view type = Py_TYPE(number.ptr())->tp_name;
  const bool has_unit = type == "numpy.timedelta64" || type == "numpy.datetime64";
  double seconds = 0;
  const bool is_number = !has_unit && nb::try_cast(number, seconds);
  if (!is_number || !(std::abs(seconds) < kMaxSeconds)) {
    throw_python_error(is_number ? PyExc_ValueError : PyExc_TypeError,
                       std::string(name) + " must be seconds below 9e9, or have ." + method +
                           "(), got " + nb::repr(value).c_str());
  }
  return std::chrono::round<std::chrono::nanoseconds>(Seconds(seconds));
}

template <class Filter>
void bind_clock(nb::class_<TypedHandle<Filter>, FilterHandle> type) {
  type.def_prop_ro("span",
                   [](FilterHandle& self) {
                     const Seconds span = self.info().span;
                     return span.count() == 0 ? std::nullopt : std::optional(span.count());
                   })
      .def_prop_ro("now",
                   [](FilterHandle& self) {
                     const auto now = call_getter<&AnyFilter::now>(self);
                     return now ? std::optional(Seconds(*now).count()) : std::nullopt;
                   })
      .def_prop_ro("holds_whole_span", call_getter<&AnyFilter::holds_whole_span>,
                   "False if keys within the span were evicted because capacity was exceeded.")
      .def(
          "advance_to",
          [](FilterHandle& self, nb::handle now) {
            const std::chrono::nanoseconds time = parse_nanoseconds(now, "now", "timestamp");
            self.require_writable();
            // Typically called once per key and O(1), so the GIL is not released.
            const auto guard = self.lock.acquire_if_contended(Access::kWrite);
            self.mutable_filter().advance_to(time);
          },
          "now"_a, "Set the clock, in seconds or as a datetime, and evict expired keys.");
}

std::chrono::nanoseconds parse_span(nb::handle span) {
  const std::chrono::nanoseconds result = parse_nanoseconds(span, "span", "total_seconds");
  if (result.count() <= 0) {
    throw_python_error(PyExc_ValueError,
                       std::string("span must be positive, got ") + nb::repr(span).c_str());
  }
  return result;
}

void bind_window(nb::module_& module) {
  bind_clock(bind_filter_type<WindowFilter>(module, "WindowFilter",
                                            "A filter that retains recent keys in fixed memory."));
  const auto parse_options = [](nb::handle capacity, double fpr, nb::handle seed, nb::handle span) {
    WindowOptions result{parse_unsigned(capacity, "capacity"), fpr, parse_unsigned(seed, "seed")};
    if (!span.is_none()) result.span = parse_span(span);
    return result;
  };
  bind_key_kinds<WindowFilter>(module, "Window", +parse_options, "capacity"_a,
                               "fpr"_a = WindowOptions().fpr, nb::kw_only(), "seed"_a = 0,
                               "span"_a = nb::none());
}

void bind_expiring(nb::module_& module) {
  bind_clock(bind_filter_type<ExpiringFilter>(
      module, "ExpiringFilter", "A filter that grows to retain every key for at least span."));
  const auto parse_options = [](nb::handle capacity, double fpr, nb::handle seed, nb::handle span) {
    return ExpiringOptions{parse_unsigned(capacity, "capacity"), fpr, parse_unsigned(seed, "seed"),
                           parse_span(span)};
  };
  const ExpiringOptions defaults;
  bind_key_kinds<ExpiringFilter>(module, "Expiring", +parse_options,
                                 "capacity"_a = defaults.capacity, "fpr"_a = defaults.fpr,
                                 nb::kw_only(), "seed"_a = 0, "span"_a);
}

}  // namespace

nb::object wrap_filter(std::unique_ptr<AnyFilter> filter) { return wrap_any(std::move(filter)); }
nb::object wrap_filter(std::unique_ptr<const AnyFilter> filter) {
  return wrap_any(std::move(filter));
}

void bind_filters(nb::module_& module) {
  bind_fixed(module);
  bind_growing(module);
  bind_window(module);
  bind_expiring(module);
}

}  // namespace linebloom::python
