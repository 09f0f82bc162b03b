scoria_host_library(usage PUBLIC scoria_report PRIVATE fmt::fmt)
