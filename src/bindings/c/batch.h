// Views a linebloom_batch as Keys, without copying or allocating.
#pragma once

#include "linebloom/c_api.h"
#include "linebloom/keys.h"

namespace linebloom::c_api {

class BatchView {
 public:
  // Throws kInvalidArgument unless the batch is valid.
  explicit BatchView(const linebloom_batch* batch, const Validity& validity = {});
  BatchView(const BatchView&) = delete;
  BatchView& operator=(const BatchView&) = delete;

  // Borrows from this object.
  const Keys& get_keys() const noexcept { return keys_[column_count_ == 1 ? 0 : column_count_]; }

 private:
  std::size_t column_count_;
  // A union, as Keys has no default constructor.
  union {
    Keys keys_[kMaxFieldCount + 1];  // the columns and then, if there are several, their tuples
  };
};

}  // namespace linebloom::c_api
