scoria_host_library(hooks PUBLIC scoria_model)
