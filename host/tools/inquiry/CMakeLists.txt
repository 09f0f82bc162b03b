scoria_host_library(inquiry PUBLIC scoria_simulate PRIVATE scoria_k8s scoria_server fmt::fmt)
