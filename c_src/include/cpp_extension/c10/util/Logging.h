/* torch's header, and glog's CHECK_EQ and its kin, which torch had until 1.12. They throw, where
 * they used to abort. They are functions, because many projects now have macros of these names. */
#pragma once
#pragma GCC system_header

#include_next <c10/util/Logging.h>

#include <optional>
#include <sstream>

namespace thx {
/* Collects what follows `<<`, and throws at the end of the statement if the check has failed. */
class check_result {
 public:
  template <typename A, typename B>
  check_result(bool holds, const A &a, const char *relation, const B &b, const char *file,
               int line) {
    if (holds) return;
    message_.emplace() << "Check failed at " << file << ':' << line << ": " << a << relation << b
                       << ". ";
  }
  ~check_result() noexcept(false) { TORCH_CHECK(!message_, message_->str()); }

  template <typename T>
  check_result &operator<<(const T &detail) {
    if (message_) *message_ << detail;
    return *this;
  }

 private:
  std::optional<std::ostringstream> message_;
};
}  // namespace thx

#define THX_COMPARING_CHECK(name, relation)                                           \
  template <typename A, typename B>                                                   \
  thx::check_result name(const A &a, const B &b, const char *file = __builtin_FILE(), \
                         int line = __builtin_LINE()) {                               \
    return {a relation b, a, " " #relation " ", b, file, line};                       \
  }
#ifndef CHECK_EQ /* glog, or the project, has them all */
THX_COMPARING_CHECK((CHECK_EQ), ==)
THX_COMPARING_CHECK((CHECK_NE), !=)
THX_COMPARING_CHECK((CHECK_LE), <=)
THX_COMPARING_CHECK((CHECK_LT), <)
THX_COMPARING_CHECK((CHECK_GE), >=)
THX_COMPARING_CHECK((CHECK_GT), >)
#endif
#undef THX_COMPARING_CHECK
