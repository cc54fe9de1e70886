OUT = clauses.wasm

$(OUT): clauses.c ../../sdk-c/searchd.h
	clang --target=wasm32 -O2 -mbulk-memory -ffreestanding -nostdlib -Wall -Wextra -Werror -Wl,--no-entry -s -I../../sdk-c -o $@ clauses.c
