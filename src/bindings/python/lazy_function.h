// A Python function that is imported on first call and cached, since an import takes a microsecond.
#pragma once

#include "errors.h"

namespace linebloom::python {

class LazyFunction {
 public:
  constexpr LazyFunction(const char* module, const char* name) : module_(module), name_(name) {}

  // Requires the GIL. A function-local static could deadlock, because an import may release the
  // GIL.
  template <class... Arguments>
  nb::object operator()(const Arguments&... arguments) {
    if (function_ == nullptr) {
      function_ = nb::object(nb::module_::import_(module_).attr(name_)).release().ptr();
    }
    return nb::handle(function_)(arguments...);
  }

 private:
  const char* module_;
  const char* name_;
  PyObject* function_ = nullptr;
};

}  // namespace linebloom::python
