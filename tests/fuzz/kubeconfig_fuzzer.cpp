// Kubeconfig files: any bytes are read, or refused by the file's name. Nothing connects, and nothing is run.
#include <cstdlib>

#include "k8s/auth/kubeconfig.hpp"
#include "scratch_folder.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const scoria::test::ScratchFolder folder;
  const std::filesystem::path file = folder.write("config", std::string(data, data + size));
  try {
    scoria::kube::read_kubeconfig({file});
  } catch (const scoria::kube::ConfigError& error) {
    if (!std::string_view(error.what()).starts_with(file.string())) std::abort();
  }
  return 0;
}
