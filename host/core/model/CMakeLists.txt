scoria_host_library(model PUBLIC scoria_base)
