find_package(OpenSSL REQUIRED COMPONENTS SSL)

scoria_test(kube scoria_k8s OpenSSL::SSL PkgConfig::httplib Threads::Threads)
