scoria_host_library(polling PUBLIC scoria_objects PRIVATE scoria_k8s spdlog::spdlog)
