// The source of reader.wasm, which is frozen: never build it again. It was made by
//
//     clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry,--strip-all -o reader.wasm reader.c
//
// It uses every import, argument and key of a reader, and every import for HTTP. It takes a file
// that starts with "BOX", and posts the rest of it to the option url.
#define IMPORT(name) __attribute__((import_module("searchd_v1"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))
#define S(literal) literal, sizeof literal - 1

typedef long long i64;

IMPORT(input_size) i64 input_size(void);
IMPORT(input_read_at) int input_read_at(i64 offset, char *ptr, int len);
IMPORT(arg) int arg(const char *key, int key_len, char *ptr, int cap);
IMPORT(fail) void fail(const char *ptr, int len);
IMPORT(log) void log_line(int level, const char *ptr, int len);
IMPORT(document) void document(const char *id, int len);
IMPORT(text) void text(const char *ptr, int len);
IMPORT(set) void set(const char *key, int key_len, const char *ptr, int len);
IMPORT(attachment) void attachment(const char *name, int name_len, const char *ptr, int len);
IMPORT(decline) void decline(void);
IMPORT(http_open) int http_open(const char *method, int method_len, const char *url, int url_len, const char *headers, int headers_len, i64 length);
IMPORT(http_write) int http_write(int handle, const char *ptr, int len);
IMPORT(http_status) int http_status(int handle);
IMPORT(http_header) int http_header(int handle, const char *name, int name_len, char *ptr, int cap);
IMPORT(http_read) int http_read(int handle, char *ptr, int cap);
IMPORT(http_error) int http_error(int handle, char *ptr, int cap);
IMPORT(http_close) void http_close(int handle);
IMPORT(sleep) void pause_for(int milliseconds);

static char content[1024], buffer[1024];

// The reply becomes the text of the current document, and one of its headers the title.
static int ask(int len) {
    int request = http_open(S("POST"), buffer, arg(S("option.url"), buffer, sizeof buffer), S("X-Box: frozen\n"), len);
    http_write(request, content, len);
    if (http_status(request) != 200) {
        fail(buffer, http_error(request, buffer, sizeof buffer));
        return 1;
    }
    set(S("title"), buffer, http_header(request, S("X-Title"), buffer, sizeof buffer));
    for (int n; (n = http_read(request, buffer, 4)) > 0;) text(buffer, n);
    http_close(request);
    return 0;
}

EXPORT(searchd_abi_v1) void searchd_abi_v1(void) {}

EXPORT(searchd_read) int searchd_read(void) {
    if (input_read_at(0, buffer, 3) < 3 || buffer[0] != 'B' || buffer[1] != 'O' || buffer[2] != 'X') decline();
    int len = input_size() - 3;
    if (len > sizeof content) decline();
    input_read_at(3, content, len);
    log_line(1, S("opening a box"));
    set(S("note"), S("it is a box"));

    text(content, len);
    set(S("title"), buffer, arg(S("source"), buffer, sizeof buffer));
    set(S("field.type"), buffer, arg(S("media_type"), buffer, sizeof buffer));

    document(S("lid"));
    set(S("at"), S("2026-03-01"));
    set(S("field_json.sizes"), S("[1, 2.5]"));
    set(S("media_type"), S("text/vnd.searchd.outline"));
    text(S("# Lid"));
    attachment(S("label.txt"), content, len);

    document(S("reply"));
    pause_for(1);
    return ask(len);
}
