CFLAGS ?= -O2 -Wall -Wextra
sources := $(wildcard *.c)

build/cnpu.so: $(sources) $(wildcard *.h)
	mkdir -p build
	$(CC) -std=c11 $(CFLAGS) $$(pkg-config --cflags scoria-sdk) $(sources) $$(pkg-config --libs scoria-sdk) -o $@
