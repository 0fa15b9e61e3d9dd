#include "filter_handle.h"

#include <nanobind/stl/string.h>

#include <functional>

#include "bulk.h"
#include "lazy_function.h"
#include "serialization.h"

namespace linebloom::python {
namespace {

using namespace nb::literals;

constinit LazyFunction is_polars_expression("linebloom._columns", "is_polars_expression");
constinit LazyFunction create_query_expression("linebloom._polars", "create_query_expression");

void bind_stats(nb::module_& module) {
  nb::class_<Stats>(module, "Stats", "Statistics computed from the bit array.", nb::is_final())
      .def_ro("fill", &Stats::fill, "The fraction of bits that are set.")
      .def_ro("estimated_count", &Stats::estimated_count,
              "The estimated distinct key count; a lower bound when saturated.")
      .def_ro("current_fpr", &Stats::current_fpr, "The current false-positive rate.")
      .def_ro("overfull", &Stats::overfull, "Whether current_fpr significantly exceeds fpr.")
      .def_ro("saturated", &Stats::saturated,
              "Whether too few bits are zero to estimate the key count.")
      .def("__repr__", [](const Stats& self) {
        return nb::str(
                   "Stats(fill={:.4g}, estimated_count={}, current_fpr={:.4g}, overfull={}, "
                   "saturated={})")
            .format(self.fill, self.estimated_count, self.current_fpr, self.overfull,
                    self.saturated);
      });
}

template <Operation kOperation>
void bind_bulk(nb::class_<FilterHandle>& type, const char* name, const char* doc) {
  type.def(
      name,
      [](nb::pointer_and_handle<FilterHandle> self, nb::handle keys, nb::handle threads) {
        const BulkOptions options = parse_bulk_options(threads);
        if (kOperation == Operation::kQuery && !PyList_Check(keys.ptr()) &&
            PyObject_CheckBuffer(keys.ptr()) == 0 &&
            nb::cast<bool>(is_polars_expression(keys.type()))) {
          return create_query_expression(self.h, keys, options.threads);
        }
        return run_bulk(*self.p, kOperation, keys, options);
      },
      "keys"_a.none(), nb::kw_only(), "threads"_a = 0, doc);
}

template <auto kMember>
auto get_info_member(FilterHandle& self) {
  return std::invoke(kMember, self.info());
}

}  // namespace

void bind_filter_handle(nb::module_& module) {
  bind_stats(module);
  nb::class_<FilterHandle> type(module, "Filter", "The base class of all filters. Thread-safe.",
                                nb::is_weak_referenceable());
  bind_bulk<Operation::kInsert>(type, "insert_many", "Insert a column of keys, skipping nulls.");
  bind_bulk<Operation::kQuery>(
      type, "may_contain_many",
      "Return a NumPy bool per row: False if the key was never inserted, or is null. "
      "For a Polars expression, return a Boolean expression.");
  bind_bulk<Operation::kInsertIfAbsent>(
      type, "insert_if_absent_many",
      "Insert a column in order, and return a NumPy bool per row: True if the key was new.");
  type.def_prop_ro("capacity", get_info_member<&Info::capacity>)
      .def_prop_ro("fpr", get_info_member<&Info::fpr>)
      .def_prop_ro("seed", get_info_member<&Info::seed>)
      .def_prop_ro("format_version", get_info_member<&Info::format_version>)
      .def_prop_ro("k", get_info_member<&Info::k>)
      .def_prop_ro("block_count", get_info_member<&Info::block_count>)
      .def_prop_ro("size_bytes", get_info_member<&Info::size_bytes>)
      .def_prop_ro("key_kind", [](FilterHandle& self) { return get_name(self.info().key_kind); })
      .def_prop_ro("read_only", &FilterHandle::is_read_only)
      .def(
          "stats",
          [](FilterHandle& self) {
            return self.read([](const AnyFilter& f) { return f.stats(); });
          },
          "Compute statistics in one pass over the bit array.")
      .def(
          "clear", [](FilterHandle& self) { self.write([](AnyFilter& f) { f.clear(); }); },
          "Remove all keys.")
      .def("save", save_filter, "path"_a,
           "Replace `path` atomically, or write to a binary file object.")
      .def("to_bytes", serialize_filter, "Return the bytes that save() would write.")
      .def("__repr__", [](nb::pointer_and_handle<FilterHandle> self) {
        const Info info = self.p->info();
        return nb::str("<linebloom.{} capacity={} fpr={:.6g} seed={} size_bytes={}>")
            .format(self.h.type().attr("__name__"), info.capacity, info.fpr, info.seed,
                    info.size_bytes());
      });
}

}  // namespace linebloom::python
