// Closes a file descriptor when its owner ends.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace scoria::host {

class Descriptor {
 public:
  // Takes the result of the system call `call`, and throws if that failed.
  Descriptor(int number, const char* call) : number_(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), call);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace scoria::host
