scoria_host_library(model PUBLIC Scoria::sdk fmt::fmt)
