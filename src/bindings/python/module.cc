// linebloom._core. The package re-exports it; its types are in linebloom/_core.pyi.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bulk.h"
#include "filter_handle.h"
#include "filters.h"
#include "lazy_function.h"
#include "linebloom/target.h"
#include "serialization.h"
#include "shard.h"

namespace linebloom::python {
namespace {

using namespace nb::literals;

constinit LazyFunction get_dropped_kind_name("linebloom._columns", "get_dropped_kind_name");

nb::object from_keys(nb::handle keys, double fpr, nb::handle seed, nb::handle threads,
                     std::optional<std::string> key_kind) {
  if (!key_kind) key_kind = nb::cast<std::optional<std::string>>(get_dropped_kind_name(keys));
  return wrap_filter(build_filter_from_keys(
      keys, key_kind ? std::optional(parse_key_kind(*key_kind)) : std::nullopt,
      {.fpr = fpr, .seed = parse_unsigned(seed, "seed")}, parse_bulk_options(threads)));
}

void bind_module(nb::module_& module) {
  // A daemon thread may still reference a filter at exit, which is not a leak.
  nb::set_leak_warnings(false);
  ReadWriteLock::register_fork_handlers();
  bind_errors(module);
  bind_filter_handle(module);
  bind_filters(module);
  bind_shard(module);
  module.attr("__version__") = version();
  module.def("simd_target", simd_target, "Return the SIMD target that new filters use.");
  module.def("load", load_filter, "path"_a, nb::kw_only(), "mmap"_a = false, "verify"_a = true,
             "Read a filter from a path or a binary file object. `mmap` maps a path read-only.");
  module.def("from_bytes", deserialize_filter, "data"_a, nb::kw_only(), "verify"_a = true);
  module.def("from_keys", from_keys, "keys"_a.none(), "fpr"_a = Options().fpr, nb::kw_only(),
             "seed"_a = 0, "threads"_a = 0, "key_kind"_a = nb::none(),
             "Return a filter that contains `keys`, inferring its key kind and capacity.");
  module.def("_is_convertible", [](std::string_view source, std::string_view target) {
    return is_convertible(parse_key_kind(source), parse_key_kind(target));
  });
}

}  // namespace
}  // namespace linebloom::python

NB_MODULE(_core, module) { linebloom::python::bind_module(module); }
