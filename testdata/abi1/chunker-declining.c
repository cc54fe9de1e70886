// The source of chunker-declining.wasm, which is frozen: never build it again. It was made by
//
//     clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry,--strip-all -o chunker-declining.wasm chunker-declining.c
//
// It makes one chunk of a text that starts with "Q", and declines any other.
#define IMPORT(name) __attribute__((import_module("searchd_v1"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))
#define S(literal) literal, sizeof literal - 1

IMPORT(input_read) int input_read(int offset, char *ptr, int len);
IMPORT(chunk) void chunk(const char *ptr, int len, int from, int to);
IMPORT(decline) void decline(void);

static char text[1024];

EXPORT(searchd_abi_v1) void searchd_abi_v1(void) {}

EXPORT(searchd_chunk) int searchd_chunk(void) {
    int len = input_read(0, text, sizeof text);
    if (len == 0 || text[0] != 'Q') decline();
    chunk(text, len, 0, len);
    return 0;
}
