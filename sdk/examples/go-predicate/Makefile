# The export list hides the Go runtime's symbols, which leaves only the entry point.
build/min-driver.so: go.mod $(wildcard *.go *.c *.h)
	pkg-config --print-errors --exists scoria-sdk
	CGO_ENABLED=1 CGO_CPPFLAGS="$$(pkg-config --cflags-only-I scoria-sdk)" go build -buildvcs=false -buildmode=c-shared \
	  -ldflags="-extldflags=-Wl,--version-script=$$(pkg-config --variable=exports scoria-sdk)" -o $@ .
