// The source of store-sizes.wasm, which is frozen: never build it again. It was made by
//
//     clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry,--strip-all -o store-sizes.wasm store-sizes.c
//
// It uses the two imports for files that store.c does not. An object reads as the size of its
// file, in 8 bytes, and nothing can be changed.
#define IMPORT(name) __attribute__((import_module("searchd_v1"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))
#define S(literal) literal, sizeof literal - 1

IMPORT(arg) int arg(const char *key, int key_len, char *ptr, int cap);
IMPORT(body_write) int body_write(const void *ptr, int len);
IMPORT(file_open) int file_open(const char *path, int len);
IMPORT(file_size) long long file_size(int file);
IMPORT(file_close) void file_close(int file);

static char key[1024];

EXPORT(searchd_abi_v1) void searchd_abi_v1(void) {}

// It opens the file more often than a call may hold handles.
EXPORT(searchd_get) int searchd_get(void) {
    long long size = 0;
    for (int i = 0; i < 20; i++) {
        int file = file_open(key, arg(S("key"), key, sizeof key));
        if (file < 0) return -file;
        size = file_size(file);
        file_close(file);
    }
    body_write(&size, sizeof size);
    return 0;
}

EXPORT(searchd_create) int searchd_create(void) { return 5; }
EXPORT(searchd_list) int searchd_list(void) { return 0; }
EXPORT(searchd_delete) int searchd_delete(void) { return 1; }
EXPORT(searchd_sweep) int searchd_sweep(void) { return 0; }
