// A storage plugin that keeps each object as a plain file. store.wasm is frozen:
// never rebuild it. It was made with
//   clang --target=wasm32 -Os -nostdlib -Wl,--no-entry,--strip-all -o store.wasm store.c
#define IMPORT(name) __attribute__((import_module("searchd_v1"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))
#define ARG(name, to) arg(name, sizeof name - 1, to, sizeof to)
typedef long long i64;

IMPORT(arg) int arg(const char *key, int key_len, char *ptr, int cap);
IMPORT(input_read) int input_read(int offset, char *ptr, int len);
IMPORT(fail) void fail(const char *ptr, int len);
IMPORT(body_read) int body_read(char *ptr, int cap);
IMPORT(body_write) int body_write(const char *ptr, int len);
IMPORT(object) void object(const char *key, int len, i64 size);
IMPORT(file_open) int file_open(const char *path, int len);
IMPORT(file_read) int file_read(int file, i64 offset, char *ptr, int cap);
IMPORT(file_create) int file_create(void);
IMPORT(file_write) int file_write(int file, const char *ptr, int len);
IMPORT(file_publish) int file_publish(int file, const char *path, int len);
IMPORT(file_list) int file_list(const char *prefix, int prefix_len, const char *after, int after_len, int limit);
IMPORT(file_remove) int file_remove(const char *paths, int len);
IMPORT(file_sweep) int file_sweep(void);

static char key[1024], after[1024], digits[20], buffer[1 << 20];

static i64 number(const char *text, int len) {
    i64 n = 0;
    for (int i = 0; i < len; i++) n = n * 10 + text[i] - '0';
    return text[0] == '-' ? -1 : n;
}

static int status(int result) {
    if (result >= 0) return 0;
    fail(buffer, ARG("file_error", buffer));
    return -result;
}

EXPORT(searchd_abi_v1) void searchd_abi_v1(void) {}

EXPORT(searchd_get) int searchd_get(void) {
    i64 at = number(digits, ARG("offset", digits));
    unsigned long long left = number(digits, ARG("length", digits));
    int file = file_open(key, ARG("key", key));
    if (file < 0) return status(file);
    for (int n; left > 0; at += n, left -= n) {
        n = file_read(file, at, buffer, left < sizeof buffer ? left : sizeof buffer);
        if (n <= 0 || body_write(buffer, n) < 0) return status(n);
    }
    return 0;
}

EXPORT(searchd_create) int searchd_create(void) {
    int file = file_create(), result = file;
    for (int n; result >= 0 && (n = body_read(buffer, sizeof buffer)) > 0;) result = file_write(file, buffer, n);
    return status(result < 0 ? result : file_publish(file, key, ARG("key", key)));
}

EXPORT(searchd_list) int searchd_list(void) {
    int limit = number(digits, ARG("limit", digits));
    int file = file_list(key, ARG("prefix", key), after, ARG("after", after), limit);
    int len = file < 0 ? file : file_read(file, 0, buffer, sizeof buffer);
    for (int at = 0, space, end; at < len; at = end + 1) {
        for (space = at; buffer[space] != ' ';) space++;
        for (end = space; buffer[end] != '\n';) end++;
        object(buffer + space + 1, end - space - 1, number(buffer + at, space - at));
    }
    return status(len);
}

EXPORT(searchd_delete) int searchd_delete(void) {
    return status(file_remove(buffer, input_read(0, buffer, sizeof buffer)));
}

EXPORT(searchd_sweep) int searchd_sweep(void) { return status(file_sweep()); }
