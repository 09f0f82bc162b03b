find_package(OpenSSL REQUIRED COMPONENTS SSL)

scoria_test(kube scoria_kube OpenSSL::SSL PkgConfig::httplib Threads::Threads)
