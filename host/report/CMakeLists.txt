scoria_host_library(report PUBLIC scoria_model)
