# The host finds a plugin as NAME.so, but Cargo writes libNAME.so.
build/warm-cache.so: Cargo.toml $(wildcard src/*.rs)
	cargo build --release --target-dir target
	install -D target/release/libwarm_cache.so $@
