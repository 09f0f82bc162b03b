scoria_host_library(engine PUBLIC scoria_hooks)
