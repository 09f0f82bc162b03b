scoria_host_library(scenario PRIVATE scoria_sim PkgConfig::toml)
